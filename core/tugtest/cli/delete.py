"""`tugtest delete`."""

import click

from tugtest.cli import common
from tugtest.runs.ledger import delete_run
from tugtest.runs.records import find_run
from tugtest.runs.store import Store


@click.command("delete")
@click.argument("run_id", metavar="RUN")
def command(run_id: str) -> None:
    """Delete a run, with the cached replies that only it used."""
    store = Store()
    run = find_run(store, run_id)
    delete_run(store, run.id)
    common.say(f"Deleted run {run.id}: {run.title}.")
