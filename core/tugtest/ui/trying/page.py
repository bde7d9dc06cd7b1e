"""The Try page: input on the left, the structure in the middle, the model's answer on the right."""

from typing import Any

import streamlit as st

from tugtest.errors import InputError
from tugtest.mediation.place import Place
from tugtest.mediation.probes import edit_probe
from tugtest.mediation.start import Start
from tugtest.tasks.base import Edit, Parsed, Unreadable
from tugtest.ui import live
from tugtest.ui.frame import page_header
from tugtest.ui.text import escape, heading, message
from tugtest.ui.trying import actions
from tugtest.ui.trying.controls import controls
from tugtest.ui.trying.editor import Editor, View
from tugtest.ui.trying.questions import Questions
from tugtest.ui.trying.result import offer_model, result_heading, show_answers, show_history, show_prompt
from tugtest.ui.trying.scene import Scene, set_scene
from tugtest.ui.trying.trail import Trail, trail_of
from tugtest.ui.trying.typed import typing_dialog


def try_page(editor: Editor[Any, Any]) -> None:
    page_header(editor.title, editor.blurb)
    trail = trail_of(editor.task)
    trail.read_address(editor.task)
    scene = _scene(editor, trail)
    questions = Questions(scene)
    start, answered = questions.start()
    if start is not None and start.parsed is not None:
        trail.settle(start.text)
    with st.container():
        controls(editor, trail, scene)
        if trail.notice:
            message(trail.notice, "warning")
    columns = st.columns(editor.columns, border=True)
    if start is not None and start.parsed is not None:
        _editable(editor, trail, questions, start, start.parsed, answered, columns)
    else:
        _without_structure(editor, questions, start, columns)
    trail.write_address()
    live.follow(*questions.pending)
    typing_dialog(editor, trail)


def _scene(editor: Editor[Any, Any], trail: Trail) -> Scene:
    try:
        return set_scene(editor, trail.place)
    except InputError as error:
        scene = set_scene(editor, Place())
        trail.start_over(f"That can't be opened: {str(error).rstrip('.')}.")
        return scene


def _editable(
    editor: Editor[Any, Any],
    trail: Trail,
    questions: Questions,
    start: Start,
    base: Parsed[Any],
    answered: bool,
    columns: Any,
) -> None:
    scene, task = questions.scene, editor.task
    variations = questions.variations(start)
    variation = variations.get(trail.place.vary)
    try:
        parsed, problem = task.parse(scene.example.input, trail.text), ""
    except Unreadable as reason:
        parsed, problem = None, str(reason)
    edited = trail.text != base.text or variation is not None
    probe = edit_probe(scene.asking, start, Edit("", trail.text), variation) if edited else None
    result = influence = None
    if answered and start.readable:
        result = questions.result(start, probe)
    busy = bool(questions.pending)
    if answered and start.readable:
        influence = questions.influence(start)
        if influence is not None and parsed is not None and not busy:
            questions.prepare_next(start, parsed, variation)
    if result is not None and scene.source is not None:
        trail.steps[-1].result, trail.steps[-1].model = result, scene.source.label
    shown = variation.input if variation else scene.example.input
    view = View(
        scene.asking,
        scene.example,
        shown,
        start,
        base,
        parsed,
        problem,
        influence,
        scene.source,
        trail,
        variation,
    )

    with columns[0]:
        with st.container():
            editor.show_input(shown, view)
        actions.text_actions(view, variations, questions)
    with columns[1]:
        with st.container():
            editor.edit(view)
        actions.structure_actions(editor, view, scene.seed)
    with columns[2]:
        result_heading(questions, task.answer_noun)
        show_answers(editor, view, probe, result, busy)
        offer_model(questions)
        if not editor.shows_influence:
            actions.influence_list(view)
        with st.container(gap=None):
            show_history(view)
            asked = result or start
            show_prompt(questions, asked.request, asked.reading.reply)
        editor.extras(view, result)


def _without_structure(
    editor: Editor[Any, Any], questions: Questions, start: Start | None, columns: Any
) -> None:
    """The model is writing its own structure, has written an unreadable one, or is not loaded."""
    scene, noun = questions.scene, editor.task.structure_noun
    with columns[0], st.container():
        editor.show_input(scene.example.input, None)
    with columns[1]:
        heading(f"The model's own {noun}")
        if writing := questions.writing:
            live.follow(writing, show=lambda: _raw(writing.text, busy=True))
            questions.pending.remove(writing)
        elif start is not None:
            guide = "" if scene.asking.guided else " Guided writing, under Options, forces the format."
            message(f"There is no {noun} to edit. {start.reading.problem}{guide}", "warning")
            _raw(start.text)
        else:
            st.caption(f"A loaded model writes its {noun} here, and then you can edit it.")
    with columns[2]:
        result_heading(questions, editor.task.answer_noun)
        offer_model(questions)
        if start is not None:
            show_prompt(questions, start.request, start.text)


def _raw(text: str, *, busy: bool = False) -> None:
    cursor = '<span class="tt-busy">▍</span>' if busy else ""
    st.html(f'<p class="tt-raw">{escape(text)}{cursor}</p>')
