"""Edges found in text, as models and people write them.

Nothing is guessed: "parental education" is an unknown variable, not `education`.
"""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, product, takewhile
from typing import Any, NamedTuple

_BOTH_WAYS = r"<[-=]+>|[↔⟷⇔]|\\leftrightarrow"
_FORWARD = r"[-–—−=]{1,8} ?(?:>|&gt;)+|[→⟶⇒⟹➔➜➝➞➡⭢↦⇨]\ufe0f?|\\(?:to|(?:long)?[rR]ightarrow)(?![a-z])"
_BACKWARD = r"<[-–—]+|[←⟵⇐]|\\leftarrow"
_ARROW = re.compile(f"{_BOTH_WAYS}|{_FORWARD}|{_BACKWARD}")
_LIST_MARK = re.compile(r"^\s*(?:\(?\d+[.)]|\(?[a-z]\))\s")
_COMMENT = re.compile(r"\s*(?:#(?!#)|//|%%)")
_MERMAID_NODE = re.compile(r"\b(\w+)[\[({]+\"?([^\[\](){}\"\n]+)\"?[\])}]+")
_PAIR_SHAPES = ([True, True], [True, True, False])
_JSON_ENDS = [("from", "to"), ("source", "target"), ("cause", "effect"), ("parent", "child"), ("src", "dst")]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NEGATIONS = _words("no not never without omit omitted exclude excluded removed don't doesn't didn't")
_REASONS = _words("because since as due")
# Words that end a variable's name and start a sentence around it.
_PROSE = _words(
    "a add also an answer are be believe but by can edge edges end finally first for graph has have hence "
    "here however i if in include includes indicates is it lastly like may means meaning namely next only or "
    "plus say second seems shows so suggests sure that the then there therefore these think this thus too "
    "use using via we when where whereas which while with would"
).union(_NEGATIONS, _REASONS)
_ADVERB_ENDS = ("ally", "tly", "arly", "bly", "sly", "ely", "gly", "dly")
_NO_VARIABLE = _words("none nothing")


class _Token(NamedTuple):
    kind: str
    text: str


@dataclass
class Found:
    """Edges between known variables, and what stands in the way of a valid graph, with its line."""

    edges: list[tuple[str, str]] = field(default_factory=list)
    unknown: list[tuple[str, int]] = field(default_factory=list)
    loose_arrows: list[int] = field(default_factory=list)


def has_arrow(text: str) -> bool:
    return _ARROW.search(text) is not None


def find_edges(text: str, variables: Sequence[str]) -> Found:
    reader = _Reader(variables)
    listed = list(_listed_edges(text))
    for cause, effect, line in listed:
        reader.add([reader.resolve(cause)], [reader.resolve(effect)], line)
    if re.search(r"(?m)^\s*(?:graph|flowchart) +(?:TD|TB|LR|RL|BT)\b", text):
        text = _without_mermaid_ids(text)
    for number, line_text in enumerate(text.splitlines(), 1):
        if has_arrow(line_text):
            reader.read_line(line_text, number)
    reader.found.edges = list(dict.fromkeys(reader.found.edges))
    return reader.found


