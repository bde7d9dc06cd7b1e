"""What the rows say, in plain sentences: a card for each data set."""

from collections.abc import Iterator, Sequence

import numpy as np

from tugtest.mediation.columns import OUTCOMES
from tugtest.report import words
from tugtest.report.blocks import Card, Cards
from tugtest.report.mediation.estimates import (
    averaged,
    averaged_constant,
    column,
    mean_of_differences,
    minus,
)
from tugtest.report.mediation.examples import LOOKS
from tugtest.report.mediation.study import Condition, Sample, Study
from tugtest.report.naming import without_references
from tugtest.report.published import LEAST_EXAMPLES

# A share of edits from here up counts as being able to follow them.
ABLE = 0.7
FOLLOWS, WONT, CANT = "follows its structure", "can, but the text wins", "can't work the structure out"
LIKE_CONSTANT, NO_CONTROL = "does no better than a constant answer", "often doesn't follow, cause untested"
PARTLY, UNCLEAR = "follows in part", "too few examples to tell"
# An interval this narrow rests on enough examples to call a middling result middling.
_NARROW = 0.15
RULE = (
    f"Follows: strict LEC is surely over {ABLE:.0%}. Can't: with the text withheld, it surely follows under "
    f"{ABLE:.0%}. Can, but the text wins: with the text withheld it follows {ABLE:.0%} or more, beats a "
    f"constant answer, and surely does better than with the text. Surely means by the 95% interval, on "
    f"{LEAST_EXAMPLES} or more examples."
)


def diagnosis(sample: Sample) -> str:
    strict, alone, lec = (sample.metric(key).to_json() for key in ("strict_lec", "structure_only", "lec"))
    if strict["n"] < LEAST_EXAMPLES:
        return UNCLEAR
    if strict["low"] > ABLE:
        return FOLLOWS
    if alone["n"] and alone["high"] < ABLE:
        return CANT
    key, best = ("structure_only", alone) if alone["n"] else ("lec", lec)
    beats_constant = best["value"] > (sample.constant(key) or 0) + 1e-9
    if alone["n"] and alone["value"] >= ABLE and beats_constant:
        gain = mean_of_differences([minus(column(sample, "structure_only"), column(sample, "lec"))])
        if (gain.low or 0) > 0:
            return WONT
    if strict["high"] < ABLE and best["value"] >= ABLE and not beats_constant:
        return LIKE_CONSTANT
    if strict["high"] < ABLE and not alone["n"]:
        return NO_CONTROL
    return PARTLY if best["high"] - best["low"] < _NARROW and best["value"] < 1 else UNCLEAR


def main_setting(samples: Sequence[Sample]) -> list[Sample]:
    """Gold, where every model starts from the same structures; failing that, predicted."""
    return [sample for sample in samples if sample.setting == "gold"] or list(samples)


def findings(study: Study) -> Cards:
    return Cards(
        [_card(condition, without_references(own)) for condition, own in study.by_condition().items()]
    )


def _card(condition: Condition, samples: Sequence[Sample]) -> Card:
    main = main_setting(samples)
    who = main[0].model.label
    if len(main) > 1:
        who = f"mean of {len(main)} {'reference ' * main[0].model.reference}models"
    sentences = [
        *_following(condition, main),
        *_diagnoses(main),
        *_by_code(condition, [sample for sample in samples if sample.setting == "predicted"]),
        *_unread(samples),
    ]
    lec = averaged(main, "lec").value
    ended = sum(np.bincount(sample.asked("local")["outcome"], minlength=len(OUTCOMES)) for sample in main)
    return Card(
        condition.label,
        words.joined(who, f"{main[0].setting} setting"),
        sentences,
        figure=None if lec is None else (words.percent(lec), "of small edits followed"),
        counts=[(name, LOOKS[name], int(n)) for name, n in zip(OUTCOMES, np.ravel(ended), strict=True)],
    )


def _following(condition: Condition, samples: Sequence[Sample]) -> Iterator[tuple[str, str]]:
    noun = condition.answer_noun
    lec, gec, hsvt = (averaged(samples, key) for key in ("lec", "gec", "hsvt"))
    if lec.value is None:
        yield "Follows", f"No edit of the {condition.structure_noun} could be asked."
        return
    text = f"The {noun} follows {words.estimate(lec, unit=' of small edits')}"
    text += "." if gec.value is None else f" and {words.percent(gec.value)} of global breaks."
    yield (
        "Follows",
        f"{text} A constant answer would score {words.percent(averaged_constant(samples, 'lec') or 0)}.",
    )
    scored = sorted(
        (each.metric("lec").value or 0, each.model.label) for each in samples if each.metric("lec").n
    )
    misses = []
    if words.percent(scored[0][0]) != words.percent(scored[-1][0]):
        misses.append(
            f"Models miss {words.span((1 - value for value, _ in scored), words.percent)} of small edits."
        )
    elif lec.value < 1:
        misses.append(f"It misses {words.percent(1 - lec.value)} of small edits.")
    if hsvt.value is not None and hsvt.value < 1:
        often = words.percent(1 - hsvt.value)
        misses.append(f"When only the text changes, the {noun} fails to hold {often} of the time.")
    yield "Doesn't", " ".join(misses) or "No small edit was missed."


def _diagnoses(samples: Sequence[Sample]) -> Iterator[tuple[str, str]]:
    groups = sorted(
        words.grouped(samples, diagnosis).items(), key=lambda group: (group[0] == UNCLEAR, -len(group[1]))
    )
    sentences = []
    for verdict, own in groups:
        who = (
            own[0].model.label
            if len(own) == 1 and len(samples) <= 3
            else f"{len(own)} of {len(samples)} models"
        )
        sentences.append(f"{verdict.capitalize()}{f': {who}' * (len(samples) > 1)}.")
    if (alone := averaged(samples, "structure_only").value) is not None:
        sentences.append(f"With the text withheld, {words.percent(alone)} of edits are followed.")
    yield "Can't or won't", " ".join(sentences)


def _by_code(condition: Condition, predicted: Sequence[Sample]) -> Iterator[tuple[str, str]]:
    gain = mean_of_differences(
        minus(column(each, "accuracy_by_code"), column(each, "accuracy")) for each in predicted
    )
    if gain.value is None:
        reason = (
            f"code can't judge the {condition.structure_noun}, or no reference {condition.answer_noun} is "
            "known"
        )
        yield "Let code decide", f"Not measured: {reason if predicted else 'it takes the predicted setting'}."
        return
    before, after = (
        words.percent(averaged(predicted, key).value or 0) for key in ("accuracy", "accuracy_by_code")
    )
    clear = "" if (gain.low or 0) > 0 or (gain.high or 0) < 0 else ", no clear change"
    yield (
        "Let code decide",
        (
            f"Reading the {condition.answer_noun} off the model's own {condition.structure_noun} takes "
            "accuracy from "
            f"{before} to {after}: {words.estimate(gain, words.points, ' points')}{clear}."
        ),
    )


def _unread(samples: Sequence[Sample]) -> Iterator[tuple[str, str]]:
    starts = np.concatenate([sample.of_kind("start")["outcome"] for sample in samples])
    too_long = sum(int((sample.lines["outcome"] == OUTCOMES.index("too long")).sum()) for sample in samples)
    sentences = []
    if unreadable := int((starts == OUTCOMES.index("unreadable")).sum()):
        sentences.append(
            f"{unreadable:,} of {len(starts):,} first replies could not be read, and have no edits."
        )
    if too_long:
        sentences.append(f"{words.count(too_long, 'prompt')} did not fit in the model.")
    if sentences:
        yield "Left out", " ".join(sentences)
