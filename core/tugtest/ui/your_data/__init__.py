"""Private: the Your data and Review pages."""
