"""A coarse bitmap of a placement, held in big integers, on which an edge is priced in a few bitwise operations.

Lanes are equally high here, so an edge's price and bitmap depend only on its extent, and graphs can share them.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import hypot
from typing import NamedTuple

from cmreport.render.figures.graph.grid import Grid
from cmreport.render.figures.graph.levels import Link

# Prices, in crossings.
ELBOW = 1.0
OFF_CENTRE = 0.7
LENGTH = 0.3
SLANT = 0.2
STEEP = 1.2
NOT_UNDER = 1.2
UPWARD = 1.0
CRAMPED = 2.5
BACKWARD = 6.0
# With more edges a coarser sketch is quicker, and its placements are no worse.
MOST_FINE_EDGES = 32

# A spot is lane * LANE + slot, so that the difference of two spots is an extent.
LANE = 1 << 14
# A form that an edge can take: what it adds to the price of its extent, and its bitmap.
Form = tuple[float, int]


class Manner(NamedTuple):
    """What an edge's price depends on, besides its extent."""

    step: int
    directed: bool
    measures: bool
    lone: bool


class Raster(NamedTuple):
    """In pixels: from one slot, lane and row to the next, and how far a card reaches above and below its centre."""

    per_slot: int
    per_lane: int
    stride: int
    reach: int

    @property
    def origin(self) -> int:
        return (self.reach + 3) * self.stride

    def shift(self, slot: int, lane: int) -> int:
        return lane * self.per_lane * self.stride + slot * self.per_slot

    def block(self, left: int, right: int, top: int, bottom: int) -> int:
        """A rectangle of pixels, measured from the centre of the first cell. A row may run on into the next."""
        column = ((1 << self.stride * (bottom - top + 1)) - 1) // ((1 << self.stride) - 1)
        return column * ((1 << right - left + 1) - 1) << self.origin + top * self.stride + left


class Sketch:
    """`stamps` are the cards' bitmaps at the first spot, and `shifts` move a bitmap from there to another."""

    def __init__(self, grid: Grid, links: Sequence[Link], tall: bool) -> None:
        fine = len(links) <= MOST_FINE_EDGES and len(grid.cells) < 60
        pixel = 6.0 if fine else 12.0
        per_slot = max(1, round(grid.unit / pixel))
        reach, per_lane = ((2, 8) if tall else (1, 6)) if fine else (1, 4)
        halves = [int((width / 2 + 3) * per_slot / grid.unit) for width in grid.widths]
        stride = (grid.slots - 1) * per_slot + 2 * max(halves) + 1
        raster = Raster(per_slot, per_lane, stride + -stride % 8, reach)
        column = round(grid.pitch / grid.unit * 4) / 4
        manners = [Manner(link.step, link.directed, link.measures, link.lone) for link in links]
        self.sizes = [half + reach + 1 for half in halves]
        self.stamps = [_stamp(raster, half) for half in halves]
        self.shifts = {
            lane * LANE + slot: raster.shift(slot, lane)
            for lane in range(grid.lanes[-1].stop)
            for slot in range(grid.slots)
        }
        self.prices = [_shared_prices(manner, column) for manner in manners]
        self.forms = [
            _shared_forms(raster, link.directed, link.measures, halves[link.tail], halves[link.head], column)
            for link in links
        ]


def _split(extent: int) -> tuple[int, int]:
    down = (extent + LANE // 2) // LANE
    return extent - down * LANE, down


class Prices(dict[int, float]):
    """The least price of an edge of each extent. A `column` is so many slots."""

    def __init__(self, manner: Manner, column: float) -> None:
        self.manner, self.column = manner, column

    def __missing__(self, extent: int) -> float:
        (across, down), (step, directed, measures, lone) = _split(extent), self.manner
        columns = across / self.column
        length = hypot(columns, 0.75 * down)
        price = LENGTH * length * (0.5 if measures else 1 + length / 5) * (3 if lone else 1)
        if directed and (across < step or (across == 0 and down < 0)):
            price += BACKWARD
        if directed and step and columns < 0.99:
            price += STEEP
        if not directed and across == 0 and abs(down) == 1:
            price += CRAMPED
        if measures:
            price += NOT_UNDER * (across != 0) + 2 * NOT_UNDER * (down <= 0) + UPWARD * max(0, -down)
        elif directed and not step and down < 0:
            price += UPWARD
        if across and down:
            price += _slant(across, down)
        self[extent] = price
        return price


def _slant(across: int, down: int) -> float:
    """Slants of one column and one lane make symmetric figures."""
    return SLANT / 4 if abs(across) == 2 and abs(down) == 1 else SLANT


class Forms(dict[int, tuple[int, list[Form]]]):
    """The forms of an edge of each extent, cheapest first, and how much less they are shifted than its tail."""

    def __init__(self, raster: Raster, directed: bool, measures: bool, tail: int, head: int, column: float) -> None:
        self.raster, self.directed, self.halves, self.column = raster, directed, (tail, head), column
        self.elbow = ELBOW * (0.5 if measures else 1)

    def __missing__(self, extent: int) -> tuple[int, list[Form]]:
        (across, down), raster, (tail, head) = _split(extent), self.raster, self.halves
        back = raster.shift(max(0, -across), max(0, -down))
        ends = _stamp(raster, tail) << back | _stamp(raster, head) << raster.shift(max(0, across), max(0, down))
        straight, *elbows = (line & ~ends for line in _lines(raster, abs(across), down if across >= 0 else -down))
        forms = [(0.0, straight)]
        if not self.directed and down == 0:
            rows = (-raster.reach - 2, raster.reach + 2)
            forms = [(0.0, raster.block(0, abs(across) * raster.per_slot, y, y)) for y in rows]
        elif across == 0 and (aside := min(tail, head) - 1) > 1:
            forms += [(OFF_CENTRE, straight << aside), (OFF_CENTRE, straight >> aside)]
        elif self.directed and abs(across) > 0.7 * self.column:
            forms += [(self.elbow - _slant(across, down), elbow) for elbow in elbows]
        self[extent] = back, forms
        return back, forms


_shared_prices = lru_cache(maxsize=128)(Prices)
_shared_forms = lru_cache(maxsize=512)(Forms)


@lru_cache(maxsize=256)
def _stamp(raster: Raster, half: int) -> int:
    return raster.block(-half, half, -raster.reach, raster.reach)


@lru_cache(maxsize=4096)
def _lines(raster: Raster, across: int, down: int) -> tuple[int, ...]:
    """The straight line, and the two elbows, from the left end to the right end of this extent."""
    width, height = across * raster.per_slot, abs(down) * raster.per_lane
    if not (across and down):
        return (raster.block(0, width, 0, height),)
    start, end = (0, height) if down > 0 else (height, 0)
    turns = [0, *(round(width * (y + 0.5) / height) for y in range(height)), width]
    rows = [((2 << right - left) - 1 << left).to_bytes(raster.stride // 8, "little") for left, right in pairwise(turns)]
    straight = int.from_bytes(b"".join(rows if down > 0 else rows[::-1]), "little") << raster.origin
    elbows = (raster.block(x, x, 0, height) | raster.block(0, width, y, y) for x, y in ((0, end), (width, start)))
    return straight, *elbows
