"""Importing the pages' modules while the server would otherwise be idle."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module

_FIRST = ("tugtest.ui.start_page", "tugtest.ui.results.mediation", "tugtest.ui.results.audit")
_LATER = (
    "pandas",
    "tugtest.ui.causal.page",
    "tugtest.ui.runs_page.page",
    "tugtest.ui.your_data.page",
)
# The browser is still busy with the first page when its script ends.
_PAUSE_SECONDS = 3

_importing = threading.Lock()


def before_the_first_page() -> None:
    """The browser takes about a second to load Streamlit before it asks for a page."""
    _start(_FIRST, 0)


@cache
def after_the_first_page() -> None:
    _start(_LATER, _PAUSE_SECONDS)


def wait() -> None:
    """For pages with charts: plotly takes pandas from `sys.modules` even while it is half imported."""
    with _importing:
        pass


def _start(modules: Sequence[str], delay: float) -> None:
    def work() -> None:
        with _importing:
            for module in modules:
                # The page that needs the module will report its failure.
                with suppress(Exception):
                    import_module(module)

    timer = threading.Timer(delay, work)
    timer.daemon = True
    timer.start()
