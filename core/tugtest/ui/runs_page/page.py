"""The Runs page: plan, estimate, start, watch, cancel and resume."""

import streamlit as st

from tugtest.errors import InputError
from tugtest.runs.records import list_runs
from tugtest.ui import live
from tugtest.ui.frame import page_header
from tugtest.ui.runs_page.cost import cost_panel
from tugtest.ui.runs_page.form import PLAN_TAB, plan_form
from tugtest.ui.runs_page.listing import RUNS_TAB, run_list
from tugtest.ui.runs_page.trial import trial_panel
from tugtest.ui.text import message


def runs_page() -> None:
    page_header(
        "Runs",
        "Test models on whole sets. A run goes on if you close this tab.",
        with_model=False,
    )
    if "runs_tab" not in st.session_state:
        st.session_state["runs_tab"] = RUNS_TAB if list_runs(live.workbench().store) else PLAN_TAB
    planner, runs = st.tabs([PLAN_TAB, RUNS_TAB], key="runs_tab", on_change="rerun")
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