class _Reader:
    def __init__(self, variables: Sequence[str]) -> None:
        self.found = Found()
        self._names = sorted(variables, key=len, reverse=True)
        self._exact = {name.casefold(): name for name in variables}
        names = "|".join(f"(?P<name{index}>{_spellings(name)})" for index, name in enumerate(self._names))
        self._pattern = re.compile(
            rf"(?P<both>{_BOTH_WAYS})|(?P<forward>{_FORWARD})|(?P<backward>{_BACKWARD})"
            rf"|(?:{names})(?![_-]?[^\W_])|\\(?:text|math)\w*"
            r"|(?P<gap>\\n|<br\s*/?>|(?<=\s)\d+[.)](?=\s+\S))"
            r"|(?P<join>[,&+/]|and\b)|(?P<word>[^\W_]+(?:(?:\\?_|[-'’])+[^\W_]+)*)"
            r"|(?P<open>[(\[])|(?P<close>[)\]])|(?P<stop>[.;:!?|{}#=•–—-])",
            re.IGNORECASE,
        )

    def resolve(self, written: str) -> _Token:
        tokens = self._tokens(written)
        return tokens[0] if len(tokens) == 1 else _Token("word", written)

    def add(self, causes: list[_Token], effects: list[_Token], line: int) -> None:
        for ends in product(causes, effects):
            strangers = [end.text for end in ends if end.kind != "name"]
            if not strangers:
                self.found.edges.append((ends[0].text, ends[1].text))
            elif not _NO_VARIABLE.intersection(map(str.lower, strangers)):
                self.found.unknown.extend((name, line) for name in strangers)

    def read_line(self, line: str, number: int) -> None:
        if _COMMENT.match(line) and not self._starts_with_name(line):
            return
        tokens = self._tokens(line if self._starts_with_name(line) else _LIST_MARK.sub("", line))
        arrows = [at for at, token in enumerate(tokens) if token.kind in ("both", "forward", "backward")]
        parts = [tokens[start + 1 : end] for start, end in pairwise([-1, *arrows, len(tokens)])]
        # In "each line is parent -> child", two unknown words are a remark on the format.
        in_sentence = len(parts[0]) > 1 and any(token.text.lower() in _PROSE for token in parts[0])
        denied = False
        for index, at in enumerate(arrows):
            before, after = parts[index], parts[index + 1]
            clause = takewhile(lambda token: token.text.lower() not in (",", "but"), _clause(before[::-1]))
            if index == 0 or any(token.kind != "name" for token in before):
                denied = any(token.kind == "word" and token.text.lower() in _NEGATIONS for token in clause)
            left = _side(before[::-1], leftwards=True, shared=index > 0)
            right = _side(after, leftwards=False, shared=index + 1 < len(arrows))
            named = any(token.kind == "name" for token in left + right)
            is_format = [token.text.lower() for token in left + right] == ["cause", "effect"]
            is_bullet = at == 0 and len(arrows) > 1
            if denied or is_bullet or (not named and (in_sentence or is_format)):
                continue
            if named and not (left and right):
                self.found.loose_arrows.append(number)
            if tokens[at].kind != "backward":
                self.add(left, right, number)
            if tokens[at].kind != "forward":
                self.add(right, left, number)

    def _starts_with_name(self, line: str) -> bool:
        """Whether what looks like a comment or a list mark belongs to a variable, as in "# of loans"."""
        return _ARROW.split(line)[0].strip().casefold() in self._exact

    def _tokens(self, text: str) -> list[_Token]:
        tokens: list[_Token] = []
        opened: list[int] = []
        for match in self._pattern.finditer(text):
            kind = match.lastgroup or ""
            if kind.startswith("name"):
                name = self._exact.get(match[0].casefold(), self._names[int(kind[4:])])
                tokens.append(_Token("name", name))
            elif kind == "open":
                opened.append(len(tokens))
                tokens.append(_Token("stop", match[0]))
            elif kind == "close" and opened and _is_remark(tokens, start := opened.pop()):
                del tokens[start:]
            elif kind:
                tokens.append(_Token("stop" if kind in ("gap", "close") else kind, match[0]))
        return tokens


def _spellings(name: str) -> str:
    """`credit_limit` is also "Credit Limit", "credit-limit" and Markdown's "credit\\_limit"."""
    return r"(?:\\?_|[ -])*".join(re.escape(part) for part in re.split(r"(?<=\S)[ _-]+(?=\S)", name))


def _is_remark(tokens: list[_Token], start: int) -> bool:
    """Brackets that follow a name and hold no arrow, as in "age (in years) -> default"."""
    follows_name = start > 0 and tokens[start - 1].kind in ("name", "word")
    return follows_name and not any(token.kind in ("both", "forward", "backward") for token in tokens[start:])


