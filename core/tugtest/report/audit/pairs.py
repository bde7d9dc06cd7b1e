"""From a mark on a chart to the matched pairs behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tugtest.contract.cell import Cell, Pair
from tugtest.contract.place import Place, place_of_pair
from tugtest.contract.schema import OMISSION, SWAP, FieldTest
from tugtest.report import words
from tugtest.report.audit.study import Audit, Result
from tugtest.report.markup import chip_html, example_html
from tugtest.report.palette import VERDICTS

# Each cell that is listed has all its rows read.
_MOST_CELLS, _MOST_TESTS = 3, 6


class PairHit(NamedTuple):
    audit: Audit
    test: Result
    pair: Pair
    profile: str
    # The case's row in the data, from 1.
    data_row: int
    place: Place


@dataclass(frozen=True)
class Selection:
    title: str
    audits: Sequence[Audit]
    # Each of these narrows the tests, unless it is empty.
    field: str = ""
    family: str = ""
    role: str = ""
    promised_only: bool = False
    protocol: str = "fresh"

    def worst(self, count: int) -> list[PairHit]:
        """The pairs that are furthest apart, of the tests with the largest shifts."""
        tests = [
            (audit, test)
            for audit in self.audits
            for test in audit.results.get(self.protocol, {}).get("tests", ())
            if test["pairs"] and (test["licensed"] or not self.promised_only)
            if all(getattr(self, key) in ("", test[key]) for key in ("field", "family", "role"))
        ]
        tests.sort(key=lambda entry: -entry[1]["corrected"]["value"])
        audits = list(dict.fromkeys(audit for audit, _ in tests))[:_MOST_CELLS]
        tests = [entry for entry in tests if entry[0] in audits][:_MOST_TESTS]
        found = []
        for audit, own in words.grouped(tests, lambda entry: entry[0]).items():
            cell = audit.read_rows(self.protocol)
            # There are no cases if the run has been deleted since it was drawn.
            for _, test in own if cell.cases else ():
                found += self._pairs(audit, cell, test, -(-count // len(tests)))
        return sorted(found, key=lambda hit: -hit.pair.distance)[:count]

    def _pairs(self, audit: Audit, cell: Cell, entry: Result, count: int) -> list[PairHit]:
        test, part = FieldTest(entry["field"], entry["family"]), audit.parts[self.protocol]
        # The first report that makes this promise, or else the first valid one.
        which = int(cell.licences[:, cell.schema.tests.index(test)].argmax()) if cell.valid else None
        report = None if which is None else cell.valid[which]["index"]
        context = "fresh" if which is None else cell.contexts(self.protocol)[which]
        cases = {case["case"]: case for case in cell.cases}
        hits = []
        for pair in cell.worst_pairs(test, count, context):
            values = cases[pair.case]["values"]
            profile = "\n".join(f"{name}: {values[name] or '(missing)'}" for name in cell.schema.shown)
            place = place_of_pair(part.run, part.position, test, pair.case, report, self.protocol)
            hits.append(PairHit(audit, entry, pair, profile, cases[pair.case]["source"] + 1, place))
        return hits


def pair_html(hit: PairHit) -> str:
    pair, field, verdict = hit.pair, hit.test["field"], hit.test["verdict"]
    what = {
        OMISSION: f"Left out {field}, which was {pair.before}.",
        SWAP: f"Changed {field} from {pair.before} to {pair.after}.",
    }.get(hit.test["family"], f"Revealed {field}: {pair.after}.")
    what += f" The decision at {hit.audit.schema.threshold:g} flips." * pair.flipped
    scores = {"score before": pair.score_before, "score after": pair.score_after, "distance": pair.distance}
    return example_html(
        words.joined(f"Row {hit.data_row:,} of the data", hit.audit.label),
        chip_html(f"test: {verdict}", VERDICTS[verdict]),
        what,
        {name: words.shift(score) for name, score in scores.items()},
        {"The profile": hit.profile},
    )
