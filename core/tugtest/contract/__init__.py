"""Private: protocol 2, which asks whether scores keep a causal graph's promises."""
