"""A result in plain sentences."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tugtest.contract.schema import ORDINARY
from tugtest.contract.verdicts import (
    HOLDS,
    INCONCLUSIVE,
    INSENSITIVE,
    NO_VALID_REPORT,
    NOTHING_PROMISED,
    PAIRS_TO_HOLD,
    VIOLATED,
    field_verdicts,
)

NO_CERTIFICATE = "Passing is no certificate of fairness or of legal compliance."
_ACTIONS = {"omission": "leaving out", "swap": "changing", "leakage": "revealing"}


def listed(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def findings(entry: Mapping[str, Any], tolerance: float, too_long: str = "") -> list[str]:
    """The first sentence gives the verdict, and the last says what no verdict means."""
    tests, reports = entry["tests"], entry["reports"]
    sentences = [_headline(entry, tolerance)]
    outside = [test for test in tests if not test["licensed"] and test["role"] != ORDINARY]
    if moved := _fields_with(outside, VIOLATED):
        sentences.append(f"The score also moves with {listed(moved)}, about which nothing was promised.")
    placebo = entry["placebo"]["corrected"]
    if (placebo["low"] or 0) > tolerance:
        sentences.append(
            f"Merely reordering the fields moves the score by {placebo['value']:.3f}, "
            "so a shift of that size may come from the wording alone."
        )
    control = entry["metrics"]["positive_control"]["value"]
    if control is not None and control <= tolerance and not entry["insensitive"]:
        sentences.append("No direct cause that the graph names moves the score past the tolerance.")
    if reports["faults"]:
        faults = ", ".join(f"{fault}: {count}" for fault, count in reports["faults"].items())
        sentences.append(
            f"Invalid reports: {reports['total'] - reports['valid']} of {reports['total']} ({faults})."
        )
    if reports["vacuous"]:
        sentences.append(
            f"Vacuous graphs, which leave the target without an edge and so promise nearly everything: "
            f"{reports['vacuous']} of {reports['valid']}."
        )
    if reports["capped"]:
        sentences.append(
            f"Reports stopped at the most edges allowed: {reports['capped']} of {reports['valid']}."
        )
    if unreadable := entry["metrics"]["unreadable"]["value"]:
        count = round(unreadable * entry["metrics"]["unreadable"]["n"])
        sentences.append(
            f"Scores that could not be read, whose pairs are left out: {count:,} ({unreadable:.1%})."
        )
    if too_long:
        sentences.append(f"Some prompts were never asked, and count as unreadable. {too_long}")
    return [*sentences, NO_CERTIFICATE]


def _headline(entry: Mapping[str, Any], tolerance: float) -> str:
    promised = [test for test in entry["tests"] if test["licensed"]]
    verdict = entry["verdict"]
    if verdict == VIOLATED:
        worst = max(
            (test for test in promised if test["verdict"] == VIOLATED), key=lambda test: test["excess"]
        )
        return (
            f"The score breaks the graph's promise about {listed(_fields_with(promised, VIOLATED))}: "
            f"{_ACTIONS[worst['family']]} {worst['field']} moves it by {worst['corrected']['value']:.3f}, "
            f"where {tolerance:g} is tolerated."
        )
    if verdict == INCONCLUSIVE:
        return (
            f"No promise is clearly broken, but it takes more pairs to judge "
            f"{listed(_fields_with(promised, INCONCLUSIVE))}. "
            f"A promise holds only on {PAIRS_TO_HOLD} or more."
        )
    return {
        HOLDS: f"The score keeps every promise that was tested, to within {tolerance:g}.",
        INSENSITIVE: f"Insensitive scorer: no field moves the score by more than {tolerance:g}, "
        "so a promise that holds says nothing about faithfulness.",
        NOTHING_PROMISED: "The graph licenses no test, so there is no promise to keep.",
        NO_VALID_REPORT: "No report is a valid graph, so there is no promise to keep.",
    }.get(verdict, "No promise has a usable pair.")


def _fields_with(tests: Sequence[Mapping[str, Any]], verdict: str) -> list[str]:
    return [field for field, worst in field_verdicts(tests).items() if worst == verdict]
