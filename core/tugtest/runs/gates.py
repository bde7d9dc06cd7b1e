"""`--require 'lec>=0.8'`: any metric as a condition that a CI job can fail on."""

import operator
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tugtest.errors import InputError

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "==": operator.eq}
_GATE = re.compile(r"\s*(\w+)(?:\.(value|low|high|n))?\s*(>=|<=|==|>|<)\s*(-?(?:\d+\.?\d*|\.\d+))\s*(%?)\s*")


@dataclass(frozen=True)
class Gate:
    text: str
    metric: str
    # "value", or "low", "high" or "n", as in lec.low>=0.8.
    figure: str
    comparison: str
    bound: float

    @classmethod
    def parse(cls, text: str, metrics: Collection[str]) -> "Gate":
        found = _GATE.fullmatch(text)
        if not found:
            raise InputError(f"--require '{text}' should read like 'lec>=0.8' or 'lec.low>0.5'.")
        if found[1] not in metrics:
            raise InputError(
                f"--require '{text}': no metric is called '{found[1]}'. Choose {', '.join(metrics)}."
            )
        return cls(text, found[1], found[2] or "value", found[3], float(found[4]) / (100 if found[5] else 1))

    def failures(self, results: Sequence[Mapping[str, Any]]) -> list[str]:
        """Every result that defines the metric must pass, and one at least must define it."""
        defined = [each for each in results if each["metrics"].get(self.metric, {}).get("value") is not None]
        if not defined:
            return [f"{self.text} failed: {self.metric} is undefined in this run."]
        failed = []
        for result in defined:
            figure = result["metrics"][self.metric][self.figure]
            if figure is None or not _COMPARISONS[self.comparison](round(figure, 9), self.bound):
                labels = (result.get(key) for key in ("model", "task", "schema", "setting", "protocol"))
                shown = "undefined" if figure is None else f"{figure:.4g}"
                failed.append(f"{self.text} failed: it is {shown} for {', '.join(filter(None, labels))}.")
        return failed
