"""Boxes and rounded paths. A point is the complex number x + yj."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from operator import sub
from typing import NamedTuple

# A straight line (two points) or a cubic Bézier curve (four).
Piece = tuple[complex, ...]


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @staticmethod
    def around(centre: complex, width: float, height: float) -> Box:
        x, y = centre.real, centre.imag
        return Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @staticmethod
    def enclosing(points: Iterable[complex]) -> Box:
        xs, ys = zip(*((point.real, point.imag) for point in points), strict=True)
        return Box(min(xs), min(ys), max(xs), max(ys))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> complex:
        return complex(self.left + self.right, self.top + self.bottom) / 2

    @property
    def corners(self) -> tuple[complex, ...]:
        return tuple(complex(x, y) for x in (self.left, self.right) for y in (self.top, self.bottom))

    def grown(self, margin: float) -> Box:
        left, top, right, bottom = self
        return Box(left - margin, top - margin, right + margin, bottom + margin)

    def moved(self, by: complex) -> Box:
        return Box(self.left + by.real, self.top + by.imag, self.right + by.real, self.bottom + by.imag)

    def holds(self, point: complex) -> bool:
        return self.left <= point.real <= self.right and self.top <= point.imag <= self.bottom

    def holds_any(self, points: Iterable[complex]) -> bool:
        left, top, right, bottom = self
        return any(left <= point.real <= right and top <= point.imag <= bottom for point in points)

    def exit(self, inside: complex, outside: complex) -> complex:
        """Where the line from a point inside to a point outside leaves the box."""
        step = outside - inside
        share = 1.0
        if step.real:
            share = min(share, ((self.right if step.real > 0 else self.left) - inside.real) / step.real)
        if step.imag:
            share = min(share, ((self.bottom if step.imag > 0 else self.top) - inside.imag) / step.imag)
        return inside + step * share


def towards(start: complex, goal: complex, distance: float) -> complex:
    return start + (goal - start) * (distance / abs(goal - start))


def rounded(points: Sequence[complex], radius: float) -> list[Piece]:
    """The path through `points`, each corner replaced by a curve that begins at most `radius` before it."""
    pieces: list[Piece] = []
    here, last = points[0], len(points) - 2
    for index in range(1, last + 1):
        before, corner, after = points[index - 1 : index + 2]
        # Two corners share the leg between them; the first and last legs belong to one corner each.
        room_in = abs(corner - before) / (1 if index == 1 else 2)
        room_out = abs(after - corner) / (1 if index == last else 2)
        start = towards(corner, before, min(radius, room_in, 3 * room_out))
        end = towards(corner, after, min(radius, room_out, 3 * room_in))
        if abs(start - here) > 0.01:
            pieces.append((here, start))
        pieces.append((start, start + (corner - start) * 0.6, end + (corner - end) * 0.6, end))
        here = end
    if abs(points[-1] - here) > 0.01 or not pieces:
        pieces.append((here, points[-1]))
    return pieces


def sample(pieces: Iterable[Piece], spacing: float) -> list[complex]:
    """Points along a path, from end to end, about `spacing` apart."""
    points: list[complex] = []
    for piece in pieces:
        count = int(sum(map(abs, map(sub, piece, piece[1:]))) / spacing) + 1
        start = piece[0]
        if len(piece) == 2:
            step = (piece[1] - start) / count
            points += [start + step * k for k in range(count + 1)]
        else:
            linear = 3 * (piece[1] - start) / count
            square = 3 * (start - 2 * piece[1] + piece[2]) / count**2
            cube = (piece[3] - start + 3 * (piece[1] - piece[2])) / count**3
            points += [start + k * (linear + k * (square + k * cube)) for k in range(count + 1)]
    return points
