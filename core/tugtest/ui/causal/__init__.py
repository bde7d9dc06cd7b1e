"""Private: the Causal graph page."""
