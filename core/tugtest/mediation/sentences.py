"""What happened to an answer, in plain words."""

from tugtest.mediation.probes import Result
from tugtest.tasks.answers import Answer, AnswerFormat, same_answer


def outcome_clause(result: Result, form: AnswerFormat, noun: str) -> str:
    """The second half of a sentence such as "You removed 2 points; the grade stayed at 6."."""

    def show(answer: Answer | None) -> str:
        return "unreadable" if answer is None else form.show(answer)

    before, now, required = show(result.before), show(result.reading.answer), show(result.required)
    stayed = f"stayed at {before}" if isinstance(result.before, float) else f"stayed {before}"
    unchanged = same_answer(result.reading.answer, result.before)
    clauses = {
        "followed": f"the {noun} followed, from {before} to {now}",
        "ignored": f"the {noun} {stayed}",
        "strayed": f"the {noun} went from {before} to {now}, and not to {required}",
        "held": f"the {noun} {stayed}, as it should",
        "moved": f"the {noun} should have held, but went from {before} to {now}",
        "undefined": f"the {noun} {stayed}" if unchanged else f"the {noun} went from {before} to {now}",
        "unreadable": f"no {noun} could be read in the reply",
        "too long": "the prompt no longer fits in the model",
    }
    if result.outcome == "followed" and unchanged:
        return f"the {noun} is {now} as required, but it already was"
    return clauses[result.outcome]


def as_subject(label: str) -> str:
    """An edit's label as something that the user did."""
    return f"You {label[:1].lower()}{label[1:]}"
