"""Private: the store, the runner, and the workers that hold models."""
