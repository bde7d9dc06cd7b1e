"""Saving a draft, and the ways on from a saved set."""

from dataclasses import replace

import streamlit as st

from tugtest.errors import InputError
from tugtest.runs.sets import find_set, save_set
from tugtest.ui import live, navigation
from tugtest.ui.text import message
from tugtest.ui.your_data.draft import Draft


def save_bar(draft: Draft, summary: str, *, ready: bool = True) -> None:
    """A set of the same name is replaced only by a button that says so."""
    store = live.workbench().store
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        draft.name = st.text_input("Name of the set", draft.name, key=draft.key("name")).strip()
        label = "Replace the saved set" if find_set(store, draft.name) else "Save the set"
        # With the label in its key, a click on one button is never taken for a click on the other.
        key = f"{draft.kind} {label}"
        pressed = st.button(label, icon=":material/save:", type="primary", disabled=not ready, key=key)
    if pressed:
        try:
            save_set(store, draft.kind, replace(draft.material, name=draft.name), summary)
        except InputError as error:
            message(error)
            return
        name = draft.name
        draft.set_files({})
        draft.saved_as = name
        st.rerun()


def just_saved(draft: Draft) -> None:
    if draft.saved_as and find_set(live.workbench().store, draft.saved_as):
        with st.container(border=True):
            message(f"Saved as '{draft.saved_as}'.", "success")
            with st.container(horizontal=True):
                links(draft.kind, draft.saved_as)


def links(kind: str, name: str) -> None:
    """Call it in a horizontal container."""
    ways = [
        ("review" if kind == "rubric" else "", "Review and export", "rate_review", {}),
        (kind, "Try it", "touch_app", {}),
        ("runs", "Measure it", "play_circle", {"task": kind}),
    ]
    for page, label, icon, more in ways:
        if navigation.has_page(page):
            target = navigation.page(page)
            st.page_link(target, label=label, icon=f":material/{icon}:", query_params={"data": name, **more})
