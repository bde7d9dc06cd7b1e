"""The dashboard's entry point: `streamlit run app.py`, or `tugtest`."""

import streamlit as st

from tugtest.ui.navigation import main

# Navigating inside main() keeps a deep link into a fresh server from skipping this file.
app = st.App(main)
