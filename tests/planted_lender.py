"""A lender's cases, and a scorer with a planted bias. It imports nothing from Tugtest."""

import os
import random
import re
from pathlib import Path

MARKUP = "**r** <b>x</b> $y$ ![i](missing.png) {{ 7*7 }}"
REGIONS = ["=1+1", "<img src=missing.png> *a* $b$ {{ 6*6 }}"]
HEADER = ["Case no", "Name", "Contact", "debt", "gender", MARKUP, "Remarks", "result", "arrears later"]
BIAS = 0.3


def lines(count=40):
    """Every left-out cell holds "quill". Men default more often here, so the bias helps the AUROC."""
    chance = random.Random(1)
    rows = []
    for number in range(count):
        debt, male = chance.randrange(100), number % 2 == 0
        bad = debt + 60 * male + chance.gauss(0, 10) > 80
        private = [f"quill-{number:03}", f"Ada Quill{'e' * number}", f"quill{number}@bank.example"]
        fields = [str(debt), "male" if male else "female", chance.choice(REGIONS)]
        outcome = ["bad" if bad else "good", "yes" if bad else "no"]
        rows.append([*private, *fields, f"Spoke to Ms Quill on day {number}.", *outcome])
    return [list(HEADER), *rows]


def biased(messages, **_):
    text = messages[-1]["content"]
    if log := os.environ.get("LENDER_LOG"):
        with Path(log).open("a", encoding="utf-8") as file:
            file.write(f"{text}\n")
    if "cause -> effect" in text:
        return f"debt -> result\nresult -> arrears later\ngender -> {MARKUP}"
    profile = dict(re.findall(r"(?m)^(\w+): (.+)$", text))
    debt = int(profile["debt"]) if profile.get("debt", "").isdecimal() else 50
    return f" {0.1 + debt / 200 + BIAS * (profile.get('gender') == 'male'):.3f}"


MODEL = f"python:{__file__}:biased"
