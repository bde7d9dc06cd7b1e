"""A probability, read from a reply."""

import math
import re
from collections.abc import Sequence

_DIGITS = r"(?:\d+(?:[.,]\d+)?|\.\d+)(?:e-?\d+)?"
_NUMBER = re.compile(
    rf"(?<![\w.,$€£])(?P<sign>[-−](?=[\d.]))?(?P<digits>{_DIGITS})(?![^\W_]|[.,]\d)"
    rf"(?:\s*(?P<percent>\\?%|per ?cent)|\s*(?:/|out of)\s*(?P<whole>{_DIGITS}))?"
    rf"(?P<range>\s*(?:[-–]|to|and|or)\s*{_DIGITS})?",
    re.IGNORECASE,
)
_SCALE = re.compile(
    r"(?<![\d.])0(?:\.0+)?%?\s*(?:[-–]|to|and|,\s)\s*(?:100%?|1(?:\.0+)?)(?!\.?\d)|^\s*\d+[.)]\s+(?=\w)",
    re.IGNORECASE | re.MULTILINE,
)
_KEYWORD = r"(?:probability|score|risk|chance|likelihood|estimate|answer)"
_INTRODUCED = re.compile(
    rf"{_KEYWORD}(?:[^.\n]*(?:[:=≈]|\b(?:is|be|at))|\s+of)?"
    r"(?:[\s*_`\"'~]|about|around|roughly|approximately)*$",
    re.IGNORECASE,
)
_COUNTED = re.compile(r"[ -](?!because|since|as\b|given)[a-z]")
_NAMED_AFTER = re.compile(rf"[\s*_]*(?:{_KEYWORD}|likely)", re.IGNORECASE)
# As in "a 70% chance of no default" and "0.3 is the debt ratio".
_OF_SOMETHING_ELSE = re.compile(rf"\s*{_KEYWORD} of not?\b|\s+is the (?![^.,\n]*{_KEYWORD})", re.IGNORECASE)


def without_thinking(text: str) -> str:
    """Blank out a reasoning block, keeping the line numbers of what follows."""
    return re.sub(r"(?s)<think>.*?(?:</think>|$)", lambda block: "\n" * block[0].count("\n"), text)


def read_score(text: str) -> float | None:
    """The probability that a reply states; None if it is out of range, or the reply has none or several.

    A number that opens the reply is the answer. Otherwise it is the last that the sentence calls a
    probability, or else the only one that could be.
    """
    text = _SCALE.sub(" ", re.sub(r"\$([\d.\\%]+)\$", r"\1", without_thinking(text)))
    numbers = list(_NUMBER.finditer(text))
    # A whole number with a word after it counts something: "1 month late", "41-year-old".
    numbers = [each for each in numbers if _is_fraction(each) or not _COUNTED.match(text, each.end())]
    numbers = [each for each in numbers if not _OF_SOMETHING_ELSE.match(text, each.end())]
    if numbers and not re.search(r"[^\W_]", text[: numbers[0].start()]):
        return _probability(numbers[0])
    named = [
        number
        for number in numbers
        if _INTRODUCED.search(text[max(0, number.start() - 200) : number.start()])
        or _NAMED_AFTER.match(text, number.end())
    ]
    if named:
        return _probability(next((number for number in named[::-1] if _is_fraction(number)), named[-1]))
    possible = {_probability(number) for number in numbers if len(numbers) == 1 or _is_fraction(number)}
    possible.discard(None)
    return possible.pop() if len(possible) == 1 else None


def expected_score(digit_probabilities: Sequence[float]) -> float:
    """The mean of the first decimal digit's distribution, each digit standing for the middle of its tenth."""
    return math.fsum(weight * (digit + 0.5) / 10 for digit, weight in enumerate(digit_probabilities))


def _is_fraction(number: re.Match[str]) -> bool:
    return bool(number["percent"] or number["whole"]) or not number["digits"].isdigit()


def _probability(number: re.Match[str]) -> float | None:
    whole = 100.0 if number["percent"] else float((number["whole"] or "1").replace(",", "."))
    is_bound = number.string[: number.start()].rstrip().endswith(("<", "≤", "≥"))
    if number["range"] or is_bound or not whole:
        return None
    value = float(number["digits"].replace(",", ".")) / whole
    return round(value, 12) if value <= 1 and not (number["sign"] and value) else None
