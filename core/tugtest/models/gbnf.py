"""Pieces of GBNF, the grammar notation that llguidance, llama.cpp, vLLM and SGLang all read."""

from collections.abc import Iterable

_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def literal(text: str) -> str:
    """Exactly this text, whatever characters it holds."""
    escaped = (_ESCAPES.get(char, f"\\x{ord(char):02x}" if char < " " else char) for char in text)
    return f'"{"".join(escaped)}"'


def one_of(texts: Iterable[str]) -> str:
    return f"({' | '.join(literal(text) for text in dict.fromkeys(texts))})"
