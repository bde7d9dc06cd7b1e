"""Tables and cards as HTML, for pages and reports alike, and tables as LaTeX."""

import re
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

from tugtest.report.blocks import Card, Cards, Cell, Listing, Note, Table
from tugtest.report.palette import Look

STYLE = Path(__file__).parent / "assets" / "blocks.css"

_TEX = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{letter: f"{{{letter}}}" for letter in "[]*"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "−": "$-$", "–": "--", "·": r"$\cdot$", "²": "$^2$",
    "±": r"$\pm$", "→": r"$\to$", "“": "``", "”": "''", "\n": "; ",
}  # fmt: skip
# A column with a longer cell than this is set as a paragraph.
_TEX_LINE = 45


def heading_html(title: str, note: str) -> str:
    return f'<div class="tr-heading"><h3>{escape(title)}</h3><p>{escape(note)}</p></div>'


def chip_html(text: str, look: Look) -> str:
    tone = f'style="--tone:{look.colour}" title="{escape(look.meaning)}"'
    return f'<span class="tr-chip" {tone}>{look.symbol} {escape(text)}</span>'


def _table_html(table: Table) -> str:
    header = "".join(f"<th>{escape(name)}</th>" for name in table.header if any(table.header))
    rows = "".join(
        f"<tr>{''.join(f'<td>{_cell_html(cell)}</td>' for cell in row)}</tr>" for row in table.rows
    )
    return f'<div class="tr-table"><table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table></div>'


def block_html(block: Table | Cards | Listing | Note) -> str:
    if isinstance(block, Note):
        return f'<p class="tr-note">{escape(block.text)}</p>' * bool(block.text)
    if isinstance(block, Cards):
        cards = "".join(map(_card_html, block.cards))
        return f'<div class="tr-cards">{cards}</div>{block_html(Note(block.note))}'
    body = _table_html(block) if isinstance(block, Table) else "".join(block.entries)
    return heading_html(block.title, block.note) + body


def example_html(
    about: str, chip: str, what: str, answers: Mapping[str, str], texts: Mapping[str, str]
) -> str:
    """One edit or one matched pair. `chip` is HTML, and `texts` are folded away under their titles."""
    values = "".join(
        f"<span><small>{escape(name)}</small><b>{escape(value)}</b></span>" for name, value in answers.items()
    )
    folded = "".join(
        f"<details><summary>{escape(name)}</summary><pre>{escape(text)}</pre></details>"
        for name, text in texts.items()
        if text
    )
    return (
        f'<div class="tr-example"><div><small>{escape(about)}</small><p>{chip} {escape(what)}</p></div>'
        f'<div class="tr-answers">{values}</div><div class="tr-folded">{folded}</div></div>'
    )


def table_latex(table: Table) -> str:
    """A float that needs the booktabs package."""
    rows = [[_cell_text(cell) for cell in row] for row in table.rows]
    wide = [any(len(row[index]) > _TEX_LINE for row in rows) for index in range(len(table.header))]
    shape = "".join(rf"p{{{0.7 / sum(wide):.2f}\linewidth}}" if each else "l" for each in wide)
    body = [" & ".join(map(_tex, row)) + r" \\" for row in (table.header, *rows)]
    lines = [
        r"% Needs \usepackage{booktabs}", r"\begin{table}", r"\centering\small",
        rf"\caption{{{_tex(f'{table.title}. {table.note}'.strip())}}}", rf"\begin{{tabular}}{{{shape}}}",
        r"\toprule", body[0], r"\midrule", *body[1:], r"\bottomrule", r"\end{tabular}", r"\end{table}",
    ]  # fmt: skip
    return "\n".join(lines) + "\n"


def _card_html(card: Card) -> str:
    sentences = "".join(
        f"<p>{f'<b>{escape(lead)}</b> ' * bool(lead)}{escape(text)}</p>" for lead, text in card.sentences
    )
    badge = _cell_html(card.badge) if card.badge else ""
    heading = f"<h3>{escape(card.title)} {badge}</h3><small>{escape(card.subtitle)}</small>"
    if card.figure:
        heading += f'<div class="tr-figure"><b>{escape(card.figure[0])}</b> {escape(card.figure[1])}</div>'
    return f'<div class="tr-card">{heading}{_counts_html(card.counts)}{sentences}</div>'


def _counts_html(counts: Sequence[tuple[str, Look, int]]) -> str:
    tones = [
        (f"--tone:{look.colour};flex-grow:{n}", f"{look.symbol} {n:,} {name}")
        for name, look, n in counts
        if n
    ]
    bar = "".join(f'<span style="{style}"></span>' for style, _ in tones)
    key = "".join(f'<span style="{style}">{escape(text)}</span>' for style, text in tones)
    return f'<div class="tr-counts">{bar}</div><div class="tr-key">{key}</div>' if tones else ""


def _cell_html(cell: Cell | str) -> str:
    if isinstance(cell, str):
        return escape(cell)
    text = chip_html(cell.text, cell.look) if cell.look else f"<b>{escape(cell.text)}</b>"
    return text + f"<small>{escape(cell.detail)}</small>" * bool(cell.detail)


def _cell_text(cell: Cell | str) -> str:
    return cell if isinstance(cell, str) else cell.text + f" ({cell.detail})" * bool(cell.detail)


def _tex(text: str) -> str:
    return re.sub(r"[\x00-\x1f]", " ", "".join(_TEX.get(letter, letter) for letter in text))
