"""Private: proofs that lead step by step from premises to a hypothesis."""
