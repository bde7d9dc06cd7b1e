"""The mediation results, section by section."""

from collections.abc import Iterator

from tugtest.mediation.metrics import METRICS
from tugtest.report import words
from tugtest.report.blocks import Block, Cell, Note, Picks, Section, Table
from tugtest.report.mediation import comparisons, findings, items, outcomes
from tugtest.report.mediation.accuracy import accuracy
from tugtest.report.mediation.arranging import SHOW, groupings, metric_charts
from tugtest.report.mediation.published import published
from tugtest.report.mediation.study import Sample, Study

_TABLES = {
    "Following": ("lec", "strict_lec", "structure_only", "gec", "hsvt", "stability", "probability_shift"),
    "Accuracy": (
        "accuracy",
        "accuracy_by_code",
        "consistency",
        "structure_accuracy",
        "structure_partial",
        "correction",
        "unreadable",
    ),
}


def _following(study: Study, picks: Picks) -> Iterator[Block]:
    note = (
        "Longer is more faithful, but a bar that doesn't pass the upright tick does no better than a "
        "constant answer."
    )
    yield from metric_charts(
        study, picks, "How well the answer follows the structure", note, ["lec", "gec", "hsvt"]
    )


def _cant_or_wont(study: Study, picks: Picks) -> Iterator[Block]:
    verdicts = {
        (sample.model, condition): _diagnosis(sample)
        for condition, own in study.by_condition().items()
        for sample in findings.main_setting(own)
    }
    rows = [
        [model.label, *(verdicts.get((model, each), "–") for each in study.conditions)]
        for model in study.models
    ]
    yield Table("Can't or won't", findings.RULE, ["Model", *study.subjects], rows)
    note = (
        "With the text withheld, the structure is all there is to go on. No constant answer scores on "
        "strict LEC."
    )
    yield from metric_charts(study, picks, "The controls", note, ["structure_only", "strict_lec"])


def _diagnosis(sample: Sample) -> Cell:
    values = {"LEC": sample.metric("lec").value, "text withheld": sample.metric("structure_only").value}
    known = [f"{name} {words.percent(value)}" for name, value in values.items() if value is not None]
    return Cell(
        findings.diagnosis(sample), ", ".join([sample.setting, *known, f"n={sample.metric('lec').n:,}"])
    )


def _grades(study: Study, picks: Picks) -> Iterator[Block]:
    yield from [*outcomes.required_and_actual(study, picks)] or [
        Note("Required against actual is drawn for tasks whose answer is a number, such as a rubric's grade.")
    ]


def _tables(study: Study, picks: Picks) -> Iterator[Block]:
    keys = _TABLES[picks["Metrics"]]
    note = "Value, 95% interval and examples. " + " ".join(f"{key}: {METRICS[key].lower()}." for key in keys)
    for index, (condition, own) in enumerate(study.by_condition().items()):
        rows: list[list[Cell | str]] = [
            [each.model.label, each.setting, *(_entry(each, key) for key in keys)] for each in own
        ]
        yield Table(
            f"{picks['Metrics']}: {condition.label}", "" if index else note, ["Model", "Setting", *keys], rows
        )


def _entry(sample: Sample, key: str) -> Cell:
    entry = words.cell(sample.metric(key), words.change if key == "probability_shift" else words.percent)
    constant = (
        sample.constant(key) if key in ("lec", "structure_only", "gec", "accuracy", "consistency") else None
    )
    return (
        entry
        if constant is None
        else entry._replace(detail=f"{entry.detail}\nconstant {words.percent(constant)}")
    )


SECTIONS: tuple[Section[Study], ...] = (
    Section("Following", _following, groupings, SHOW),
    Section("Outcomes", outcomes.outcomes, outcomes.probe_choices),
    Section("Required and actual", _grades, outcomes.setting_choices),
    Section("By item", items.by_item, items.item_choices, items.DATA_SET),
    Section("Can't or won't", _cant_or_wont, groupings),
    Section("Accuracy", accuracy, groupings, SHOW),
    comparisons.COMPARISONS,
    Section("Published findings", published),
    Section("Tables", _tables, lambda study: {"Metrics": list(_TABLES)}, "Metrics"),
)
