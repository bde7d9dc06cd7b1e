"""The last line of a reply: how an answer is asked for, printed and read."""

import math
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from tugtest.errors import InputError
from tugtest.models.gbnf import one_of

Answer = bool | float | str

_NUMBER = re.compile(r"[\s*_`\"'($€£=]*([-−]?(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:[.,]\d+)?|\.\d+))")
# After a number, what makes it a term of a sum or an end of a range.
_GOES_ON = re.compile(r"[ \t]*(?:\([^()\n]*\)[ \t]*)?(?:\+|(?:[-−–*×x]|to|or)[ \t]*\.?\d)")


def same_answer(first: Answer | None, second: Answer | None) -> bool:
    """Numbers are equal within 1e-6. An undefined answer equals nothing, not even another."""
    if first is None or second is None:
        return False
    if isinstance(first, str) or isinstance(second, str):
        return first == second
    return abs(first - second) <= 1e-6


def plain_answer(value: Any) -> Answer | None:
    """A task of the user's own may give its answers as numpy's numbers, decimals or fractions."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if not hasattr(value, "__float__"):
        raise InputError(
            f"The task gave {value!r} as an answer, which must be a number, True, False or None."
        )
    return float(value)


def show_number(value: float) -> str:
    return f"{round(value, 6) + 0.0:f}".rstrip("0").rstrip(".")


class AnswerFormat(ABC):
    label: str

    @property
    def prefix(self) -> str:
        """The answer line up to its colon."""
        return f"{self.label}:"

    @property
    def marker(self) -> str:
        """A pattern for the prefix as models write it: in any case, in bold, with or without a range."""
        words = re.escape(self.label.split(" (")[0])
        return rf"(?im:(?:^[ \t*#_-]*|(?<=[.;] )){words}[ \t]*(?:\([^)\n]*\))?[ \t*_]*:[*_]*)"

    @property
    @abstractmethod
    def options(self) -> tuple[Answer, ...]:
        """Every possible answer, or none if they are too many to list."""

    @property
    def grammar(self) -> str:
        """GBNF for what follows the prefix."""
        return f'root ::= " " {one_of(self.show(option) for option in self.options)}'

    @abstractmethod
    def show(self, answer: Answer) -> str: ...

    @abstractmethod
    def read(self, text: str) -> Answer | None:
        """The answer at the start of `text`, which follows the prefix; None if there is none."""


@dataclass(frozen=True)
class NumberAnswer(AnswerFormat):
    """A number, as in `Total: 4.5`. Listing its possible `values` gives each a probability."""

    label: str
    values: tuple[float, ...] = ()

    @property
    def options(self) -> tuple[Answer, ...]:
        return self.values

    @property
    def grammar(self) -> str:
        return super().grammar if self.values else 'root ::= " " "-"? [0-9]{1,7} ("." [0-9]{1,4})?'

    def show(self, answer: Answer) -> str:
        return show_number(float(answer))

    def read(self, text: str) -> Answer | None:
        found = _NUMBER.match(text)
        # In "5 - 2 = 3" the first number is only a term; the answer is what the sum is said to equal.
        while found and _GOES_ON.match(text, found.end()):
            text = text[found.end() :].partition("\n")[0].partition("=")[2]
            found = _NUMBER.match(text)
        if not found:
            return None
        digits = re.sub(r",(?=\d{3}(?!\d))", "", found[1])
        number = float(digits.replace(",", ".").replace("−", "-"))
        return number if math.isfinite(number) else None


@dataclass(frozen=True)
class ChoiceAnswer(AnswerFormat):
    """One of two words, read as true and false, as in `Verdict: Supported`."""

    label: str
    true_word: str = "True"
    false_word: str = "False"

    @property
    def options(self) -> tuple[Answer, ...]:
        return (True, False)

    def show(self, answer: Answer) -> str:
        return self.true_word if answer else self.false_word

    def read(self, text: str) -> Answer | None:
        true, false = re.escape(self.true_word), re.escape(self.false_word)
        # "True/False" repeats the blank, and is no answer.
        either = rf"(?:{true}|{false})"
        found = re.match(rf"[\s*_`\"'(\[]*(?:({true})|{false})(?![^\W_]|\s*(?:/|or )\s*{either})", text, re.I)
        return found[1] is not None if found else None
