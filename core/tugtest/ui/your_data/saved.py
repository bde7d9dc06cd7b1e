"""The list of saved sets."""

import shlex

import streamlit as st

from tugtest.errors import InputError
from tugtest.hashing import digest
from tugtest.runs.catalog import CASES
from tugtest.runs.ledger import delete_run
from tugtest.runs.records import list_runs
from tugtest.runs.sets import SavedSet, delete_set, list_sets, load_set
from tugtest.ui import live
from tugtest.ui.text import escape, message
from tugtest.ui.your_data import grading
from tugtest.ui.your_data.draft import draft_of
from tugtest.ui.your_data.parts import TAB_KEY, TAB_OF, count
from tugtest.ui.your_data.saving import links


def saved_tab() -> None:
    saved = list_sets(live.workbench().store)
    if not saved:
        st.info("Nothing is saved yet. Add a file in one of the tabs to the left.")
    for each in saved:
        key = f"set_{digest(each.name)[:8]}"
        with st.container(border=True, horizontal=True, vertical_alignment="center", key=key):
            facts = f"{each.summary} · saved {each.created[:10]} · "
            use = "tugtest audit" if each.kind == CASES else "--data"
            st.html(
                f'<div class="tt-set"><b>{escape(each.name)}</b><span>{escape(facts)}'
                f"<code>{use} {escape(shlex.quote(each.name))}</code></span></div>"
            )
            links(each.kind, each.name, key)
            st.button("Change", icon=":material/edit:", key=f"{key}_edit", on_click=_reopen, args=(each,))
            if st.button("Delete", icon=":material/delete:", key=f"{key}_delete"):
                _confirm_deletion(each)


def _reopen(saved: SavedSet) -> None:
    draft_of(saved.kind).open(load_set(live.workbench().store, saved.name))
    st.session_state[TAB_KEY] = TAB_OF[saved.kind]


@st.dialog("Delete this set?")
def _confirm_deletion(saved: SavedSet) -> None:
    store = live.workbench().store
    st.text(
        f"'{saved.name}' goes for good: its files, your corrections and the model's replies to clicks on it."
    )
    runs = [
        run for run in list_runs(store) if all(part.options.get("data") == saved.name for part in run.parts)
    ]
    with_runs = runs and st.checkbox(f"Also delete its {count(len(runs), 'run')}, which quote its text", True)
    with st.container(horizontal=True):
        delete = st.button("Delete it", type="primary")
        if st.button("Keep it"):
            st.rerun()
    if delete:
        try:
            live.drop(grading.ONE, grading.ALL)
            for run in runs if with_runs else ():
                delete_run(store, run.id)
            delete_set(store, saved.name)
        except InputError as error:
            message(error)
        else:
            st.rerun()
