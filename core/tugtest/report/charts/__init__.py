"""Private: plotly figures as plain data."""
