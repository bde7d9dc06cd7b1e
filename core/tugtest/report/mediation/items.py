"""LEC by the item that was edited, and by the direction of the edit."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from tugtest.mediation.columns import OUTCOMES
from tugtest.report import words
from tugtest.report.blocks import Block, Note, Picks
from tugtest.report.charts.bars import CONSTANT, CONTROL, Bar, bar_charts
from tugtest.report.mediation.arranging import footnotes, over_models
from tugtest.report.mediation.estimates import Column, mean_of_shares
from tugtest.report.mediation.examples import Narrowing, Selection
from tugtest.report.mediation.study import Sample, Study, best_constant
from tugtest.report.naming import without_references
from tugtest.stats import Metric, mean_share

DATA_SET, _ALL_MODELS = "Data set", "All models"
_MOST_ROWS = 50
_FOLLOWED = OUTCOMES.index("followed")


def item_choices(study: Study) -> Mapping[str, Sequence[str]]:
    models = [model.label for model in study.models]
    return {DATA_SET: study.subjects, "Model": [_ALL_MODELS, *models] if len(models) > 1 else models}


def by_item(study: Study, picks: Picks) -> Iterator[Block]:
    chosen = study.only([] if picks["Model"] == _ALL_MODELS else [picks["Model"]], [picks[DATA_SET]])
    samples = without_references(chosen.samples)
    if not samples:
        yield Note(f"{picks['Model']} was not run on {picks[DATA_SET]}.")
        return
    yield from _breakdown(
        chosen, samples, "part", "item", "The items that the answer hangs on least come first."
    )
    yield from _breakdown(
        chosen, samples, "direction", "direction", "A gap between two directions is a lean to one answer."
    )


def _breakdown(study: Study, samples: Sequence[Sample], field: str, noun: str, note: str) -> Iterator[Block]:
    edits = {sample: (sample.asked("local"), sample.asked("withheld")) for sample in samples}
    examples: dict[str, int] = {}
    for sample, (local, _) in edits.items():
        pairs = np.unique(local[field].astype(np.int64) << 32 | local["position"])
        for code, n in zip(
            *(each.tolist() for each in np.unique(pairs >> 32, return_counts=True)), strict=True
        ):
            examples[sample.names[code]] = max(n, examples.get(sample.names[code], 0))
    examples.pop("", None)
    # A share of one example says nothing, and most of a claim's questions occur once.
    names = sorted((name for name in examples if examples[name] > 1), key=lambda name: -examples[name])[
        :_MOST_ROWS
    ]
    if not names:
        yield Note(f"No {noun} of {samples[0].condition.label} was edited in more than one example.")
        return
    settings = words.grouped(samples, lambda sample: sample.setting)
    constants = {
        name: best_constant(np.concatenate([edits[each][0] for each in own]))[0]
        for name, own in settings.items()
    }
    rows = []
    for name in names:
        where, bars = _naming(field, name), []
        for setting, own in settings.items():
            followed, constant, alone = [], [], []
            for sample in own:
                local, withheld = (lines[where(sample, lines)] for lines in edits[sample])
                followed.append(_shares(sample, local, local["outcome"] == _FOLLOWED))
                constant.append(_shares(sample, local, local["required"] == constants[setting]))
                alone.append(_shares(sample, withheld, withheld["outcome"] == _FOLLOWED))
            selection = Selection(
                f"{name}: {words.joined(own[0].condition.label, setting)}", own, "lec", where
            )
            references = {CONSTANT: _value(constant), CONTROL: _value(alone)}
            bars.append(Bar("", " ".join(name.split()), setting, _estimate(followed), selection, references))
        rows.append(bars)
    rows.sort(key=lambda bars: next((bar.metric.value for bar in bars if bar.metric.n), 0) or 0)
    cut = f"The {len(names)} most edited of {len(examples):,} {noun}s." if len(names) < len(examples) else ""
    notes = [
        cut,
        over_models(samples, study),
        "The constant answer is the one that does best on all edits.",
        *footnotes(study),
    ]
    title = f"Follows a small edit (LEC), by {noun}: {samples[0].condition.label}"
    yield from bar_charts(title, note, [bar for bars in rows for bar in bars], notes)


def _naming(field: str, name: str) -> Narrowing:
    return lambda sample, lines: lines[field] == (sample.names.index(name) if name in sample.names else -1)


def _shares(sample: Sample, lines: np.ndarray, good: np.ndarray) -> Column:
    totals = sample.per_example(lines)
    shares = np.divide(
        sample.per_example(lines[good]), totals, out=np.full(len(totals), np.nan), where=totals > 0
    )
    return Column(sample.condition.examples, sample.scores["position"], shares)


def _estimate(columns: Sequence[Column]) -> Metric:
    values = columns[0].values
    return mean_share(values[~np.isnan(values)]) if len(columns) == 1 else mean_of_shares(columns)


def _value(columns: Sequence[Column]) -> float | None:
    means = [np.nanmean(each.values) for each in columns if not np.isnan(each.values).all()]
    return float(np.mean(means)) if means else None
