"""A set of examples, with what a reader has to say about it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tugtest.hashing import digest
from tugtest.tasks.base import Example


@dataclass(frozen=True)
class Dataset:
    # The name on charts: "AVeriTeC", "samples", a file's name. Never a whole path.
    name: str
    # Every example in file order, the unusable ones too. Ids may repeat.
    examples: tuple[Example[Any, Any], ...]
    # What the user should know: columns that were passed over, cells that were unclear.
    notes: tuple[str, ...] = ()

    @cached_property
    def digest(self) -> str:
        return digest(self.examples)

    @cached_property
    def usable(self) -> list[int]:
        """Positions of the examples that can be run."""
        return [position for position, example in enumerate(self.examples) if not example.unusable]

    def siblings(self, position: int) -> list[Example[Any, Any]]:
        group = self._groups.get(self.examples[position].group, [])
        return [self.examples[other] for other in group if other != position]

    @cached_property
    def _groups(self) -> dict[str, list[int]]:
        groups = defaultdict(list)
        for position in self.usable:
            if group := self.examples[position].group:
                groups[group].append(position)
        return groups
