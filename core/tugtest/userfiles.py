"""Python files that the user names on the command line: tasks and function models."""

import importlib.machinery
import importlib.util
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from tugtest import room
from tugtest.errors import Cancelled, InputError, TugtestError
from tugtest.hashing import digest
from tugtest.paths import expand

_PREFIX = "tugtest_user_"
_IMPORTING = threading.RLock()


def file_digest(path: Path) -> str:
    room.check_path(path)
    try:
        return digest(expand(path).read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def import_file(path: Path) -> ModuleType:
    """Run the file, once for each version of its text. Like a script, it can import its neighbours."""
    source, location = file_digest(path), expand(path).resolve()
    name = f"{_PREFIX}{digest(str(location), source)}"
    with _IMPORTING:
        if name in sys.modules:
            return sys.modules[name]
        module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, None))
        module.__file__ = str(location)
        sys.modules[name] = module
        if str(location.parent) not in sys.path:
            sys.path.append(str(location.parent))
        try:
            # Compiled here, because cached bytecode misses an edit made within the same second.
            exec(compile(location.read_bytes(), location, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            raise InputError(describe_failure(path, error)) from error
        return module


def describe_failure(path: Path, error: BaseException) -> str:
    """The error with the last line of the user's own file that it passed through."""
    location = str(expand(path).resolve())
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == location
    ]
    place = f"{path}, line {lines[-1]}" if lines else str(path)
    return f"{place}: {type(error).__name__}: {error}"


@contextmanager
def user_failures_explained() -> Iterator[None]:
    """Report an error that came through a user's file as a fault of that file."""
    try:
        yield
    except (TugtestError, Cancelled):
        raise
    except (Exception, SystemExit) as error:
        for frame, _ in traceback.walk_tb(error.__traceback__):
            if frame.f_globals.get("__name__", "").startswith(_PREFIX):
                raise InputError(describe_failure(Path(frame.f_globals["__file__"]), error)) from error
        raise
