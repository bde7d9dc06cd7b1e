"""A task of your own in one file: the model itemises an order, and then totals the bill.

tugtest run examples/bill.py --model HuggingFaceTB/SmolLM2-360M-Instruct
tugtest --task examples/bill.py
"""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random

from tugtest import Edit, Example, InputError, NumberAnswer, Parsed, Task, Unreadable

# A bill is its lines, each a quantity, a thing and its price.
Bill = tuple[tuple[int, str, int], ...]
LINE = re.compile(r"^(\d+) x (.+) at (\d+)$", re.M)
SAMPLES = {
    "Two teas at 2 each and a scone at 3.": ((2, "tea", 2), (1, "scone", 3)),
    "A soup for 5, with three rolls at 1 each.": ((1, "soup", 5), (3, "roll", 1)),
    "Four stamps at 2 each, and two cards at 3.": ((4, "stamp", 2), (2, "card", 3)),
}


class BillTask(Task[str, Bill]):
    name = "bill"
    structure_noun = "bill"
    answer_noun = "total"
    prompt = {  # noqa: RUF012
        "system": "Itemise the order. The total is the sum of each quantity times its price.",
        "extra": "",
        "user": "Order: {{ order }}",
        "examples": [
            {
                "order": "Three pens at 2 each and a pad at 4.",
                "reply": "3 x pen at 2\n1 x pad at 4\nTotal: 10",
            }
        ],
    }

    def examples(self, path: Path | None) -> list[Example[str, Bill]]:
        if path is not None:
            raise InputError("The bill task has only its own samples.")
        return [Example(f"order-{n}", order, bill) for n, (order, bill) in enumerate(SAMPLES.items(), 1)]

    def fields(self, input: str) -> dict[str, str]:
        return {"order": input}

    def answer_format(self, input: str) -> NumberAnswer:
        return NumberAnswer("Total")

    def write(self, input: str, structure: Bill) -> str:
        return "\n".join(f"{quantity} x {thing} at {price}" for quantity, thing, price in structure)

    def parse(self, input: str, text: str) -> Parsed[Bill]:
        lines = list(LINE.finditer(text))
        if not lines:
            raise Unreadable("No line reads like '2 x tea at 3'.")
        bill = tuple((int(line[1]), line[2], int(line[3])) for line in lines)
        return Parsed(text, bill, {str(number): line.span(1) for number, line in enumerate(lines)})

    def implied(self, input: str, structure: Bill, start: Bill) -> float:
        return float(sum(quantity * price for quantity, _, price in structure))

    def local_edits(self, input: str, parsed: Parsed[Bill], random: Random) -> Iterator[Edit]:
        for number, (quantity, thing, _) in enumerate(parsed.structure):
            yield Edit(f"Added one {thing}", parsed.replace({str(number): str(quantity + 1)}), part=thing)
