"""Every run that can be looked at: the user's own, and the recorded ones."""

from tugtest.runs.recorded import recorded_store
from tugtest.runs.records import Run, find_run, list_runs
from tugtest.runs.store import Store


def all_runs(store: Store) -> list[Run]:
    return [*list_runs(store), *list_runs(recorded_store())]


def any_run(store: Store, run_id: str) -> Run:
    return find_run(recorded_store() if run_id.startswith("recorded") else store, run_id)
