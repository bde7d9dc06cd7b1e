"""Typing an example of one's own."""

from typing import Any

import streamlit as st

from tugtest import room
from tugtest.errors import InputError
from tugtest.runs.typed import delete_typed, save_typed, typed_forms
from tugtest.ui import live
from tugtest.ui.text import message
from tugtest.ui.trying.editor import Editor, Form
from tugtest.ui.trying.scene import TYPED
from tugtest.ui.trying.trail import Trail


def open_dialog(editor: Editor[Any, Any], typed: Form) -> None:
    # The flag outlives a rerun, so that an answer arriving behind the dialog does not close it.
    st.session_state[f"{editor.task.name}_typing"] = typed


def typed_actions(editor: Editor[Any, Any], trail: Trail) -> None:
    if not trail.place.data.startswith(TYPED):
        return
    store, typed_id = live.workbench().store, trail.place.data.removeprefix(TYPED)

    def delete() -> None:
        delete_typed(store, typed_id)
        trail.go(data="", example=None)

    with st.container(horizontal=True):
        typed = typed_forms(store, editor.task.name)[typed_id]
        st.button("Change a copy", icon=":material/edit:", on_click=open_dialog, args=(editor, typed))
        st.button("Delete this example", icon=":material/delete:", on_click=delete)


def typing_dialog(editor: Editor[Any, Any], trail: Trail) -> None:
    flag = f"{editor.task.name}_typing"

    @st.dialog("Your own example", width="medium", on_dismiss=lambda: st.session_state.pop(flag, None))
    def dialog() -> None:
        typed = editor.form(st.session_state.get(flag, {}), live.loaded_source())
        if room.is_open():
            st.caption("Everyone in this room can see what you type here.")
        if st.button("Open it", type="primary", key="open_typed"):
            try:
                editor.build(typed)
            except InputError as error:
                message(error)
                return
            typed_id = save_typed(live.workbench().store, editor.task.name, typed)
            trail.go(data=TYPED + typed_id, run="", part=0, example=None)
            del st.session_state[flag]
            st.rerun()

    if flag in st.session_state:
        dialog()
