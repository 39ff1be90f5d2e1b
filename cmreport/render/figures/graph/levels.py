"""How far left and right the causal order lets each node stand."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import NamedTuple

from cmreport.report.pictures import GraphPicture


class Link(NamedTuple):
    """An edge between positions in the list of nodes. Its head stands at least `step` slots right of its tail."""

    tail: int
    head: int
    step: int
    directed: bool
    measures: bool
    style: str


@dataclass(frozen=True)
class Levels:
    """`before` and `after` count the steps on the longest path to and from each node; `bands` numbers the used rows."""

    links: list[Link]
    bands: list[int]
    order: list[int]
    parents: list[list[Link]]
    children: list[list[Link]]
    before: list[int]
    after: list[int]

    @property
    def depth(self) -> int:
        return max(self.before) + 1


def find_levels(picture: GraphPicture) -> Levels:
    nodes = picture.nodes
    index = {node.key: position for position, node in enumerate(nodes)}
    rows = sorted({node.row for node in nodes})
    bands = [rows.index(node.row) if picture.rows else 0 for node in nodes]
    links = []
    for edge in picture.edges:
        tail, head = index[edge.tail], index[edge.head]
        # An arrow may point straight down to a later stage, and so may one that only selects or measures.
        may_drop = bands[tail] < bands[head] or (bands[tail] == bands[head] and edge.kind != "causal")
        measures = nodes[head].under == edge.tail
        links.append(
            Link(tail, head, 0 if may_drop else 1, edge.kind != "confounding", measures, edge.kind + edge.mark)
        )
    parents: list[list[Link]] = [[] for _ in nodes]
    children: list[list[Link]] = [[] for _ in nodes]
    # A comparison of two designs shows arrows of both, which together may form a cycle; the current ones set the order.
    for link, edge in zip(links, picture.edges, strict=True):
        if link.directed and edge.mark != "removed":
            parents[link.head].append(link)
            children[link.tail].append(link)
    for link, edge in zip(links, picture.edges, strict=True):
        if link.directed and edge.mark == "removed" and not _reaches(children, link.head, link.tail):
            parents[link.head].append(link)
            children[link.tail].append(link)
    order = list(TopologicalSorter({v: [link.tail for link in parents[v]] for v in index.values()}).static_order())
    before, after = [0] * len(nodes), [0] * len(nodes)
    for v in order:
        before[v] = max((before[link.tail] + link.step for link in parents[v]), default=0)
    for v in reversed(order):
        after[v] = max((after[link.head] + link.step for link in children[v]), default=0)
    return Levels(links, bands, order, parents, children, before, after)


def _reaches(children: Sequence[Sequence[Link]], start: int, goal: int) -> bool:
    seen, waiting = {start}, [start]
    while waiting:
        fresh = {link.head for link in children[waiting.pop()]} - seen
        seen |= fresh
        waiting += fresh
    return goal in seen