def _clause(outwards: list[_Token]) -> list[_Token]:
    start = len(list(takewhile(lambda token: token.kind == "stop", outwards)))
    return list(takewhile(lambda token: token.kind != "stop", outwards[start:]))


def _side(outwards: list[_Token], leftwards: bool, shared: bool) -> list[_Token]:
    """The variables at one end of an arrow, from tokens in order of their distance from it.

    A `shared` stretch ends at another arrow: in "a -> b, c -> d", c belongs to the second.
    """
    clause = _clause(outwards)
    items: list[list[_Token]] = [[]]
    for token in clause:
        if token.kind != "join":
            items[-1].append(token)
        elif items[-1]:
            items.append([])
    if shared and clause and clause[-1] is outwards[-1] and len(items) > 1:
        items = items[:1] if leftwards else items[:-1]
    side: list[_Token] = []
    for item in items:
        words = list(takewhile(lambda token: token.kind == "name" or token.text.lower() not in _PROSE, item))
        # "A -> B" has an unknown variable where "a sentence" has an article.
        words = item if len(item) == 1 and len(item[0].text) == 1 else words
        rest = item[len(words) :]
        starts_sentence = bool(rest) and not leftwards and rest[0].text.lower() not in _REASONS
        is_adverb = len(words) == 1 and words[0].kind == "word" and words[0].text.endswith(_ADVERB_ENDS)
        is_phrase = len(words) > 1 and (len(words) > 2 or words[0].text.endswith("ing") or bool(rest))
        if not words or (side and (starts_sentence or is_adverb or is_phrase)):
            break
        written = " ".join(token.text for token in (words[::-1] if leftwards else words))
        side.append(words[0] if len(words) == 1 else _Token("word", written))
        if rest:
            break
    return side[::-1] if leftwards else side


def _without_mermaid_ids(text: str) -> str:
    labels = dict(_MERMAID_NODE.findall(text))
    text = _MERMAID_NODE.sub(r"\1", re.sub(r"(?<=>)\s*\|[^|\n]*\|", " ", text))
    return re.sub(r"\w+", lambda word: labels.get(word[0], word[0]), text)


def _listed_edges(text: str) -> Iterator[tuple[str, str, int]]:
    """Edges in JSON, or in its Python spelling, wherever it stands in the text."""
    for start, end in _bracketed(text):
        for parse in (json.loads, ast.literal_eval):
            try:
                value = parse(text[start:end])
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
            # Among arrows, one bare pair is more likely a list of variables than an edge.
            if not (has_arrow(text) and _is_pair(value)):
                line = text.count("\n", 0, start) + 1
                yield from ((cause, effect, line) for cause, effect in _edges_in(value))
            break


def _bracketed(text: str) -> Iterator[tuple[int, int]]:
    depth = start = 0
    for bracket in re.finditer(r"[\[\]{}]", text):
        if bracket[0] in "[{":
            start = start if depth else bracket.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                yield start, bracket.end()


def _is_pair(value: Any) -> bool:
    """Two names, perhaps with a weight after them."""
    if not isinstance(value, list | tuple) or [isinstance(item, str) for item in value] not in _PAIR_SHAPES:
        return False
    return not any(map(has_arrow, value[:2]))


def _edges_in(value: Any) -> Iterator[tuple[str, str]]:
    if _is_pair(value):
        yield value[0], value[1]
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _edges_in(item)
    elif isinstance(value, dict):
        entries = {str(key).lower(): item for key, item in value.items()}
        for cause, effect in _JSON_ENDS:
            if cause in entries and effect in entries:
                yield from product(_as_names(entries[cause]), _as_names(entries[effect]))
                return
        for key in ("edges", "links", "arcs", "graph", "causal_graph", "dag"):
            if key in entries:
                yield from _edges_in(entries[key])
                return
        for cause, effects in value.items():
            if isinstance(effects, list):
                yield from ((str(cause), name) for name in _as_names(effects) if not has_arrow(name))


def _as_names(value: Any) -> list[str]:
    return [str(item) for item in value] if isinstance(value, list) else [str(value)]
