"""One stored edit, as pages and reports show it."""

from tugtest.mediation.splices import apply_splices
from tugtest.report.markup import chip_html, example_html
from tugtest.report.mediation.examples import LOOKS, Hit
from tugtest.report.words import joined


def hit_html(hit: Hit) -> str:
    row, noun = hit.row, hit.sample.condition.structure_noun
    edited = bool(row.get("edit"))
    texts = {
        "The input" + " (withheld from the model here)" * (row["kind"] == "withheld"): row.get("input")
        or hit.start["input"],
        f"The {'edited ' * edited}{noun}": apply_splices(hit.start["structure"], row.get("edit", ())),
        "The reply": row["reply"] if hit.outcome == "unreadable" else "",
    }
    what = " ".join(filter(None, [row.get("label") or "Before any edit.", row["problem"]]))
    about = joined(f"Example {row['example']}", hit.sample.label)
    return example_html(about, chip_html(hit.outcome, LOOKS[hit.outcome]), what, hit.answers, texts)
