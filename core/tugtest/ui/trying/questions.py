"""Everything that a Try page asks the model, and what has come back so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from random import Random
from typing import Any

from tugtest.errors import TugtestError
from tugtest.mediation.probes import (
    Probe,
    Result,
    ask_probes,
    edit_probe,
    global_break,
    local_probes,
    variations,
)
from tugtest.mediation.protocol import variation_key
from tugtest.mediation.start import Start, begin, reference_start
from tugtest.models.base import Unit
from tugtest.runs.errands import Errand
from tugtest.runs.pool import Priority
from tugtest.tasks.base import Edit, Parsed, Variation
from tugtest.ui import live
from tugtest.ui.trying.scene import Scene

# Of a task that has edits without end, this many are answered ahead.
_EDITS_AHEAD = 6
_MOST_VARIATIONS = 50


@dataclass
class Questions:
    scene: Scene
    # Errands that the page has drawn as unfinished.
    pending: list[Errand[Any]] = field(default_factory=list)
    # The first failure of something that the page shows.
    error: TugtestError | None = None
    # The errand in which the model is writing its own structure.
    writing: Errand[Start] | None = None

    def start(self) -> tuple[Start | None, bool]:
        """The start, and whether the model has answered it. A reference is shown before it has."""
        scene = self.scene
        unanswered = reference_start(scene.asking, scene.example) if scene.setting == "gold" else None
        answered = self._ask("start", (), lambda: begin(scene.asking, scene.example, scene.setting))
        if answered is None or not answered.readable:
            # Whatever is still being computed belongs to another example.
            live.drop("click", "influence", "next")
        if answered is None and unanswered is None and self.pending:
            self.writing = self.pending[-1]
        return answered or unanswered, answered is not None

    def variations(self, start: Start) -> dict[str, Variation[Any]]:
        scene = self.scene
        found = variations(scene.asking, start, scene.dataset.siblings(scene.position), scene.seed)
        return {variation_key(variation): variation for variation in islice(found, _MOST_VARIATIONS)}

    def result(self, start: Start, probe: Probe | None) -> Result | None:
        if probe is None:
            live.drop("click")
            return None
        asked = (probe.edit.text, probe.variation)
        results = self._ask("click", asked, lambda: ask_probes(self.scene.asking, start, [probe]))
        return results[0] if results else None

    def influence(self, start: Start) -> Sequence[Result] | None:
        """Each single edit of the start. A stored run has asked only as many as its job did."""
        scene = self.scene
        replayed = scene.source.replayed if scene.source else None
        most = replayed.options["edits"] if replayed else _EDITS_AHEAD

        def unit() -> Unit[list[Result]]:
            return ask_probes(scene.asking, start, local_probes(scene.asking, start, scene.seed, most))

        return self._ask("influence", (), unit, Priority.AHEAD)

    def prepare_next(self, start: Start, parsed: Parsed[Any], variation: Variation[Any] | None) -> None:
        """Put the likely next clicks in the cache."""
        scene = self.scene
        if scene.source is None or scene.source.replayed:
            return

        def unit() -> Unit[list[Result]]:
            task = scene.asking.task
            nearby = task.local_edits(scene.example.input, parsed, Random(scene.seed))
            edits: list[Edit | None] = [*(islice(nearby, _EDITS_AHEAD) if task.samples_edits else nearby)]
            edits.append(global_break(scene.asking, start, parsed, scene.seed))
            probes = [edit_probe(scene.asking, start, edit, variation) for edit in edits if edit]
            return (yield from ask_probes(scene.asking, start, probes))

        question = (scene.question, parsed.text, variation)
        live.ask(scene.source, "next", question, unit, owner=scene.owner, priority=Priority.AHEAD)

    def _ask(
        self, channel: str, more: object, unit: Callable[[], Unit[Any]], priority: Priority = Priority.CLICK
    ) -> Any:
        scene = self.scene
        if scene.source is None:
            return None
        errand = live.ask(
            scene.source, channel, (scene.question, more), unit, owner=scene.owner, priority=priority
        )
        if not errand.done:
            self.pending.append(errand)
            return None
        if priority is Priority.CLICK:
            self.error = self.error or errand.error
        return errand.result
