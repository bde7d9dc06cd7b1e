"""Pull on a language model's reasoning and see whether its answer is attached.

The names in `__all__` are the public API. Every submodule is private and may change.
"""

from tugtest._version import __version__

__all__ = ["__version__"]
