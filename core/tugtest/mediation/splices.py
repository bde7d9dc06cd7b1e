"""An edited text as its few differences from the starting one, for stored rows and for URLs."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate

# Replace the characters from the first position up to the second with the text.
Splice = tuple[int, int, str]

_WORDS = re.compile(r"\w+|\W")


def splices_between(start: str, edited: str) -> list[Splice]:
    old, new = _WORDS.findall(start), _WORDS.findall(edited)
    offsets = [0, *accumulate(map(len, old))]
    if len(old) == len(new):
        # Words swapped in place, as by a flip, need no search.
        changed = [at for at, (one, other) in enumerate(zip(old, new, strict=True)) if one != other]
        if len(changed) * 4 <= len(old):
            return [(offsets[at], offsets[at + 1], new[at]) for at in changed]
    return [
        (offsets[old_from], offsets[old_to], "".join(new[new_from:new_to]))
        for tag, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal"
    ]


def apply_splices(start: str, splices: Sequence[Splice]) -> str:
    """Raises ValueError or TypeError if the splices can't have come from `start`."""
    pieces, position = [], 0
    for begin, end, text in splices:
        if not position <= begin <= end <= len(start):
            raise ValueError("The edit does not fit the text.")
        pieces += [start[position:begin], text]
        position = end
    return "".join([*pieces, start[position:]])
