"""Private: the Runs page."""
