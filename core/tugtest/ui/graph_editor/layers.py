"""Nodes in layers, ordered so that few edges cross. The browser turns these into positions."""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

import networkx as nx

from tugtest.ui.graph_editor.graph import Pair

_SWEEPS = 4
_LOOSE_IN_A_ROW = 4


class Lane(NamedTuple):
    """Room for an edge to pass through a layer."""

    source: str
    target: str
    level: int


Slot = str | Lane
Layers = list[list[Slot]]


def arrange(ids: Sequence[str], pairs: Sequence[Pair]) -> Layers:
    """Every edge points to a later layer, except those that close a cycle. Nodes without edges come last."""
    links = [(source, target) for source, target in pairs if source != target]
    linked = {end for link in links for end in link}
    depth = _depths([node for node in ids if node in linked], links)
    layers: Layers = [[] for _ in range(max(depth.values(), default=-1) + 1)]
    for node in ids:
        if node in depth:
            layers[depth[node]].append(node)
    graph = nx.DiGraph()
    for link in links:
        first, last = sorted(link, key=depth.__getitem__)
        lanes = [Lane(*link, level) for level in range(depth[first] + 1, depth[last])]
        for lane in lanes:
            layers[lane.level].append(lane)
        nx.add_path(graph, [first, *lanes, last])
    loose: list[Slot] = [node for node in ids if node not in linked]
    rows = [loose[first : first + _LOOSE_IN_A_ROW] for first in range(0, len(loose), _LOOSE_IN_A_ROW)]
    return _untangled(graph, layers) + rows


def _depths(ids: Sequence[str], links: Sequence[Pair]) -> dict[str, int]:
    """Each node stands just before the first node that it leads to, which keeps edges short."""
    graph = nx.DiGraph()
    graph.add_nodes_from(ids)
    for source, target in links:
        if not nx.has_path(graph, target, source):
            graph.add_edge(source, target)
    depth = {node: level for level, nodes in enumerate(nx.topological_generations(graph)) for node in nodes}
    for node in reversed(list(depth)):
        if graph.out_degree(node):
            depth[node] = min(depth[later] for later in graph.successors(node)) - 1
    return depth


def _untangled(graph: nx.DiGraph, layers: Layers) -> Layers:
    """The best of a few barycentre sweeps. The first alone leaves a tree without crossings."""
    tried = []
    for _ in range(_SWEEPS):
        layers = _sweep(layers[::-1], graph.successors)[::-1]
        tried.append(layers)
        layers = _sweep(layers, graph.predecessors)
        tried.append(layers)
    return min(tried, key=lambda candidate: _crossings(graph, candidate))


def _sweep(layers: Layers, neighbours: Callable[[Slot], Iterable[Slot]]) -> Layers:
    place = _places(layers)
    swept = []
    for layer in layers:
        pull = {slot: fmean([place[other] for other in neighbours(slot)] or [place[slot]]) for slot in layer}
        swept.append(sorted(layer, key=pull.__getitem__))
        place |= _places(swept[-1:])
    return swept


def _places(layers: Layers) -> dict[Slot, float]:
    return {slot: (index + 0.5) / len(layer) for layer in layers for index, slot in enumerate(layer)}


def _crossings(graph: nx.DiGraph, layers: Layers) -> int:
    place = _places(layers)
    return sum(
        (place[one[0]] - place[other[0]]) * (place[one[1]] - place[other[1]]) < 0
        for layer in layers
        for one, other in combinations(graph.out_edges(layer), 2)
    )
