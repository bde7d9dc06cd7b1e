"""Private: each task's part of the Try page."""
