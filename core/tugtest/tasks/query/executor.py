"""Runs a query on a table, and keeps what every node gave and which cells it read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from tugtest.tasks.query.cells import Date, Number, amount
from tugtest.tasks.query.functions import EQUALITIES, FUNCTIONS, RELATIONS, Kind
from tugtest.tasks.query.matching import (
    Cell,
    Scalar,
    amount_of,
    difference,
    equal,
    ordered,
    selects,
    text_of,
)
from tugtest.tasks.query.syntax import Call, Node, NodePath, Query, Word
from tugtest.tasks.query.table import Table

Rows = tuple[int, ...]


@dataclass(frozen=True)
class Column:
    index: int


Value = Rows | Column | Scalar | bool


@dataclass(frozen=True)
class Failure:
    path: NodePath
    reason: str


@dataclass(frozen=True)
class Execution:
    # A node that failed, and those above it, have no value.
    values: Mapping[NodePath, Value]
    # The (row, column) pairs that decided each call's value.
    cells: Mapping[NodePath, tuple[tuple[int, int], ...]]
    failures: tuple[Failure, ...]
    # The root's value equals the query's ending. None if the query can't run.
    result: bool | None


class _CannotRun(Exception):
    def __init__(self, reason: str, argument: int | None = None) -> None:
        self.reason = reason
        self.argument = argument


def execute(query: Query, table: Table) -> Execution:
    run = _Run(table)
    value = run.evaluate(query.root, (), Kind.TRUTH)
    return Execution(
        run.values, run.cells, tuple(run.failures), None if value is None else value == query.ending
    )


def show_value(value: Value, table: Table) -> str:
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, tuple):
        return f"row {value[0] + 1}" if len(value) == 1 else f"{len(value) or 'no'} rows"
    return table.columns[value.index] if isinstance(value, Column) else text_of(value)


class _Run:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.values: dict[NodePath, Value] = {}
        self.cells: dict[NodePath, tuple[tuple[int, int], ...]] = {}
        self.failures: list[Failure] = []

    def evaluate(self, node: Node, path: NodePath, wanted: Kind) -> Value | None:
        try:
            value = self.word(node.text, wanted) if isinstance(node, Word) else self.call(node, path, wanted)
        except _CannotRun as error:
            place = path if error.argument is None else (*path, error.argument)
            self.failures.append(Failure(place, error.reason))
            return None
        if value is not None:
            self.values[path] = value
        return value

    def word(self, text: str, wanted: Kind) -> Value:
        if wanted is Kind.VALUE:
            return text
        if wanted is not Kind.COLUMN:
            raise _CannotRun(f'Wrong type: "{text}" is plain text, and this place needs {wanted.value}.')
        index = self.table.find_column(text)
        if index is None:
            raise _CannotRun(f'Unknown column "{text}".{_suggestion(text, self.table.columns)}')
        return Column(index)

    def call(self, node: Call, path: NodePath, wanted: Kind) -> Value | None:
        name = node.name
        if name not in FUNCTIONS:
            raise _CannotRun(f'Unknown function "{name}".{_suggestion(name, FUNCTIONS)}')
        takes, gives = FUNCTIONS[name].takes, FUNCTIONS[name].gives
        if len(node.arguments) != len(takes):
            needs = "; ".join(kind.value for kind in takes) or "nothing"
            raise _CannotRun(f"{name} takes {len(takes)} ({needs}), and is given {len(node.arguments)}.")
        arguments = [
            self.evaluate(argument, (*path, index), kind)
            for index, (argument, kind) in enumerate(zip(node.arguments, takes, strict=True))
        ]
        if gives is not wanted:
            raise _CannotRun(f"Wrong type: {name} gives {gives.value}, and this place needs {wanted.value}.")
        if any(argument is None for argument in arguments):
            return None
        if Kind.COLUMN not in takes:
            return _combine(self.table, name, arguments)
        value, used = _read_column(self.table, name, *arguments)
        self.cells[path] = tuple((cell.row, cell.column) for cell in used)
        return value


def _combine(table: Table, name: str, arguments: Sequence[Any]) -> Value:
    if name == "all_rows":
        return tuple(range(len(table.rows)))
    if name == "and":
        return all(arguments)
    if name in ("count", "only"):
        count = len(_records(table, arguments[0]))
        return Number(Decimal(count)) if name == "count" else count == 1
    first, second = arguments
    outcome = difference(first, second) if name == "diff" else _compare(table, name, first, second)
    if outcome is None:
        for index, side in enumerate(arguments):
            if amount_of(side) is None:
                raise _no_amount(side, index)
        raise _CannotRun(f'Wrong type: "{text_of(first)}" and "{text_of(second)}" have no common scale.')
    return outcome


# An edit leaves most of a query as it was, so its other parts need not read the table again.
@lru_cache(256)
def _read_column(
    table: Table, name: str, rows: Rows, column: Column, value: Scalar = ""
) -> tuple[Value, Sequence[Cell]]:
    """The function's value, and the cells that decided it."""
    # filter_eq alone sees a total row, so that it can be asked for by name.
    rows = rows if name == "filter_eq" else _records(table, rows)
    cells = [Cell(table.rows[row][column.index], row, column.index) for row in rows]
    family, _, relation = name.partition("_")
    if not cells and family != "filter":
        raise _CannotRun(f"Empty selection: {name} has no row to read.", 0)
    if name == "hop":
        return cells[0], cells[:1]
    title = table.columns[column.index]
    if relation not in EQUALITIES and title not in table.ordered_columns:
        raise _CannotRun(f'Wrong type: the column "{title}" has no numbers, times or dates.', 1)
    if relation not in RELATIONS:
        return _aggregate(name, cells)
    if relation not in EQUALITIES and amount_of(value) is None:
        raise _no_amount(value, 2)
    passing = [cell for cell in cells if _passes(table, relation, cell, value)]
    if family == "filter":
        return tuple(cell.row for cell in passing), passing
    return len(passing) == len(cells), cells


