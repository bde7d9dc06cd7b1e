"""Remedy and retest: what withholding fields did to each shift, and what it cost in AUROC."""

from collections.abc import Iterator
from dataclasses import replace

from tugtest.contract.findings import listed
from tugtest.contract.retest import Change, Retest, compare
from tugtest.contract.verdicts import INCONCLUSIVE, VIOLATED, field_verdicts
from tugtest.hashing import digest
from tugtest.report import words
from tugtest.report.audit.findings import verdict_cell
from tugtest.report.audit.pairs import Selection
from tugtest.report.audit.study import Audit, Study
from tugtest.report.blocks import Block, Card, Cards, Cell, Note, Picks, Section, Table
from tugtest.report.charts.bars import SHIFT, Bar, Fill, bar_charts
from tugtest.report.palette import BLUE, GREY

_BEFORE, _AFTER = "before", "after withholding"
_OPTIONS = ("seed", "draws", "score", "decoding", "tolerance")


def fields_with(audit: Audit, verdict: str = VIOLATED) -> list[str]:
    return [field for field, own in field_verdicts(audit.fresh["tests"]).items() if own == verdict]


def retests(study: Study) -> list[tuple[Audit, Audit]]:
    """Each audit that withholds fields, after the one most like it that withholds fewer."""
    found = []
    for alike in words.grouped(study.audits, _all_but_withholding).values():
        for after in sorted(alike, key=lambda audit: len(audit.withheld)):
            if earlier := [each for each in alike if set(each.withheld) < set(after.withheld)]:
                found.append((max(earlier, key=lambda audit: len(audit.withheld)), after))
    return found


def remedy(study: Study, picks: Picks) -> Iterator[Block]:
    if not (pairs := retests(study)):
        yield Note(
            "No retest is among the chosen runs. A retest is the same audit with fields withheld: "
            "the same model, cases, seed and options, and --withhold FIELD."
        )
    for before, after in pairs:
        retest = compare(before.read_rows(), after.read_rows())
        if retest.cases:
            yield Cards([_card(before, after, retest)])
            yield _table(before, after, retest)
            yield from _chart(before, after, retest)


REMEDY = Section("Remedy and retest", remedy)


def _all_but_withholding(audit: Audit) -> str:
    schema = replace(
        audit.schema, fields=tuple(replace(each, withhold=False) for each in audit.schema.fields)
    )
    options = [audit.description[key] for key in _OPTIONS]
    return digest(audit.model, audit.temperatures, options, audit.parts["fresh"].sources | {"schema": schema})


def _card(before: Audit, after: Audit, retest: Retest) -> Card:
    names = [field.name for field in before.schema.tested if field.name in after.withheld]
    still, unsettled = fields_with(after), fields_with(after, INCONCLUSIVE)
    left = f"Still violated: {listed(still)}." if still else "No field is violated in the retest."
    left += f" Too few pairs to settle {listed(unsettled)}." if unsettled else ""
    changed = words.estimate(retest.decisions_changed)
    sentences = [
        ("Shifts", left),
        ("Cost", _cost(retest.auroc)),
        ("Decisions", f"The share of decisions that change at {before.schema.threshold:g} is {changed}."),
        ("Limit", "A withheld field can't move the score itself. Fields that stand in for it still can."),
    ]
    runs = f"run {before.parts['fresh'].run} against {after.parts['fresh'].run}"
    unfinished = "unfinished" * any(audit.parts["fresh"].status != "done" for audit in (before, after))
    cases = f"the same {words.count(retest.cases, 'case')}"
    about = words.joined(before.model.label, before.setup.subject, before.heat, cases, runs, unfinished)
    return Card(f"Withholding {listed(names)}", about, sentences, verdict_cell(after.fresh["verdict"]))


def _cost(auroc: Change) -> str:
    before, after, difference = auroc
    if before.value is None or after is None or after.value is None or not difference.n:
        return "The change in AUROC takes readable scores for two or more cases of each outcome."
    reading = "no clear change"
    if (difference.low or 0) > 0 or (difference.high or 0) < 0:
        reading = f"the scores rank the true outcomes {'better' if (difference.low or 0) > 0 else 'worse'}"
    return (
        f"AUROC goes from {words.shift(before.value)} to {words.shift(after.value)}, "
        f"by {words.estimate(difference, words.change)}: {reading}."
    )


def _table(before: Audit, after: Audit, retest: Retest) -> Table:
    def figures(change: Change) -> list[Cell]:
        now = (
            Cell("0", "withheld, not measured")
            if change.after is None
            else words.cell(change.after, words.shift)
        )
        return [words.cell(change.before, words.shift), now, words.cell(change.difference, words.change)]

    old, new = (
        {(test["field"], test["family"]): verdict_cell(test["verdict"]) for test in audit.fresh["tests"]}
        for audit in (before, after)
    )
    rows: list[list[Cell | str]] = [["AUROC", "", *figures(retest.auroc), "", ""]]
    for test, change in sorted(retest.shifts.items(), key=lambda entry: entry[1].after is not None):
        rows.append([*test, *figures(change), old[test], new.get(test, "withheld")])
    note = (
        "AUROC, then each test's corrected shift, on the cases that both runs scored. Intervals are 95%, "
        "and a change's is paired: DeLong's for AUROC, a bootstrap over profiles for shifts. "
        "Verdicts are each run's own."
    )
    header = ["Field", "Test", "Before", "After", "Change", "Verdict before", "Verdict after"]
    return Table("Before and after", note, header, rows)


def _chart(before: Audit, after: Audit, retest: Retest) -> Iterator[Block]:
    bars = [
        Bar(
            "",
            words.joined(*test, "withheld" * (change.after is None)),
            series,
            metric,
            Selection(f"{test.field}, {test.family}: {audit.label}", [audit], *test),
        )
        for test, change in retest.shifts.items()
        for series, audit, metric in ((_BEFORE, before, change.before), (_AFTER, after, change.after))
        if metric is not None
    ]
    return bar_charts(
        "Each shift, before and after",
        "A withheld field has no second bar. Look for a field that takes over its part.",
        bars,
        [
            f"{before.model.label}. Corrected shift; whiskers: 95% intervals over profiles; n: pairs.",
            *Study([before, after]).footnotes,
        ],
        SHIFT,
        {_BEFORE: Fill(GREY, "/"), _AFTER: Fill(BLUE)},
        (f"tolerance {before.setup.tolerance:g}", before.setup.tolerance),
    )
