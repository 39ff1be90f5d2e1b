"""A graph in parts. Each part has some nodes with all the edges that lead to them, and repeats the other ends."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from cmreport.report.pictures import GraphEdge, GraphNode, GraphPicture

MOST_NODES, MOST_EDGES = 24, 36
MOST_ARRIVING = 14
REPEATED = "Repeated from another part"


class _Share(NamedTuple):
    """A node with the edges that lead to it, or with some of them if they are many."""

    key: int
    edges: tuple[GraphEdge, ...]

    @property
    def ends(self) -> set[int]:
        return {self.key, *(edge.tail for edge in self.edges)}


def graph_parts(picture: GraphPicture, fits: Callable[[GraphPicture], bool]) -> Iterator[GraphPicture]:
    """Every edge is in just one part."""
    nodes = {node.key: replace(node, pin=None) for node in picture.nodes}
    arriving: dict[int, list[GraphEdge]] = {key: [] for key in sorted(nodes, key=lambda key: nodes[key].row)}
    for edge in picture.edges:
        arriving[edge.head].append(edge)
    # A node that no edge leads to comes with the first that leaves it.
    tails = {edge.tail for edge in picture.edges}
    sources = {key for key in tails if not arriving[key]}
    waiting = [
        _Share(key, tuple(edges[start : start + MOST_ARRIVING]))
        for key, edges in arriving.items()
        if key not in sources
        for start in range(0, len(edges) or 1, MOST_ARRIVING)
    ]
    while waiting:
        shares = _gathered(waiting)
        while not (fitting := fits(part := _part(picture, nodes, sources, shares))) and len(shares) > 1:
            del shares[len(shares) * 4 // 5 :]
        key, edges = shares[0]
        if fitting or len(edges) < 2:
            yield part
            waiting = [share for share in waiting if not any(share is taken for taken in shares)]
        else:
            waiting[:1] = _Share(key, edges[: len(edges) // 2]), _Share(key, edges[len(edges) // 2 :])


def _gathered(waiting: Sequence[_Share]) -> list[_Share]:
    """The first share, and then always the one that adds the fewest nodes for those that it has in common."""
    shares, shown, edges = [waiting[0]], waiting[0].ends, len(waiting[0].edges)
    others = [(share, share.ends) for share in waiting[1:]]
    while others := [
        (share, ends)
        for share, ends in others
        if share is not shares[-1] and len(shown | ends) <= MOST_NODES and edges + len(share.edges) <= MOST_EDGES
    ]:
        share, ends = min(others, key=lambda other: len(other[1] - shown) / len(other[1]))
        shares.append(share)
        shown |= ends
        edges += len(share.edges)
    return shares


def _part(
    picture: GraphPicture, nodes: dict[int, GraphNode], sources: set[int], shares: Sequence[_Share]
) -> GraphPicture:
    own, shown = sources | {share.key for share in shares}, set().union(*(share.ends for share in shares))
    edges = tuple(edge for share in shares for edge in share.edges)
    rows = sorted({nodes[key].row for key in shown})
    members = tuple(
        replace(
            node,
            row=rows.index(node.row),
            under=node.under if node.under in shown else None,
            mark=node.mark if key in own else "repeated",
        )
        for key, node in nodes.items()
        if key in shown
    )
    signs: set[str] = {sign for node in members for sign in (node.shape, node.mark)}
    signs.update(sign for edge in edges for sign in (edge.kind, edge.mark))
    legend = tuple(entry for entry in (*picture.legend, ("repeated", REPEATED)) if entry[0] in signs)
    stages = tuple(picture.rows[row] for row in rows if picture.rows)
    return replace(picture, nodes=members, edges=edges, rows=stages, legend=legend)