def _aggregate(name: str, cells: Sequence[Cell]) -> tuple[Value, Sequence[Cell]]:
    if name in ("sum", "avg"):
        numbers = {cell: found for cell in cells if isinstance(found := amount(cell.text), Number)}
        if not numbers:
            raise _CannotRun(f"Wrong type: {name} finds no number in these rows.", 1)
        total = sum((number.value for number in numbers.values()), Decimal(0))
        is_time = any(number.is_time for number in numbers.values())
        return Number(total if name == "sum" else total / len(numbers), is_time), list(numbers)
    dates = [cell for cell in cells if isinstance(amount(cell.text), Date)]
    ranked = [cell for cell in cells if amount(cell.text)]
    if not ranked:
        raise _CannotRun(f"Wrong type: {name} finds no number, time or date in these rows.", 1)
    best = dates[0] if len(dates) * 2 > len(ranked) else next(cell for cell in ranked if cell not in dates)
    for cell in ranked:
        if ordered("greater" if name.endswith("max") else "less", cell, best):
            best = cell
    return (best.row,) if name.startswith("arg") else best, [best]


def _passes(table: Table, relation: str, cell: Cell, value: Scalar) -> bool:
    if relation in EQUALITIES:
        return selects(value, cell, table) == (relation == "eq")
    return bool(ordered(relation, cell, value))


def _compare(table: Table, relation: str, first: Scalar, second: Scalar) -> bool | None:
    if relation not in EQUALITIES:
        return ordered(relation, first, second)
    same = equal(first, second, table)
    return None if same is None else same == (relation == "eq")


def _records(table: Table, rows: Rows) -> Rows:
    """Without total rows, unless nothing else was selected."""
    return tuple(row for row in rows if row not in table.summary_rows) or rows


def _no_amount(value: Scalar, argument: int) -> _CannotRun:
    return _CannotRun(f'Wrong type: "{text_of(value)}" holds no number, time or date.', argument)


def _suggestion(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name[:100], list(known), n=1)
    return f' Did you mean "{close[0]}"?' if close else ""
