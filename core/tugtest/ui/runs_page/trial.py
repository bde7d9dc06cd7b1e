"""A trial of a plan: a small run, whose replies are cached for the real one."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from tugtest.runs.ledger import create_run
from tugtest.runs.plan import expand_plan
from tugtest.runs.records import find_run
from tugtest.ui import live
from tugtest.ui.runs_page.figures import figures
from tugtest.ui.runs_page.listing import run_progress
from tugtest.ui.text import heading

_TRIAL_SIZES = {"mediation": {"limit": 3}, "audit": {"reports": 1, "pairs": 2}}


def start_trial(document: dict[str, Any], models: Sequence[str]) -> None:
    small = {
        protocol: [{**table, **sizes, **_first_temperatures(table)} for table in document[protocol]]
        for protocol, sizes in _TRIAL_SIZES.items()
        if protocol in document
    }
    bench, plan = live.workbench(), expand_plan({"models": list(models), **small})
    run_id = create_run(bench.store, plan)
    bench.start_run(run_id, plan.jobs)
    st.session_state["trial"] = (document, run_id)


def _first_temperatures(table: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value[0]
        for key, value in table.items()
        if key.endswith("temperature") and isinstance(value, list)
    }


def trial_panel(document: dict[str, Any]) -> None:
    bench = live.workbench()
    tried, run_id = st.session_state.get("trial", (None, ""))
    if tried != document or run_id not in bench.runs:
        return
    heading("Trial", "too few examples to judge by; look at the unreadable share")
    errand = bench.runs[run_id]
    if errand.done:
        figures(find_run(bench.store, run_id))
    else:
        live.follow(errand, show=lambda: run_progress(find_run(bench.store, run_id), errand), every=1)
        st.button("Cancel the trial", on_click=errand.cancel)
