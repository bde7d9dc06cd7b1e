"""Private: a query as a tree to edit, beside its table."""
