"""Acyclic graphs with directed and bidirected edges, and d-separation in them.

A set of nodes is an int with one bit a node. Bits follow a topological order, so iterating over a set is
repeatable and visits parents first. `mask` and `names` convert.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from heapq import heapify, heappop, heappush

Edge = tuple[str, str]


@lru_cache(maxsize=1 << 14)
def bits(nodes: int) -> tuple[int, ...]:
    """The members' indices, lowest first. A search asks for the same few sets over and over."""
    found = []
    while nodes:
        lowest = nodes & -nodes
        found.append(lowest.bit_length() - 1)
        nodes ^= lowest
    return tuple(found)


def union(sets: Sequence[int], nodes: int) -> int:
    """The union of `sets[i]` over the members i of `nodes`."""
    found = 0
    for i in bits(nodes):
        found |= sets[i]
    return found


def closure(sets: Sequence[int], nodes: int, within: int) -> int:
    """The nodes, and all that `sets` lead to from them, step by step, inside `within`."""
    frontier = nodes
    while frontier:
        frontier = union(sets, frontier) & within & ~nodes
        nodes |= frontier
    return nodes


@lru_cache(maxsize=64)
def _index(nodes: tuple[str, ...]) -> dict[str, int]:
    """Shared by a graph and the many that are cut from it."""
    return {name: i for i, name in enumerate(nodes)}


@dataclass(frozen=True)
class Path:
    """`arrows[i]` is "->", "<-" or "<->", and joins `nodes[i]` to `nodes[i + 1]`."""

    nodes: tuple[str, ...]
    arrows: tuple[str, ...]


