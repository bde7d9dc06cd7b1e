"""Private: the Model interface and the kinds of model behind it."""
