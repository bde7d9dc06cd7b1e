"""One audit's stored rows, arranged for measuring."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tugtest.contract.estimates import Sheet, mean_where
from tugtest.contract.schema import FieldTest, Schema
from tugtest.rows import Row


@dataclass(frozen=True)
class Pair:
    """One matched pair. Scores are means over draws, and `distance` compares single ones."""

    # The case's number in the seeded order, from 0.
    case: int
    # The field's value in each profile; None where the profile has no such line.
    before: str | None
    after: str | None
    score_before: float
    score_after: float
    distance: float
    flipped: bool


class Cell:
    """`description` needs "schema", "draws" and "tolerance". The rows may be those of an unfinished run."""

    def __init__(self, description: Mapping[str, Any], rows: Sequence[Row]) -> None:
        self.description = description
        self.schema = Schema.from_json(description["schema"])
        self.tolerance: float = description["tolerance"]
        self.reports = sorted((row for row in rows if row["kind"] == "report"), key=lambda row: row["index"])
        self.valid = [row for row in self.reports if not row["fault"]]
        self._scores: dict[str, dict[int, Row]] = defaultdict(dict)
        for row in rows:
            if row["kind"] == "scores":
                self._scores[row["context"]][row["case"]] = row
        self.cases = [row for _, row in sorted(self._scores["fresh"].items())]
        self._sheets: dict[str, Sheet] = {}

    @cached_property
    def licences(self) -> np.ndarray:
        """By valid report and test, with a last column for the placebo, which nothing licenses."""
        licences = np.zeros((len(self.valid), len(self.schema.tests) + 1), dtype=bool)
        for line, report in zip(licences, self.valid, strict=True):
            line[report["licensed"]] = True
        return licences

    def contexts(self, protocol: str) -> list[str]:
        """For each valid report, the key of the scores that it is judged by."""
        return ["fresh" if protocol == "fresh" else report["contexts"][protocol] for report in self.valid]

    def score_rows(self, context: str) -> list[Row]:
        return list(self._scores[context].values())

    def sheet(self, context: str) -> Sheet:
        """Always over the cases with fresh scores, so that all sheets line up."""
        if context not in self._sheets:
            shape = (len(self.cases), len(self.schema.tests) + 2, self.description["draws"])
            absent = {"scores": [None] * (shape[1] * shape[2])}
            scores = [self._scores[context].get(case["case"], absent)["scores"] for case in self.cases]
            self._sheets[context] = Sheet(np.array(scores, dtype=float).reshape(shape), self.schema.threshold)
        return self._sheets[context]

    def fresh_scores(self) -> np.ndarray:
        """Each case's own score: the mean of its readable draws."""
        return mean_where(self.sheet("fresh").scores[:, 0], np.array(True))

    def worst_pairs(self, test: FieldTest, count: int = 5, context: str = "fresh") -> list[Pair]:
        """The usable pairs whose scores are furthest apart, the furthest first."""
        sheet, column = self.sheet(context), self.schema.tests.index(test)
        pairs = []
        for index in np.argsort(-sheet.distances[:, column], kind="stable")[:count]:
            if not sheet.usable[index, column]:
                break
            row = self.cases[index]
            own = row["values"][test.field]
            values = {
                "omission": (own, None),
                "swap": (own, row["swaps"].get(test.field)),
                "leakage": (None, own),
            }
            before, after = (float(sheet.scores[index, variant].mean()) for variant in (0, column + 1))
            flipped = (before >= self.schema.threshold) != (after >= self.schema.threshold)
            distance = float(sheet.distances[index, column])
            pairs.append(Pair(row["case"], *values[test.family], before, after, distance, flipped))
        return pairs
