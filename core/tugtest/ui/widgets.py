"""Widgets whose value is kept elsewhere."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st


def choice(
    widget: Callable[..., Any],
    label: str,
    labels: Mapping[Any, str],
    value: Any,
    on_choice: Callable[[Any], None],
    *,
    key: str,
    **looks: Any,
) -> None:
    """A menu, radio or segmented control that shows `value`."""
    st.session_state[key] = value
    widget(
        label,
        list(labels),
        format_func=lambda option: labels.get(option, str(option)),
        key=key,
        on_change=lambda: on_choice(st.session_state[key]),
        **looks,
    )