@dataclass(slots=True, unsafe_hash=True)
class Graph:
    """Never changed once made. It is not frozen, as searches make and read so many that it would slow them."""

    nodes: tuple[str, ...]
    parents: tuple[int, ...]
    siblings: tuple[int, ...]
    index: dict[str, int] = field(init=False, compare=False, repr=False)
    _children: tuple[int, ...] = field(init=False, compare=False, repr=False)
    _reached: dict[tuple[int, int, int, int], int] = field(init=False, compare=False, repr=False)
    _below: dict[tuple[int, int], int] = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        self.index, self._children, self._reached, self._below = _index(self.nodes), (), {}, {}

    @staticmethod
    def build(nodes: Iterable[str], arrows: Iterable[Edge], confounded: Iterable[Edge] = ()) -> Graph:
        """Order the nodes topologically, keeping the given order where the arrows allow."""
        given, arrows = list(nodes), list(dict.fromkeys(arrows))
        rank = {name: i for i, name in enumerate(given)}
        waiting = [0] * len(given)
        heads: list[list[int]] = [[] for _ in given]
        for tail, head in arrows:
            waiting[rank[head]] += 1
            heads[rank[tail]].append(rank[head])
        ready = [i for i, count in enumerate(waiting) if not count]
        heapify(ready)
        index: dict[str, int] = {}
        while ready:
            node = heappop(ready)
            index[given[node]] = len(index)
            for child in heads[node]:
                waiting[child] -= 1
                if not waiting[child]:
                    heappush(ready, child)
        if len(index) < len(given):
            raise ValueError("the arrows form a cycle")
        return Graph.ordered(index, arrows, confounded)

    @staticmethod
    def ordered(index: dict[str, int], arrows: Iterable[Edge], confounded: Iterable[Edge]) -> Graph:
        """For nodes that are already numbered in a topological order."""
        parents, siblings = [0] * len(index), [0] * len(index)
        for tail, head in arrows:
            parents[index[head]] |= 1 << index[tail]
        for a, b in confounded:
            siblings[index[a]] |= 1 << index[b]
            siblings[index[b]] |= 1 << index[a]
        return Graph(tuple(index), tuple(parents), tuple(siblings))

    @property
    def children(self) -> tuple[int, ...]:
        if not self._children:
            children = [0] * len(self.nodes)
            for child, parents in enumerate(self.parents):
                for parent in bits(parents):
                    children[parent] |= 1 << child
            self._children = tuple(children)
        return self._children

    @property
    def everything(self) -> int:
        return (1 << len(self.nodes)) - 1

    def mask(self, names: Iterable[str]) -> int:
        index, found = self.index, 0
        for name in names:
            found |= 1 << index[name]
        return found

    def names(self, nodes: int) -> tuple[str, ...]:
        return tuple([self.nodes[i] for i in bits(nodes)])

    def parents_of(self, name: str) -> tuple[str, ...]:
        return self.names(self.parents[self.index[name]])

    def arrows(self) -> list[Edge]:
        return [(tail, head) for head in self.nodes for tail in self.parents_of(head)]

    def confounded(self) -> list[Edge]:
        return [(self.nodes[j], b) for i, b in enumerate(self.nodes) for j in bits(self.siblings[i]) if j < i]

    def ancestors(self, nodes: int, within: int = -1) -> int:
        """The nodes themselves, and those with a directed path to them inside `within`."""
        return closure(self.parents, nodes, within)

    def descendants(self, nodes: int, within: int = -1) -> int:
        if (found := self._below.get(key := (nodes, within))) is None:
            found = self._below[key] = closure(self.children, nodes, within)
        return found

    def district(self, nodes: int, within: int = -1) -> int:
        """The nodes themselves, and those joined to them by bidirected edges inside `within`."""
        return closure(self.siblings, nodes, within)

    def districts(self, within: int) -> list[int]:
        found = []
        while within:
            found.append(self.district(within & -within, within))
            within &= ~found[-1]
        return found

    def pillow(self, node: int, past: int) -> int:
        """The Markov pillow of the node with this index: its district among `past`, and that district's parents."""
        district = self.district(1 << node, past)
        return (district | union(self.parents, district)) & ~(1 << node)

    def cut(self, into: int = 0, out_of: int = 0) -> Graph:
        """The graph without the arrows into one set and out of another. Masks stay valid."""
        if not into | out_of:
            return self
        return Graph(
            self.nodes,
            tuple([0 if into >> i & 1 else parents & ~out_of for i, parents in enumerate(self.parents)]),
            tuple([0 if into >> i & 1 else siblings & ~into for i, siblings in enumerate(self.siblings)]),
        )

    def hide(self, hidden: int) -> Graph:
        """The latent projection. Hidden nodes stay, without edges, so that masks stay valid."""
        if not hidden:
            return self
        parents, siblings = [0] * len(self.nodes), [0] * len(self.nodes)
        for node in bits(self.everything & ~hidden):
            if not (self.parents[node] | self.siblings[node]) & hidden:
                parents[node], siblings[node] = self.parents[node], self.siblings[node]
                continue
            above = self.ancestors(1 << node, hidden)
            parents[node] = union(self.parents, above) & ~hidden
            forks = above & hidden | union(self.siblings, above)
            below = self.descendants(forks & hidden, hidden)
            siblings[node] = (forks | union(self.children, below)) & ~hidden & ~(1 << node)
        return Graph(self.nodes, tuple(parents), tuple(siblings))

    def connected(self, source: int, given: int = 0, into: int = 0, out_of: int = 0) -> int:
        """All that open paths reach from `source`, with the arrows `into` and `out_of` those sets cut.

        Members of `given` are included where a path reaches them, so the rest of `given` is irrelevant to `source`.
        """
        if (found := self._reached.get(key := (source, given, into, out_of))) is not None:
            return found
        parents, children, siblings = self.parents, self.children, self.siblings
        by_tail, by_head = new_tail, new_head = source, 0
        while new_tail | new_head:
            tails = heads = 0
            for i in bits((new_tail & ~given | new_head & given) & ~into):
                tails |= parents[i]
                heads |= siblings[i]
            for i in bits((new_tail | new_head) & ~given & ~out_of):
                heads |= children[i]
            new_tail, new_head = tails & ~out_of & ~by_tail, heads & ~into & ~by_head
            by_tail |= new_tail
            by_head |= new_head
        return self._reached.setdefault(key, by_tail | by_head)

    def separated(self, a: int, b: int, given: int = 0, into: int = 0, out_of: int = 0) -> bool:
        return not self.connected(a & ~given, given, into, out_of) & b & ~given

    def separator(self, a: int, b: int, allowed: int, given: int = 0) -> int | None:
        """A minimal subset of `allowed` that, with `given`, separates a from b; None if there is none.

        The method is that of van der Zander and Liskiewicz (2020), in linear time.
        """
        ancestors = self.ancestors(a | b | given)
        found = ancestors & allowed & ~(a | b | given)
        reached = self.connected(a, found | given)
        if reached & b:
            return None
        outside = self.everything & ~ancestors
        found &= reached
        return found & self.connected(b, found | given, into=outside)

    def open_path(self, a: int, b: int, given: int = 0) -> Path | None:
        """A shortest path from a to b that `given` leaves open."""
        a, b = a & ~given, b & ~given
        opens_collider, children = self.ancestors(given), self.children
        came_from: dict[tuple[int, bool], tuple[tuple[int, bool], str] | None] = {(i, False): None for i in bits(a)}
        queue = deque(came_from)
        while queue:
            state = node, by_head = queue.popleft()
            if b >> node & 1:
                nodes, arrows = [self.nodes[node]], []
                while (link := came_from[state]) is not None:
                    state = link[0]
                    nodes.append(self.nodes[state[0]])
                    arrows.append(link[1])
                return Path(tuple(reversed(nodes)), tuple(reversed(arrows)))
            passes = not given >> node & 1
            goes_up = opens_collider >> node & 1 if by_head else passes
            for arrow, targets in (
                ("->", children[node] if passes else 0),
                ("<-", self.parents[node] if goes_up else 0),
                ("<->", self.siblings[node] if goes_up else 0),
            ):
                for target in bits(targets & ~a):
                    if (following := (target, arrow != "<-")) not in came_from:
                        came_from[following] = (state, arrow)
                        queue.append(following)
        return None
