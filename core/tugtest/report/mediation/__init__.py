"""Private: the findings and figures of the mediation protocol."""
