"""The two Streamlit components behind the canvas.

vis-network is half a megabyte, so it has a component of its own whose message never changes. Streamlit
sends such a message once and then refers to the browser's copy, so an edit does not send it again.
"""

from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import streamlit as st

_ASSETS = Path(__file__).parent / "assets"
# Joined into one module in this order, because an inline module can't import another.
_SCRIPTS = ("cards.js", "placing.js", "edges.js", "view.js", "handles.js", "editor.js")
_VIS = "pyvis/lib/vis-9.1.2/vis-network.min.js"


def mount_canvas(data: Mapping[str, Any], key: str, on_changes: Callable[[], None]) -> None:
    library, editor = _components()
    with st.container(gap=None):
        library(key=f"{key}-library")
        editor(key=key, data=data, on_changes_change=on_changes)


@cache
def _components() -> tuple[Callable[..., Any], Callable[..., Any]]:
    # Found without importing pyvis, which would import IPython.
    bundle = Path(str(distribution("pyvis").locate_file(_VIS))).read_text(encoding="utf-8")
    bundle = bundle.partition("//# sourceMappingURL")[0]
    library = st.components.v2.component(
        "tugtest_vis", js=_asset("library.js").replace("/* BUNDLE */", bundle)
    )
    editor = st.components.v2.component(
        "tugtest_graph_editor",
        html=_asset("editor.html"),
        css=_asset("editor.css"),
        js="\n".join(map(_asset, _SCRIPTS)),
    )
    return library, editor


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")
