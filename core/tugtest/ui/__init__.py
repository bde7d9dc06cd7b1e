"""Private: the dashboard's widgets and editors; the only package that imports Streamlit."""
