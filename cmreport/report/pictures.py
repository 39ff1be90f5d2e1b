"""What each figure shows, with all of its words and none of its geometry."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Mark = Literal["", "highlighted", "faded", "added", "removed", "repeated"]
Shape = Literal["filled circle", "open circle", "filled diamond", "open diamond", "square"]


@dataclass(frozen=True)
class GraphNode:
    """`symbol` is LaTeX, `row` an index into the rows, and `under` the key of the node that it belongs below.

    A node for all other individuals is `like` the one with that key. Pointing at a node shows its `title`, which
    is plain text, and its `description`, which is Markdown.
    """

    key: int
    name: str
    symbol: str
    label: str
    shape: Shape
    row: int = 0
    under: int | None = None
    pin: float | None = None
    description: str = ""
    mark: Mark = ""
    like: int | None = None
    title: str = ""


@dataclass(frozen=True)
class GraphEdge:
    """`design` edges touch a selection or data node; `others` edges come from other individuals' nodes."""

    tail: int
    head: int
    kind: Literal["causal", "design", "confounding", "others"] = "causal"
    mark: Mark = ""


@dataclass(frozen=True)
class GraphPicture:
    """Without `rows`, a plain graph. A legend entry pairs a shape, an edge kind or a mark with its meaning.

    `stairs_note` is shown only if the graph is so dense that it is drawn as a flight of stairs.
    """

    nodes: tuple[GraphNode, ...]
    edges: tuple[GraphEdge, ...]
    rows: tuple[str, ...] = ()
    axis: str = ""
    legend: tuple[tuple[str, str], ...] = ()
    stairs_note: str = (
        "Each bend is one arrow, down from its cause and across to its effect. Lines that cross do not join."
    )


@dataclass(frozen=True)
class FlowBox:
    """A box, the box beside the arrow that leads to it, and the boxes that follow it side by side."""

    title: str
    lines: tuple[str, ...] = ()
    stage: str = ""
    aside: FlowBox | None = None
    following: tuple[FlowBox, ...] = ()


@dataclass(frozen=True)
class FlowPicture:
    root: FlowBox


@dataclass(frozen=True)
class ForestRow:
    """A row without an `interval` (lower, estimate, upper) is a heading. `comparison` is drawn as an open mark."""

    label: str
    interval: tuple[float, float, float] | None = None
    text: str = ""
    comparison: float | None = None


@dataclass(frozen=True)
class ForestPicture:
    """`legend` names the filled mark and the open one."""

    rows: tuple[ForestRow, ...]
    axis: str
    legend: tuple[str, str]
    null: float | None = None
    logarithmic: bool = False


@dataclass(frozen=True)
class PatternPicture:
    """Each row tells which columns are on record, and how many people. `legend` names the filled and the open cell."""

    columns: tuple[str, ...]
    rows: tuple[tuple[tuple[bool, ...], str], ...]
    legend: tuple[str, str]
    count_heading: str = "People"


Picture = GraphPicture | FlowPicture | ForestPicture | PatternPicture
