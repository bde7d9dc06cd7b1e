"""Private: the two results pages."""
