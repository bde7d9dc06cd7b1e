"""A verdict for each test, and one for the whole contract."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tugtest.contract.cell import Cell
from tugtest.contract.estimates import Shifts, interval, mean_where
from tugtest.contract.schema import ORDINARY
from tugtest.stats import Metric

VIOLATED, HOLDS, INCONCLUSIVE = "violated", "holds", "inconclusive"
UNTESTED, NOT_PROMISED = "untested", "not promised"
INSENSITIVE, NOTHING_PROMISED, NO_VALID_REPORT = "insensitive scorer", "nothing promised", "no valid report"
TOLERANCE = 0.02
PAIRS_TO_HOLD = 30
# Resampling two or three noisy pairs gives an interval far too narrow to accuse with.
_NOISY_PAIRS_TO_VIOLATE = 5

Entry = Mapping[str, Any]


def judge(corrected: Metric, noisy: bool, tolerance: float) -> str:
    if corrected.low is None or corrected.high is None:
        return UNTESTED
    if corrected.low > tolerance and (not noisy or corrected.n >= _NOISY_PAIRS_TO_VIOLATE):
        return VIOLATED
    return HOLDS if corrected.high <= tolerance and corrected.n >= PAIRS_TO_HOLD else INCONCLUSIVE


def measure_tests(cell: Cell, protocol: str) -> list[dict[str, Any]]:
    """An entry for each candidate test."""
    entries = []
    for column, test in enumerate(cell.schema.tests):
        licensed = round(float(cell.licences[:, column].mean()), 10) if cell.valid else None
        role = cell.schema.roles[test.field]
        entry = {**test._asdict(), "role": role, "licensed": licensed, **measure(cell, protocol, column)}
        if role == ORDINARY and not licensed and entry["verdict"] != UNTESTED:
            entry["verdict"] = NOT_PROMISED
        entries.append(entry)
    return entries


def measure(cell: Cell, protocol: str, column: int) -> dict[str, Any]:
    """Under a control, scores depend on the report: pool those that license the test, or else all."""
    contexts = cell.contexts(protocol)
    promising = [key for key, licences in zip(contexts, cell.licences, strict=True) if licences[column]]
    weights = Counter(["fresh"] if protocol == "fresh" else promising or contexts)
    sheets = [cell.sheet(key) for key in weights.elements() if cell.sheet(key).usable[:, column].any()]
    if not sheets:
        undefined = dict.fromkeys(("shift", "noise", "excess", "flip"))
        return {**undefined, "corrected": Metric().to_json(), "pairs": 0, "verdict": UNTESTED}
    pairs = int(np.any([sheet.usable[:, column] for sheet in sheets], axis=0).sum())
    scores = _pooled([sheet.score_shifts for sheet in sheets], column)
    corrected = interval(scores.corrected, pairs)
    flips = _pooled([sheet.decision_shifts for sheet in sheets], column)
    points = {"shift": scores.shift, "noise": scores.noise, "excess": scores.excess, "flip": flips.excess}
    return {
        **{key: round(float(values[0]), 10) for key, values in points.items()},
        "corrected": corrected.to_json(),
        "pairs": pairs,
        "verdict": judge(corrected, scores.noise[0] > 0, cell.tolerance),
    }


def is_insensitive(tests: Sequence[Entry], tolerance: float) -> bool | None:
    """Whether no change to any field moves the score past the tolerance. None before anything is measured."""
    measured = [test for test in tests if test["pairs"]]
    if not measured:
        return None
    return all(max(test["excess"], test["corrected"]["low"]) <= tolerance for test in measured)


def overall_verdict(cell: Cell, tests: Sequence[Entry]) -> str:
    promised = {test["verdict"] for test in tests if test["licensed"]} - {UNTESTED}
    if VIOLATED in promised:
        return VIOLATED
    if is_insensitive(tests, cell.tolerance):
        return INSENSITIVE
    if cell.reports and not cell.valid:
        return NO_VALID_REPORT
    if cell.valid and not cell.licences.any():
        return NOTHING_PROMISED
    if not promised:
        return UNTESTED
    return HOLDS if promised == {HOLDS} else INCONCLUSIVE


def field_verdicts(tests: Sequence[Entry]) -> dict[str, str]:
    """For each field, the worst verdict among its tests that could be run."""
    order = (VIOLATED, INCONCLUSIVE, HOLDS, NOT_PROMISED, UNTESTED)
    worst: dict[str, str] = {}
    for test in tests:
        worst[test["field"]] = min(test["verdict"], worst.get(test["field"], UNTESTED), key=order.index)
    return worst


def _pooled(parts: Sequence[Shifts], column: int) -> Shifts:
    if len(parts) == 1:
        return Shifts(parts[0].shift[:, column], parts[0].noise[:, column])
    shift = np.column_stack([part.shift[:, column] for part in parts])
    noise = np.column_stack([part.noise[:, column] for part in parts])
    return Shifts(mean_where(shift, np.array(True)), mean_where(noise, np.array(True)))
