"""The page as a raster of cards and ink, and the shortest way between two cards that passes the others."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import pairwise
from math import floor

from cmreport.render.figures.geometry import Box, Piece, sample

PIXEL = 2.5
CLEARANCE = 2.5
# A detour turns this far from a card's corner, and each further one that turns there keeps outside the last.
TURNS = (7.6, 10.6, 13.6)
# A turn counts as this much length, and the search overrates the way still to go, which keeps it short.
TURN_LENGTH = 7.0
HASTE = 1.5
# Arriving from the right would turn the arrowhead against the causal order.
PAST_THE_HEAD = 120.0
# A pixel is x * _COLUMN + y. With a power of two, the pixels of a level line would all collide in a set.
_COLUMN = 100_003
_NO_CARDS: dict[int, int] = {}

# A card, and which of its corners; -1 is its centre.
Corner = tuple[int, int]


def pixels(points: Iterable[complex]) -> set[int]:
    return {floor(point.real / PIXEL) * _COLUMN + floor(point.imag / PIXEL) for point in points}


def traced(pieces: Iterable[Piece]) -> set[int]:
    """The pixels along a path. Those of a level or upright line are a range."""
    found: set[int] = set()
    for piece in pieces:
        if len(piece) > 2:
            found |= pixels(sample([piece], PIXEL))
            continue
        start, span = piece[0] / PIXEL, (piece[1] - piece[0]) / PIXEL
        first, last = min(ends := pixels(piece)), max(ends)
        if last - first < _COLUMN // 2:
            found.update(range(first, last + 1))
        elif (last - first) % _COLUMN == 0:
            found.update(range(first, last + 1, _COLUMN))
        else:
            count = int(abs(span)) + 1
            x, y, dx, dy = start.real, start.imag, span.real / count, span.imag / count
            found.update([floor(x + k * dx) * _COLUMN + floor(y + k * dy) for k in range(count + 1)])
    return found


def thickened(path: set[int]) -> set[int]:
    return path.union([pixel + step for step in (1, -1, _COLUMN, -_COLUMN) for pixel in path])


def _owners(boxes: Sequence[Box]) -> dict[int, dict[int, int]]:
    """The card at each x and y, in pixels. Columns that pass through the same cards are one object."""
    sides = [[int(side / PIXEL) for side in box.grown(CLEARANCE)] for box in boxes]
    cards = [(x0, x1 + 1, dict.fromkeys(range(y0, y1 + 1), v)) for v, (x0, y0, x1, y1) in enumerate(sides)]
    owners: dict[int, dict[int, int]] = {}
    for start, stop in pairwise(sorted({x for card in cards for x in card[:2]})):
        column: dict[int, int] = {}
        for left, right, rows in cards:
            if left <= start < right:
                column |= rows
        owners |= dict.fromkeys(range(start, stop), column)
    return owners


class Field:
    """Coordinates must be positive."""

    def __init__(self, boxes: Sequence[Box], left: float, right: float) -> None:
        self.boxes, self.left, self.right = boxes, left, right
        self.owners = _owners(boxes)
        self.strip = {x: self.owners.get(x, _NO_CARDS) for x in range(floor(left / PIXEL), floor(right / PIXEL) + 1)}
        self.turning = [box.grown(TURNS[0]).corners for box in boxes]
        self.ink: Counter[int] = Counter()
        self.turns: Counter[Corner] = Counter()

    def free(self, path: set[int], tail: int, head: int) -> bool:
        """Whether a path stays in the strip and meets no card but its own two."""
        strip = self.strip
        try:
            return {strip[pixel // _COLUMN].get(pixel % _COLUMN) for pixel in path} <= {tail, head, None}
        except KeyError:
            return False

    def blocks(self, points: Iterable[complex], tail: int, head: int) -> bool:
        """Whether one of these points is on a third card."""
        owners = self.owners
        for point in points:
            owner = owners.get(floor(point.real / PIXEL), _NO_CARDS).get(floor(point.imag / PIXEL), tail)
            if owner != tail and owner != head:
                return True
        return False

    def shared(self, path: set[int]) -> float:
        """How many of these pixels lie on or next to an edge. A trunk counts for little more than one edge."""
        counts = list(filter(None, map(self.ink.get, path)))
        return 1.5 * len(counts) - 0.5 * counts.count(1)

    def _obstacle(self, start: complex, end: complex, ignored: tuple[int, int]) -> int | None:
        """The first card on a straight line."""
        count = int(abs(end - start) / PIXEL) + 1
        point, step, owners = start / PIXEL, (end - start) / (count * PIXEL), self.owners
        for _ in range(count):
            point += step
            found = owners.get(int(point.real), _NO_CARDS).get(int(point.imag))
            if found is not None and found not in ignored:
                return found
        return None

    def _corners(self, v: int, ends: Sequence[Box]) -> Iterator[tuple[Corner, complex]]:
        """The innermost turn is always clear of other cards, and far enough from the `ends` for an arrowhead."""
        for k, inner in enumerate(self.turning[v]):
            point = inner
            if further := TURNS[self.turns.get((v, k), 0) % len(TURNS)] - TURNS[0]:
                point += further * complex(1 if k > 1 else -1, 1 if k % 2 else -1)
                if any(end.holds(point) for end in ends) or self.blocks([point], -1, -1):
                    point = inner
            yield (v, k), complex(min(max(point.real, self.left + 1), self.right - 1), point.imag)

    def detour(self, tail: int, head: int) -> list[complex]:
        """A* over the corners of cards, looking only at the cards that turn out to be in the way."""
        start, goal = (tail, -1), (head, -1)
        target = self.boxes[head].centre
        ends = [self.boxes[v].grown(TURNS[0]) for v in (tail, head)]
        paths = {start: (0.0, [self.boxes[tail].centre], [start])}
        offered: set[tuple[Corner, int]] = set()
        # Legs wait untested: the estimate of the whole way, and where the leg starts and ends.
        legs = [(0.0, start, goal, target.real, target.imag)]
        while goal not in paths:
            _, source, corner, x, y = heappop(legs)
            if corner in paths:
                continue
            (length, points, corners), point = paths[source], complex(x, y)
            ignored = tail if source == start else -1, head if corner == goal else -1
            card = self._obstacle(points[-1], point, ignored)
            if card is None:
                length += abs(point - points[-1]) + TURN_LENGTH * (1 + self.turns[corner])
                source, card, points = corner, corner[0], [*points, point]
                paths[source] = length, points, [*corners, corner]
                heappush(legs, (length + HASTE * abs(target - point), source, goal, target.real, target.imag))
            if (source, card) not in offered:
                offered.add((source, card))
                for corner, point in self._corners(card, ends):
                    way = length + abs(point - points[-1]) + TURN_LENGTH * (1 + self.turns[corner])
                    way += PAST_THE_HEAD * (point.real > target.real)
                    if corner not in paths and abs(point - points[-1]) > 1:
                        heappush(legs, (way + HASTE * abs(target - point), source, corner, point.real, point.imag))
        _, points, corners = paths[goal]
        self.turns.update(corners[1:-1])
        return points
