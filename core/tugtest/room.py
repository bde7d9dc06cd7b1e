"""The limits on a dashboard that serves a room. Outside a room, everything is permitted.

The checks sit where models, files and the network are reached, so that no page or URL can go round them.
The limits are kept in the environment, so that they hold in the models' processes too.
"""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from tugtest.errors import InputError
from tugtest.paths import DATA, PROMPTS, expand, home

# The name is not repeated, since a server's may hold a password.
OTHER_MODEL = "In a room, only the models that the host named can be used."

_VARIABLE = "TUGTEST_ROOM"


def restrict(folder: Path, models: Iterable[str], paths: Iterable[Path]) -> None:
    """From now on use only these models and paths, and keep all state in `folder`."""
    named = {"models": list(models), "paths": [os.path.realpath(path) for path in paths]}
    os.environ.update({_VARIABLE: json.dumps(named), "TUGTEST_HOME": str(folder)})


def is_open() -> bool:
    return _VARIABLE in os.environ


def permits_model(name: str) -> bool:
    return not is_open() or name in _named("models")


def check_model(name: str) -> None:
    if not permits_model(name):
        raise InputError(OTHER_MODEL)


def check_path(path: str | Path) -> None:
    """Call it before looking at the path, so that the refusal doesn't tell whether it exists."""
    if not is_open():
        return
    real = Path(os.path.realpath(expand(str(path).replace("\0", "?"))))
    folders = (DATA, PROMPTS, home() / "sets", home() / "data")
    if str(real) not in _named("paths") and not any(real.is_relative_to(each.resolve()) for each in folders):
        raise InputError("In a room, only the data and files that the host named can be used.")


def check_host_only(action: str) -> None:
    if is_open():
        raise InputError(f"{action} is not possible in a room. Ask the host.")


def _named(kind: str) -> list[str]:
    return json.loads(os.environ[_VARIABLE])[kind]
