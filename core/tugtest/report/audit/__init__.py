"""Private: the findings and figures of the graph-contract audit."""
