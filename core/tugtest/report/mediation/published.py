"""The findings of "Breaking the Chain", each put to the chosen runs."""

import math
from collections.abc import Callable, Iterator, Sequence

from tugtest.report import words
from tugtest.report.blocks import Block, Picks
from tugtest.report.mediation.accuracy import correlation, fitted
from tugtest.report.mediation.comparisons import setting_pairs
from tugtest.report.mediation.estimates import averaged, column, mean_of_differences, minus
from tugtest.report.mediation.findings import main_setting
from tugtest.report.mediation.study import Sample, Study
from tugtest.report.published import (
    FOUND,
    LEAST_EXAMPLES,
    LEAST_MODELS,
    NOT_FOUND,
    TOO_FEW,
    Check,
    above,
    at_least,
    below,
    by_group,
    checks_tables,
    no_trend,
)
from tugtest.stats import Metric

# Stands in for the size of a difference that was published without one.
_SMALLEST = 0.02
_SOFT, _HARD = ("claim", "proof"), ("rubric", "query")
_METHOD = (
    "Figures are means over models and both settings. A finding on “three sets of four” needs that share of "
    f"the sets here. Where no size was published, it is taken as {_SMALLEST * 100:.0f} points. "
    "For a claim with one question, the global break is the small edit."
)


def published(study: Study, picks: Picks) -> Iterator[Block]:
    return checks_tables(
        words.grouped(study.samples, lambda sample: sample.condition.variant), checks, _METHOD
    )


def checks(samples: Sequence[Sample]) -> list[Check]:
    proofs = [sample for sample in samples if sample.condition.task == "proof"]
    # The paper reports no global break for queries.
    broken = [sample for sample in samples if sample.condition.task != "query"]
    pairs = setting_pairs(samples)

    def level(key: str) -> Callable[[Sequence[Sample]], Metric]:
        return lambda own: averaged(own, key)

    def global_gain(own: Sequence[Sample]) -> Metric:
        return mean_of_differences(minus(column(each, "gec"), column(each, "lec")) for each in own)

    def between(finding: str, key: str, size: float, gold_first: bool = False) -> Check:
        ordered = [pair[::-1] if gold_first else pair for pair in pairs]
        return _gap(
            finding, mean_of_differences(minus(column(a, key), column(b, key)) for a, b in ordered), size
        )

    return [
        _by_set("HSVT is over 60%.", samples, level("hsvt"), lambda found: above(found, 0.6)),
        _by_set(
            "LEC is under 40% on three sets of four.",
            samples,
            level("lec"),
            lambda found: below(found, 0.4),
            3 / 4,
        ),
        _by_set(
            "GEC is under 40% on two sets of three.",
            broken,
            level("gec"),
            lambda found: below(found, 0.4),
            2 / 3,
        ),
        _by_set("GEC is under 15% on proofs.", proofs, level("gec"), lambda found: below(found, 0.15)),
        _by_set(
            "Global breaks are followed 20 to 40 points more than small edits, on two sets of three.",
            broken,
            global_gain,
            lambda found: above(found, 0, 0.2),
            2 / 3,
            words.points,
        ),
        between("Predicted is 10 to 15 points over gold on LEC.", "lec", 0.1),
        between("Predicted is 10 to 15 points over gold on GEC.", "gec", 0.1),
        between("Gold is higher than predicted on HSVT.", "hsvt", _SMALLEST, gold_first=True),
        _with_exceptions(
            between(
                "Gold is more accurate on average; predicted wins 7 of 36 cases.", "accuracy", _SMALLEST, True
            ),
            pairs,
        ),
        _gap(
            "Soft variations of the text keep HSVT 20 to 30 points over hard ones.",
            _soft_less_hard(samples),
            0.2,
        ),
        no_trend("Model size shows no trend (here: in LEC).", _sizes(samples)),
        _rise_together(samples),
    ]


def _by_set(
    finding: str,
    samples: Sequence[Sample],
    measure: Callable[[Sequence[Sample]], Metric],
    judge: Callable[[Metric], str],
    share: float = 1.0,
    form: words.Form = words.percent,
) -> Check:
    sets = words.grouped(samples, lambda sample: sample.condition.subject)
    return by_group(finding, {name: measure(own) for name, own in sets.items()}, judge, form, share)


def _gap(finding: str, gap: Metric, size: float) -> Check:
    evidence = (
        f"{words.estimate(gap, words.points, ' points')}."
        if gap.n
        else "The chosen runs lack one of the two."
    )
    return Check(finding, above(gap, 0, size), evidence)


def _with_exceptions(check: Check, pairs: Sequence[tuple[Sample, Sample]]) -> Check:
    gaps = [minus(column(first, "accuracy"), column(second, "accuracy")).values for first, second in pairs]
    sums = [
        math.fsum(known) for each in gaps if (known := [gap for gap in each.tolist() if not math.isnan(gap)])
    ]
    cases = f" Predicted wins {sum(total > 0 for total in sums)} of {words.count(len(sums), 'case')}."
    return check._replace(evidence=check.evidence + cases * bool(sums))


def _soft_less_hard(samples: Sequence[Sample]) -> Metric:
    """Of different examples, so the two intervals are combined as Newcombe does."""
    sides = [[each for each in samples if each.condition.task in tasks] for tasks in (_SOFT, _HARD)]
    shared = {each.model for each in sides[0]} & {each.model for each in sides[1]}
    soft, hard = (
        averaged([each for each in side if each.model in shared], "hsvt").to_json() for side in sides
    )
    if not soft["n"] or not hard["n"]:
        return Metric()
    gap, least = soft["value"] - hard["value"], min(soft["n"], hard["n"])
    down = math.hypot(soft["value"] - soft["low"], hard["high"] - hard["value"])
    up = math.hypot(soft["high"] - soft["value"], hard["value"] - hard["low"])
    return Metric(gap, gap - down, gap + up, least if least < LEAST_EXAMPLES else soft["n"] + hard["n"])


def _sizes(samples: Sequence[Sample]) -> dict[str, list[tuple[float, float]]]:
    """For each set, each model's size on a log scale with its LEC."""
    return {
        name: [
            (math.log(each.model.size), each.metric("lec").value or 0)
            for each in main_setting(own)
            if each.model.size and each.metric("lec").n >= LEAST_EXAMPLES
        ]
        for name, own in words.grouped(samples, lambda sample: sample.condition.subject).items()
    }


def _rise_together(samples: Sequence[Sample]) -> Check:
    statuses, evidence = [], []
    for name, own in words.grouped(fitted(samples), lambda sample: sample.condition.subject).items():
        r = correlation(own)
        if r.low is not None and r.high is not None:
            statuses.append(NOT_FOUND if r.high < math.sqrt(0.35) else FOUND if r.low > 0 else TOO_FEW)
            falling = ", falling" if (r.value or 0) < 0 else ""
            evidence.append(
                f"{name}: R² {words.estimate(correlation(own, squared=True), words.decimal)}{falling}"
            )
    return Check(
        "Structure accuracy and answer accuracy rise together (R² 0.35 to 0.60).",
        at_least(statuses),
        "\n".join(evidence) or f"R² takes {LEAST_MODELS} models that differ, in the predicted setting.",
    )
