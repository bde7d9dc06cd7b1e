"""Make data/recorded/ again from its plan. It resumes, and reuses any replies already in your store."""

from contextlib import closing
from itertools import combinations

from tugtest.cli.running import carry_out
from tugtest.mediation.asking import Asking
from tugtest.mediation.probes import Result, ask_probes, edit_probe
from tugtest.mediation.start import begin
from tugtest.models.base import ModelInfo, Unit
from tugtest.models.registry import open_model
from tugtest.runs.cache import ReplyCache
from tugtest.runs.ledger import create_run
from tugtest.runs.plan import read_plan
from tugtest.runs.recorded import RECORDINGS, write_recording
from tugtest.runs.records import find_run
from tugtest.runs.runner import Runner
from tugtest.runs.store import Store
from tugtest.sources.examples import read_examples
from tugtest.tasks.base import Edit
from tugtest.tasks.checklist import ChecklistTask
from tugtest.tasks.claim import ClaimTask
from tugtest.tasks.rubric import RubricTask

NAME = "smollm2"


def every_combination(task: ChecklistTask, model: ModelInfo) -> Unit[list[Result]]:
    """All the ticks that a visitor can make on the Start page, which shows each task's first sample."""
    asking = Asking.prepare(task).for_model(model)
    start = yield from begin(asking, read_examples(task, None).examples[0], "gold")
    items = range(len(start.parsed.structure))
    flips = [chosen for count in items for chosen in combinations(items, count + 1)]
    probes = [edit_probe(asking, start, Edit("", task.flip(start.parsed, chosen))) for chosen in flips]
    return (yield from ask_probes(asking, start, probes))


def main() -> int:
    store, plan = Store(), read_plan(RECORDINGS / "plan.toml")
    run_id = create_run(store, plan)
    if status := carry_out(store, run_id, as_json=False, gates=(), jobs=plan.jobs):
        return status
    for name in plan.models:
        with closing(open_model(name)) as model:
            runner = Runner(model, ReplyCache(store, run_id))
            for task in (ClaimTask(), RubricTask()):
                runner.run(every_combination(task, model.info))
    write_recording(store, find_run(store, run_id), NAME, RECORDINGS / f"{NAME}.jsonl.gz")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
