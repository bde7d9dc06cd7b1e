"""`tugtest app`, which is also plain `tugtest`."""

import socket
from collections.abc import Sequence

import click

from tugtest.errors import InputError
from tugtest.models.registry import fingerprint, locate_model
from tugtest.paths import APP_ROOT
from tugtest.tasks.registry import load_task
from tugtest.ui.launch import Launch

_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True)
_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True)


@click.command("app")
@click.option("--model", "models", multiple=True, metavar="M", help="Load this model. Repeat to offer more.")
@click.option("--task", "tasks", multiple=True, type=_FILE, help="Add a task from a Python file.")
@click.option("--prompts", multiple=True, type=_FOLDER, help="Offer a folder of prompts as a variant.")
@click.option("--port", type=click.IntRange(1, 65535), metavar="N", help="[default: 8501, or the next free]")
@click.option("--no-browser", is_flag=True, help="Don't open a browser window.")
def command(
    models: Sequence[str], tasks: Sequence[str], prompts: Sequence[str], port: int | None, no_browser: bool
) -> None:
    """Open the dashboard."""
    # A misspelt file is better reported here than on a page.
    for model in models:
        fingerprint(locate_model(model))
    for task in tasks:
        load_task(task)
    if port is not None:
        _check_free(port)
    Launch(list(models), list(tasks), list(prompts)).export()

    from streamlit.web.cli import main as streamlit

    arguments = ["run", str(APP_ROOT / "app.py"), *(["--server.port", str(port)] if port else [])]
    streamlit.main(
        [*arguments, *(["--server.headless", "true"] if no_browser else [])], standalone_mode=False
    )


def _check_free(port: int) -> None:
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", port)) == 0:
            raise InputError(f"Port {port} is in use. Choose another with --port.")
