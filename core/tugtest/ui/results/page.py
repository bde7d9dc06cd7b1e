"""What both results pages do: choose runs, say the findings, and draw the section that is open."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from tugtest.report import markup
from tugtest.report.blocks import Block, Cards, Chart, Note, Section, Table
from tugtest.report.charts.figure import config
from tugtest.report.notices import notices
from tugtest.runs.records import Part
from tugtest.ui import live
from tugtest.ui.frame import page_header
from tugtest.ui.navigation import page
from tugtest.ui.results.choosing import choose_runs
from tugtest.ui.results.downloads import downloads
from tugtest.ui.text import plain

Value = TypeVar("Value")

# A control with more letters than this in all becomes a menu.
_BUTTON_LETTERS = 100
_OPENED = "results:opened"


@dataclass(frozen=True)
class Results:
    protocol: str
    title: str
    blurb: str
    # What its results are of: "Data sets".
    subjects: str
    study: Callable[[Sequence[Part]], Any]
    findings: Callable[[Any], Cards]
    # The first stands under the findings.
    sections: Sequence[Section[Any]]
    # Opens the list of what stands behind a mark.
    open_mark: Callable[[Any], None]
    # By a section's title: what can be done with the study, drawn over that section.
    actions: Mapping[str, Callable[[Any], None]] = field(default_factory=dict)


def results_page(results: Results) -> None:
    st.html(markup.STYLE)
    st.html(Path(__file__).with_name("style.css"))
    page_header(results.title, results.blurb, with_model=False)
    first, second, third, last = st.columns([4, 3, 3, 1.5], vertical_alignment="bottom")
    with first:
        runs = choose_runs(live.workbench().store, results.protocol)
    parts = [part for run in runs for part in run.parts if part.protocol == results.protocol]
    stamp = tuple(
        (str(each.store.path), each.run, each.id, each.status, each.done_units, each.seconds)
        for each in parts
    )
    whole = _study(stamp, lambda: results.study(parts))
    if not whole.parts:
        _nothing_yet(parts)
        return
    models = second.multiselect(
        "Models",
        [each.label for each in whole.models],
        placeholder="All",
        key=f"{results.protocol}:models",
        wrap=False,
    )
    subjects = third.multiselect(
        results.subjects, whole.subjects, placeholder="All", key=f"{results.protocol}:subjects", wrap=False
    )
    study, view = whole.only(models, subjects), (stamp, tuple(models), tuple(subjects))
    if not study.parts:
        st.info("The chosen runs have none of these models on any of these.")
        return
    with last:
        downloads(study.parts if models or subjects else parts, results.protocol)
    repeated = {"examples" if results.protocol == "mediation" else "cells": whole.repeated}
    with st.container(horizontal=True, vertical_alignment="center"):
        if said := notices(parts, **repeated):
            st.html(markup.block_html(Note(" ".join(said))))
        if any(run.status in ("running", "waiting") for run in runs):
            st.button("Refresh", icon=":material/refresh:", type="tertiary")
    tabs = st.tabs(
        ["Findings", *(each.title for each in results.sections[1:])],
        key="section",
        on_change="rerun",
        bind="query-params",
    )
    for tab, section in zip(tabs, results.sections, strict=True):
        if tab.open:
            with tab:
                if section is results.sections[0]:
                    st.html(markup.block_html(_drawn((view, "findings"), lambda: results.findings(study))))
                if action := results.actions.get(section.title):
                    with st.container():
                        action(study)
                _section(section, study, view)
    if (mark := st.session_state.pop(_OPENED, None)) is not None:
        results.open_mark(mark)


def _nothing_yet(parts: Sequence[Part]) -> None:
    st.info(
        plain(" ".join(["There are no results to show. Choose a run above, or start one.", *notices(parts)]))
    )
    st.page_link(page("runs"), label="Plan or watch a run", icon=":material/play_circle:")


def _section(section: Section[Any], study: Any, view: tuple[Any, ...]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        picks = {
            name: _control(section.title, name, values) for name, values in section.choices(study).items()
        }
    blocks: list[Block] = _drawn(
        (view, section.title, tuple(picks.items())), lambda: list(section.blocks(study, picks))
    )
    for index, block in enumerate(blocks):
        key = f"{section.title}-{index}"
        if isinstance(block, Chart):
            _chart(block, key, first=not any(isinstance(each, Chart) for each in blocks[:index]))
            continue
        st.html(markup.block_html(block))
        if isinstance(block, Table):
            file = config(block.title)["toImageButtonOptions"]["filename"]
            latex = partial(markup.table_latex, block)
            st.download_button(
                "LaTeX",
                latex,
                f"{file}.tex",
                "text/x-tex",
                key=key,
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )


def _control(section: str, name: str, values: Sequence[str]) -> str:
    key = f"results:{section}:{name}"
    if len(values) == 1:
        return values[0]
    if st.session_state.get(key) not in values:
        st.session_state[key] = values[0]
    if (
        name in ("Metric", "Model", "Baseline model")
        or sum(map(len, values)) > _BUTTON_LETTERS
        or len(values) > 7
    ):
        return st.selectbox(name, values, key=key, width=300)
    return st.segmented_control(name, values, format_func=plain, key=key, required=True) or values[0]


def _chart(chart: Chart, name: str, first: bool) -> None:
    from plotly.graph_objects import Figure

    clicks = st.session_state.setdefault("results:clicks", {})
    # A new key drops the selection, so that the same mark can be clicked again.
    key = f"chart-{name}-{clicks.get(name, 0)}"

    def open_mark() -> None:
        for point in st.session_state[key]["selection"]["points"]:
            if isinstance(number := point.get("customdata"), int) and number < len(chart.marks):
                st.session_state[_OPENED] = chart.marks[number]
        clicks[name] = clicks.get(name, 0) + 1

    st.html(markup.heading_html(chart.title, chart.note + " Click a mark for its examples." * first))
    st.plotly_chart(
        Figure(chart.figure, _validate=False),
        theme=None,
        key=key,
        on_select=open_mark,
        selection_mode="points",
        config=config(chart.title),
        alt=chart.title,
    )


@st.cache_resource(show_spinner="Reading the runs", max_entries=4)
def _study(stamp: tuple[Any, ...], _make: Callable[[], Value]) -> Value:
    return _make()


@st.cache_resource(show_spinner=False, max_entries=24)
def _drawn(key: tuple[Any, ...], _make: Callable[[], Value]) -> Value:
    return _make()
