"""Private: the engine that runs Hugging Face chat models on this machine."""
