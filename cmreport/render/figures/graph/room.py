"""The spots that are still open to each node, as one big integer with a plane of bits a node.

A card closes spots near it to the others of its band, and to its ancestors and descendants those that would break the
causal order. One addition then tells whether any node has been left without a spot.
"""

from __future__ import annotations

from itertools import accumulate
from math import ceil

from cmreport.render.figures.graph.grid import GAP_ACROSS, Grid
from cmreport.render.figures.graph.levels import Levels, Link
from cmreport.render.figures.graph.sketch import LANE


class Room:
    """`start` is the room on an empty grid, and `windows` are each node's first and last slot there.

    `places` gives, for each node and spot, where its bit is in the node's plane, and its lane.
    """

    def __init__(self, levels: Levels, grid: Grid) -> None:
        self.levels, self.grid = levels, grid
        self.lanes = [grid.lanes[band] for band in levels.bands]
        sizes = [len(lanes) * grid.slots for lanes in self.lanes]
        self.planes = list(accumulate((size + 1 for size in sizes), initial=0))
        # A bit in the first slot of each of a node's lanes.
        self.combs = [
            ((1 << size) - 1) // ((1 << grid.slots) - 1) << plane
            for size, plane in zip(sizes, self.planes, strict=False)
        ]
        self.masks = [(1 << size) - 1 for size in sizes]
        bits = [
            {
                lane * LANE + slot: (k * grid.slots + slot, lane)
                for k, lane in enumerate(lanes)
                for slot in range(grid.slots)
            }
            for lanes in grid.lanes
        ]
        self.places = [bits[band] for band in levels.bands]
        self.guards = sum(1 << plane - 1 for plane in self.planes[1:])
        self.full = (1 << self.planes[-1]) - 1 - self.guards
        self.mates = [
            [(u, self._apart(u, v) - 1) for u, other in enumerate(levels.bands) if other == band and u != v]
            for v, band in enumerate(levels.bands)
        ]
        self.windows = self._windows()
        # Pins may be at odds with the causal order, which is then only a wish.
        arrows = (link for links in levels.parents for link in links)
        ordered = all(self.windows[a.tail][0] + self._step(a) <= self.windows[a.head][1] for a in arrows)
        if not ordered:
            self.windows = [(grid.pins.get(v, 0), grid.pins.get(v, grid.slots - 1)) for v in range(len(sizes))]
        self.before = self._ancestors() if ordered else [{} for _ in sizes]
        self.after: list[dict[int, int]] = [{} for _ in sizes]
        for v, ancestors in enumerate(self.before):
            for u, steps in ancestors.items():
                self.after[u][v] = steps
        self.start = sum(self.combs[v] * _run(first, last) for v, (first, last) in enumerate(self.windows))
        self.ordering: dict[tuple[int, int], tuple[int, int]] = {}
        self.leaving: dict[tuple[int, int], int] = {}

    def plane(self, room: int, v: int) -> int:
        """A node's own part of the room."""
        return room >> self.planes[v] & self.masks[v]

    def spots(self, room: int, v: int) -> list[int]:
        """Those open to a node, in rising order."""
        plane = self.plane(room, v)
        return [spot for spot, (bit, _) in self.places[v].items() if plane >> bit & 1]

    def left_by(self, v: int, spot: int) -> int:
        """What a card at this spot leaves open."""
        if (left := self.leaving.get((v, spot))) is None:
            lane, slot = divmod(spot, LANE)
            if (found := self.ordering.get((v, slot))) is None:
                found = self.ordering[v, slot] = self.full & ~self._disorder(v, slot), self._crowded(v, slot)
            ordered, crowded = found
            left = self.leaving[v, spot] = ordered & ~(crowded << (lane - self.lanes[v].start) * self.grid.slots)
        return left

    def suffices(self, room: int) -> bool:
        """Whether every node has a spot. Filling a plane that isn't empty carries into the guard bit above it."""
        return room + self.full & self.guards == self.guards

    def _disorder(self, v: int, slot: int) -> int:
        last, closed = self.grid.slots - 1, 0
        for u, steps in self.before[v].items():
            closed |= self.combs[u] * _run(max(0, slot - steps + 1), last)
        for u, steps in self.after[v].items():
            closed |= self.combs[u] * _run(0, min(last, slot + steps - 1))
        return closed

    def _crowded(self, v: int, slot: int) -> int:
        """What a card in the first lane of its band closes to the others there."""
        last, closed = self.grid.slots - 1, 0
        for u, reach in self.mates[v]:
            closed |= _run(max(0, slot - reach), min(last, slot + reach)) << self.planes[u]
        return closed

    def _apart(self, u: int, v: int) -> int:
        """The fewest slots between two cards in one lane."""
        return ceil(((self.grid.widths[u] + self.grid.widths[v]) / 2 + GAP_ACROSS - 0.01) / self.grid.unit)

    def _step(self, link: Link) -> int:
        lanes = self.lanes[link.tail]
        return self._apart(link.tail, link.head) if len(lanes) == 1 and lanes == self.lanes[link.head] else link.step

    def _windows(self) -> list[tuple[int, int]]:
        levels, pins = self.levels, self.grid.pins
        first, last = [0] * len(self.lanes), [self.grid.slots - 1] * len(self.lanes)
        for v in levels.order:
            first[v] = pins.get(v, max([0, *(first[link.tail] + self._step(link) for link in levels.parents[v])]))
        for v in reversed(levels.order):
            last[v] = pins.get(v, min([last[v], *(last[link.head] - self._step(link) for link in levels.children[v])]))
        return list(zip(first, last, strict=True))

    def _ancestors(self) -> list[dict[int, int]]:
        """Each node's ancestors, with the most slots that a path from them takes."""
        found: list[dict[int, int]] = [{} for _ in self.lanes]
        for v in self.levels.order:
            for link in self.levels.parents[v]:
                step = self._step(link)
                for u, steps in (*found[link.tail].items(), (link.tail, 0)):
                    found[v][u] = max(found[v].get(u, 0), steps + step)
        return found


def _run(first: int, last: int) -> int:
    return (2 << last) - (1 << first) if first <= last else 0
