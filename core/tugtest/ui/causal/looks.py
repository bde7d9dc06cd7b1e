"""How each verdict looks: in words, as a chip, and on the graph."""

from typing import Literal

from tugtest.contract.verdicts import HOLDS, INCONCLUSIVE, INSENSITIVE, UNTESTED, VIOLATED
from tugtest.report.palette import BLUE, ORANGE, VERDICTS, Look

PROMISED = "promised"
TONES: dict[str, Literal["good", "warning", "bad"]] = {
    HOLDS: "good",
    INCONCLUSIVE: "warning",
    VIOLATED: "bad",
}
_LOOKS = {
    **VERDICTS,
    PROMISED: Look("◆", BLUE, "the graph says that this field must not move the score"),
    INSENSITIVE: Look("!", ORANGE, "no field moves the score"),
}


def look(verdict: str) -> Look:
    return _LOOKS.get(verdict, VERDICTS[UNTESTED]._replace(meaning=""))


def verdict_chip(verdict: str) -> str:
    symbol, colour, meaning = look(verdict)
    return f'<span class="tt-chip" style="--tone:{colour}" title="{meaning}">{symbol} {verdict}</span>'


def show_score(value: float) -> str:
    """Two decimals, and a third where it says something."""
    return f"{value:.3f}".removesuffix("0")
