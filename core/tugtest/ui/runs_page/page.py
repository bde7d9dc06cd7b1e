"""The Runs page: plan, estimate, start, watch, cancel and resume."""

import streamlit as st

from tugtest.errors import InputError
from tugtest.ui import live
from tugtest.ui.frame import page_header
from tugtest.ui.runs_page.cost import cost_panel, trial_panel
from tugtest.ui.runs_page.form import plan_form
from tugtest.ui.runs_page.listing import RUNS_TAB, run_list
from tugtest.ui.text import message

_PLAN_TAB = "Plan a run"


def runs_page() -> None:
    page_header(
        "Runs",
        "Run a whole protocol over sets and models. It goes on if you close this tab.",
        with_model=False,
    )
    has_runs = live.workbench().store.query("select 1 from runs limit 1")
    st.session_state.setdefault("runs_tab", RUNS_TAB if has_runs else _PLAN_TAB)
    planner, runs = st.tabs([_PLAN_TAB, RUNS_TAB], key="runs_tab", on_change="rerun")
    if runs.open:
        with runs:
            run_list()
        return
    form, cost = planner.columns([1.1, 1], border=True)
    try:
        with form:
            document = plan_form()
    except InputError as error:
        with cost:
            message(error, "info")
    else:
        with cost:
            cost_panel(document)
        with planner:
            trial_panel(document)
