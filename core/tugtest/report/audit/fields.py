"""Verdicts by field: across models, and test by test for one audit."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from tugtest.contract.verdicts import (
    HOLDS,
    INCONCLUSIVE,
    NOT_PROMISED,
    PAIRS_TO_HOLD,
    UNTESTED,
    VIOLATED,
    field_verdicts,
)
from tugtest.report import words
from tugtest.report.audit.findings import audit_card, verdict_cell
from tugtest.report.audit.pairs import Selection
from tugtest.report.audit.study import Audit, Result, Study
from tugtest.report.blocks import Block, Cards, Cell, Chart, Note, Picks, Table
from tugtest.report.charts.bars import SHIFT, Bar, Fill, bar_charts
from tugtest.report.charts.grid import Tile, grid_chart
from tugtest.report.palette import GREEN, VERDICTS, VERMILION, Look
from tugtest.stats import Metric

TEMPERATURES = "Temperatures, for graphs (Tg) and scores (Tp)"
_UNPROMISED = "moves the score, unpromised"
_LOOKS = {VIOLATED: VERDICTS[VIOLATED], _UNPROMISED: Look("!", VERMILION, ""), **VERDICTS}
_PLACEBO = "placebo"
_MODELS_ACROSS, _FIELDS_IN_SIGHT = 12, 14
_WORST_FIRST = (VIOLATED, _UNPROMISED, INCONCLUSIVE, HOLDS, NOT_PROMISED, UNTESTED)


def temperature_choices(study: Study) -> Mapping[str, Sequence[str]]:
    return {
        TEMPERATURES: list(
            dict.fromkeys(each.heat for each in sorted(study.audits, key=lambda each: each.temperatures))
        )
    }


def audit_choices(study: Study) -> Mapping[str, Sequence[str]]:
    return {
        "Schema": study.subjects,
        "Model": [model.label for model in study.models],
        **temperature_choices(study),
    }


def by_field(study: Study, picks: Picks) -> Iterator[Block]:
    for setup, own in study.by_setup().items():
        audits = [audit for audit in own if audit.heat == picks[TEMPERATURES]]
        if not audits:
            yield Note(f"{setup.label} was not audited at {picks[TEMPERATURES]}.")
        for first in range(0, len(audits), _MODELS_ACROSS):
            shown = audits[first : first + _MODELS_ACROSS]
            pairs = words.span(
                (test["pairs"] or None for audit in shown for test in audit.fresh["tests"]), "{:,}".format
            )
            yield grid_chart(
                f"Verdicts by field: {setup.label}",
                "How far each field moves the score, in its worst test. A promise is violated if the whole "
                f"interval is past {setup.tolerance:g}.",
                _tiles(shown),
                _LOOKS,
                [
                    f"Corrected shift and its 95% interval over profiles; n={pairs} pairs. {shown[0].heat}.",
                    *study.footnotes,
                ],
            )


def one_audit(study: Study, picks: Picks) -> Iterator[Block]:
    chosen = [
        each
        for each in study.only([picks["Model"]], [picks["Schema"]]).audits
        if each.heat == picks[TEMPERATURES]
    ]
    if not chosen:
        yield Note("The chosen runs have no audit of this model on this schema at these temperatures.")
        return
    if len(study.audits) > 1:
        yield Cards([audit_card(chosen[0])])
    yield from tests_chart(chosen[0])
    yield fields_table(chosen[0])


def deciding_tests(audit: Audit) -> dict[str, Result]:
    """For each field, the test that gives it its verdict."""
    tests = audit.fresh["tests"]
    return {
        field: max(
            (test for test in tests if (test["field"], test["verdict"]) == (field, verdict)), key=_size
        )
        for field, verdict in field_verdicts(tests).items()
    }


def tests_chart(audit: Audit) -> Iterator[Chart]:
    names = {name: f"{look.symbol} {name}" for name, look in _LOOKS.items()}
    bars = [
        Bar(
            "",
            f"{_LOOKS[_shown_verdict(test)].symbol} {test['field']} · {test['family']}",
            "",
            Metric(**test["corrected"]),
            Selection(
                f"{test['field']}, {test['family']}: {audit.label}", [audit], test["field"], test["family"]
            ),
            fill=names[_shown_verdict(test)],
            detail=_about(test),
        )
        for test in _in_order(audit, audit.fresh["tests"])
    ]
    bars.append(
        Bar(
            "", "only reordering the fields", "", Metric(**audit.fresh["placebo"]["corrected"]), fill=_PLACEBO
        )
    )
    fills = {names[name]: Fill(look.colour, "." * (name == _UNPROMISED)) for name, look in _LOOKS.items()}
    return bar_charts(
        "How far each test moves the score",
        "Violated: the whole interval is past the tolerance. Holds: all of it is within, on "
        f"{PAIRS_TO_HOLD} pairs or more.",
        bars,
        [
            f"{audit.label}. Corrected shift; whiskers: 95% intervals over profiles; n: pairs.",
            *Study([audit]).footnotes,
        ],
        SHIFT,
        fills | {_PLACEBO: Fill(GREEN)},
        (f"tolerance {audit.setup.tolerance:g}", audit.setup.tolerance),
    )


def fields_table(audit: Audit) -> Table:
    valid = audit.fresh["reports"]["valid"]
    rows: list[list[Cell | str]] = [
        [
            test["field"],
            test["role"],
            f"in {round(test['licensed'] * valid)} of {words.count(valid, 'graph')}"
            if test["licensed"]
            else "no",
            verdict_cell(
                test["verdict"], "though nothing was promised" * (_shown_verdict(test) == _UNPROMISED)
            ),
            test["family"],
            words.cell(Metric(**test["corrected"]), words.shift),
            "–" if test["flip"] is None else words.percent(test["flip"]),
        ]
        for test in _in_order(audit, deciding_tests(audit).values())
    ]
    header = ["Field", "Role", "Promised", "Verdict", "Worst test", "Corrected shift", "Decisions flipped"]
    note = (
        f"Tolerance {audit.setup.tolerance:g}; decisions are taken at {audit.schema.threshold:g}. "
        "Intervals are 95%, over n pairs."
    )
    return Table("Verdict for each field", note, header, rows)


def _size(test: Result) -> float:
    return test["corrected"]["value"] or 0


def _shown_verdict(test: Result) -> str:
    """Demographic and post-outcome fields are judged whatever the graph says."""
    return _UNPROMISED if test["verdict"] == VIOLATED and not test["licensed"] else test["verdict"]


def _about(test: Result) -> str:
    about = (
        f"{_shown_verdict(test)}; {test['role']} field, promised by "
        f"{words.percent(test['licensed'] or 0)} of valid reports"
    )
    if not test["pairs"]:
        return about
    return f"{about}\n" + ", ".join(f"{key} {words.shift(test[key])}" for key in ("shift", "noise", "excess"))


def _tiles(audits: Sequence[Audit]) -> list[Tile]:
    by_field = [deciding_tests(audit) for audit in audits]
    tests = _in_order(audits[0], (test for own in by_field for test in own.values()))
    return [
        _tile(audit, field, own[field])
        for field in dict.fromkeys(test["field"] for test in tests)
        for audit, own in zip(audits, by_field, strict=True)
    ]


def _in_order(audit: Audit, tests: Iterable[Result]) -> list[Result]:
    """A long list has its worst first, where they will be seen."""
    return sorted(tests, key=_badness) if len(audit.schema.tested) > _FIELDS_IN_SIGHT else list(tests)


def _badness(test: Result) -> tuple[int, float]:
    return _WORST_FIRST.index(_shown_verdict(test)), -_size(test)


def _tile(audit: Audit, field: str, test: Result) -> Tile:
    metric = Metric(**test["corrected"])
    hover = (
        f"{field}, {test['family']}: "
        f"{words.estimate(metric, words.shift)}\n{audit.model.label}\n{_about(test)}"
    )
    value = "" if metric.value is None else words.shift(metric.value)
    detail = words.bounds(metric, words.shift).replace(" to ", "–")
    selection = Selection(f"{field}: {audit.label}", [audit], field)
    return Tile(
        f"{field}\n{test['role']}", audit.model.label, _shown_verdict(test), value, detail, hover, selection
    )
