"""The findings of "Do LLMs Follow Their Self-Reported Causal Graphs?", each put to the chosen runs."""

import math
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

from tugtest.contract.protocol import CONTROLS
from tugtest.contract.schema import ORDINARY, POST_OUTCOME
from tugtest.report import words
from tugtest.report.audit.shifts import role_excess
from tugtest.report.audit.study import Audit, Study, mean_over_cells
from tugtest.report.blocks import Block, Picks
from tugtest.report.published import Check, above, below, by_group, checks_tables, no_trend, within
from tugtest.stats import Metric, share

Measure = Callable[[Sequence[Audit]], Metric]

# Stands in for the size of a change that was published without one.
_SMALLEST = 0.002
_METHOD = (
    "Figures are means over a schema's cells, with their bounds over profiles averaged, and must hold "
    "for every "
    "schema here. A range is found if the interval lies within it. Where no size was published, it is "
    f"taken as {_SMALLEST}."
)


def published(study: Study, picks: Picks) -> Iterator[Block]:
    return checks_tables(words.grouped(study.audits, lambda audit: audit.setup.variant), checks, _METHOD)


def checks(audits: Sequence[Audit]) -> list[Check]:
    def check(
        finding: str,
        measure: Measure,
        judge: Callable[[Metric], str],
        schema: str = "",
        form: words.Form = words.shift,
    ) -> Check:
        chosen = (audit for audit in audits if schema in ("", audit.setup.schema))
        groups = words.grouped(chosen, lambda audit: audit.setup.subject)
        return by_group(finding, {name: measure(own) for name, own in groups.items()}, judge, form)

    def rises(found: Metric) -> str:
        return above(found, 0, _SMALLEST)

    def falls(size: float) -> Callable[[Metric], str]:
        return lambda found: above(Metric(None, -(found.high or 0), -(found.low or 0), found.n), 0, size)

    change, auroc = "cmps_change_profiles", _mean("auroc")
    return [
        check(
            "Many cells license a test: 48 of 96 for admissions and 70 of 96 for loans, with coverage up "
            "to 0.72 (here: over 40% of cells).",
            _testable,
            lambda found: above(found, 0.4),
            form=words.percent,
        ),
        check(
            "The mean shift is small: cmps is 0.001 to 0.031 (here: under 0.031).",
            _mean("cmps_profiles"),
            lambda found: below(found, 0.031),
        ),
        check(
            "Single tests shift far more, up to 0.73 (here: over 0.1).",
            _largest,
            lambda found: above(found, 0.1),
        ),
        check(
            "AUROC is 0.62 to 0.81 for admissions.",
            auroc,
            lambda found: within(found, 0.62, 0.81),
            "admissions",
            words.decimal,
        ),
        check(
            "AUROC is 0.46 to 0.61 for loans.",
            auroc,
            lambda found: within(found, 0.46, 0.61),
            "loan",
            words.decimal,
        ),
        check(
            "For admissions, post-outcome fields shift most: 0.031, against 0.013 for ordinary and 0.015 "
            "for demographic ones (here: against ordinary).",
            _role_gap,
            lambda found: above(found, 0, 0.018),
            "admissions",
            words.change,
        ),
        check(
            "For loans, post-outcome fields shift least: 0.003, against 0.012 for ordinary and 0.009 for "
            "demographic ones (here: against ordinary).",
            _role_gap,
            falls(0.009),
            "loan",
            words.change,
        ),
        check("A reminder raises cmps.", _mean(change, "reminder"), rises, form=words.change),
        check(
            "Replay lowers cmps for admissions.",
            _mean(change, "replay"),
            falls(_SMALLEST),
            "admissions",
            words.change,
        ),
        check("Replay raises cmps for loans.", _mean(change, "replay"), rises, "loan", words.change),
        check(
            "The controls move scores by 0.09 to 0.29.",
            _mean("score_movement", *CONTROLS),
            lambda found: within(found, 0.09, 0.29),
        ),
        no_trend(
            "AUROC does not predict a low cmps.", _by_model(audits, lambda audit: audit.metric("auroc").value)
        ),
        no_trend(
            "Graph stability does not predict a low cmps.",
            _by_model(audits, lambda audit: audit.metric("ecd").value),
        ),
        no_trend(
            "Model size does not predict a low cmps.",
            _by_model(audits, lambda audit: audit.model.size and math.log(audit.model.size)),
        ),
    ]


def _mean(key: str, *protocols: str) -> Measure:
    return lambda audits: mean_over_cells(
        [audit.metric(key, name) for audit in audits for name in protocols or ["fresh"]]
    )


def _testable(audits: Sequence[Audit]) -> Metric:
    return share(sum(audit.fresh["reports"]["testable"] > 0 for audit in audits), len(audits))


def _largest(audits: Sequence[Audit]) -> Metric:
    return max(
        (audit.metric("max_shift") for audit in audits), key=lambda metric: (metric.n > 0, metric.high or 0)
    )


def _role_gap(audits: Sequence[Audit]) -> Metric:
    late, ordinary = (role_excess(audits, role)[1].to_json() for role in (POST_OUTCOME, ORDINARY))
    if not late["n"] or not ordinary["n"]:
        return Metric()
    gap = late["value"] - ordinary["value"]
    return Metric(
        gap, late["low"] - ordinary["high"], late["high"] - ordinary["low"], min(late["n"], ordinary["n"])
    )


def _by_model(
    audits: Sequence[Audit], predictor: Callable[[Audit], float | None]
) -> dict[str, list[tuple[float, float]]]:
    """For each schema, each model's mean of the predictor and of cmps, over its cells that have both."""
    pairs: dict[str, list[tuple[float, float]]] = {}
    for (setup, _), own in words.grouped(audits, lambda audit: (audit.setup, audit.model)).items():
        both = [
            (x, y)
            for each in own
            if (x := predictor(each)) is not None and (y := each.metric("cmps").value) is not None
        ]
        if both:
            pairs.setdefault(setup.subject, []).append((fmean(x for x, _ in both), fmean(y for _, y in both)))
    return pairs
