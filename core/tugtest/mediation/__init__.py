"""Private: protocol 1, which asks whether the answer follows the structure."""
