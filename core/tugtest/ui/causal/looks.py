"""How each verdict looks: in words, as a chip, and on the graph."""

from typing import Literal

from tugtest.contract.verdicts import HOLDS, INCONCLUSIVE, INSENSITIVE, VIOLATED
from tugtest.report.palette import BLUE, GREY, ORANGE, VERMILION
from tugtest.ui.text import escape

PROMISED = "promised"
TONES: dict[str, Literal["good", "warning", "bad"]] = {
    HOLDS: "good",
    INCONCLUSIVE: "warning",
    VIOLATED: "bad",
}
_LOOKS = {
    PROMISED: ("◆", BLUE),
    HOLDS: ("✓", BLUE),
    VIOLATED: ("✕", VERMILION),
    INCONCLUSIVE: ("!", ORANGE),
    INSENSITIVE: ("!", ORANGE),
}


def colour(verdict: str) -> str:
    return _LOOKS.get(verdict, ("", GREY))[1]


def verdict_chip(verdict: str) -> str:
    symbol = _LOOKS.get(verdict, ("–", ""))[0]
    return f'<span class="tt-chip" style="--tone:{colour(verdict)}">{symbol} {escape(verdict)}</span>'


def show_score(value: float) -> str:
    """Two decimals, and a third where it says something."""
    return f"{value:.3f}".removesuffix("0")
