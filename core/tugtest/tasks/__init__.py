"""Private: the Task interface and the built-in mediation tasks."""
