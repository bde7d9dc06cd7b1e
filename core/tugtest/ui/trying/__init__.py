"""Private: the Try page that every mediation task shares."""
