"""Private: models behind an OpenAI-compatible server."""
