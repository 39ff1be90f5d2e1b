"""A coarse bitmap of a placement, held in big integers, that prices a move in a few bitwise operations.

Ink that two edges share stands for a crossing, and for more when they run close together; ink on a card stands for a
detour. Lanes are equally high here, so an edge's bitmap depends only on its extent and is shifted into place.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import hypot, inf

from cmreport.render.figures.graph.grid import Cell, Grid
from cmreport.render.figures.graph.levels import Link

# Prices, in crossings.
SHARED_PIXEL = 0.6
DETOUR = 3.0
CARD_PIXEL = 0.2
ELBOW = 1.1
OFF_CENTRE = 0.7
LENGTH = 0.3
SLANT = 0.4
STEEP = 1.4
NOT_UNDER = 1.2
UPWARD = 1.0
CRAMPED = 2.5
BACKWARD = 6.0

# A form that an edge can take: its price, and its bitmap from the top left of its two cells.
Form = tuple[float, int]


class Sketch:
    def __init__(self, grid: Grid, links: Sequence[Link], tall: bool) -> None:
        self.grid, self.links = grid, links
        pixel = 6.0 if len(grid.cells) < 60 else 12.0
        self.per_slot = max(1, round(grid.unit / pixel))
        self.reach, self.per_lane = ((2, 8) if tall else (1, 6)) if pixel == 6 else (1, 4)
        self.halves = [int((width / 2 + 3) * self.per_slot / grid.unit) for width in grid.widths]
        self.stride = (grid.slots - 1) * self.per_slot + 2 * max(self.halves) + 1
        self.origin = (self.reach + 2) * self.stride + max(self.halves)
        self.stamps = [self._block(-half, half, -self.reach, self.reach) for half in self.halves]
        self.forms: dict[tuple[object, ...], list[Form]] = {}
        self.lines: dict[Cell, list[int]] = {}
        self.cards = 0
        # Edges are counted modulo four, in two bit planes, so that one can be taken out without redrawing the rest.
        self.ones = self.twos = 0
        self.drawn = [0] * len(links)
        leaving: dict[tuple[int, str], list[int]] = {}
        for e, link in enumerate(links):
            leaving.setdefault((link.tail, link.style), []).append(e)
        self.siblings = [[f for f in leaving[link.tail, link.style][:12] if f != e] for e, link in enumerate(links)]

    def _block(self, left: int, right: int, top: int, bottom: int) -> int:
        """A rectangle of pixels, measured from the centre of the first cell."""
        row = (1 << right - left + 1) - 1
        return sum(row << self.origin + y * self.stride + left for y in range(top, bottom + 1))

    def _shift(self, slot: int, lane: int) -> int:
        return lane * self.per_lane * self.stride + slot * self.per_slot

    def _lines(self, across: int, down: int) -> list[int]:
        """The straight line, and the two elbows, from the left end to the right end of this extent."""
        if (across, down) not in self.lines:
            width, height = across * self.per_slot, abs(down) * self.per_lane
            start, end = (0, height) if down >= 0 else (height, 0)
            straight = 0
            for y in range(height + 1):
                left = round(width * max(y - 0.5, 0) / height) if height else 0
                right = round(width * min(y + 0.5, height) / height) if height else width
                straight |= (1 << right - left + 1) - 1 << abs(start - y) * self.stride + left
            found = [straight << self.origin]
            if across and down:
                found += [
                    self._block(x, x, 0, height) | self._block(0, width, y, y) for x, y in ((0, end), (width, start))
                ]
            self.lines[across, down] = found
        return self.lines[across, down]

    def _forms(self, link: Link, across: int, down: int) -> list[Form]:
        ends = self.stamps[link.tail] << self._shift(max(0, -across), max(0, -down))
        ends |= self.stamps[link.head] << self._shift(max(0, across), max(0, down))
        straight, *elbows = (line & ~ends for line in self._lines(abs(across), down if across >= 0 else -down))
        columns = across * self.grid.unit / self.grid.pitch
        length = hypot(columns, 0.75 * down)
        price = LENGTH * length * (0.5 if link.measures else 1 + length / 5) * (3 if link.lone else 1)
        if link.directed and (across < link.step or (across == 0 and down < 0)):
            price += BACKWARD
        if link.directed and link.step and columns < 0.99:
            price += STEEP
        if not link.directed and across == 0 and abs(down) == 1:
            price += CRAMPED
        if link.measures:
            price += NOT_UNDER * (across != 0) + 2 * NOT_UNDER * (down <= 0)
        elif link.directed and not link.step and down < 0:
            price += UPWARD
        if not link.directed and down == 0:
            rows = (-self.reach - 2, self.reach + 2)
            return [(price, self._block(0, abs(across) * self.per_slot, y, y)) for y in rows]
        # Slants of one column and one lane make symmetric figures.
        slant = 0 if not elbows else SLANT / 4 if abs(across) == 2 and abs(down) == 1 else SLANT
        forms = [(price + slant, straight)]
        if across == 0 and (aside := min(self.halves[link.tail], self.halves[link.head]) - 1) > 1:
            forms += [(price + OFF_CENTRE, straight << aside), (price + OFF_CENTRE, straight >> aside)]
        if link.directed and abs(columns) > 0.7:
            forms += [(price + ELBOW * (0.5 if link.measures else 1), elbow) for elbow in elbows]
        return forms

    def price(self, nodes: Iterable[int], edges: Sequence[int], limit: float) -> tuple[float, list[int]]:
        """What these lifted nodes and edges cost where they now stand, with each edge's ink. Gives up past `limit`."""
        cells, halves, drawn = self.grid.cells, self.halves, self.drawn
        ink, cards, total, inks = self.ones | self.twos, self.cards, 0.0, []
        for e in edges:
            drawn[e] = 0
        for v in nodes:
            stamp = self.stamps[v] << self._shift(*cells[v])
            cards |= stamp
            if covered := stamp & ink:
                total += DETOUR * (0.7 + 0.3 * covered.bit_count() / (halves[v] + self.reach + 1))
        for e in edges:
            if total > limit:
                break
            link = self.links[e]
            (slot, lane), (head_slot, head_lane) = cells[link.tail], cells[link.head]
            key = (head_slot - slot, head_lane - lane, halves[link.tail], halves[link.head], link[2:6])
            forms = self.forms.get(key)
            if forms is None:
                forms = self.forms[key] = self._forms(link, key[0], key[1])
            shift = self._shift(min(slot, head_slot), min(lane, head_lane))
            best, chosen, crossed = inf, 0, ink
            for price, line in forms:
                if price >= best:
                    break
                if chosen and crossed is ink:
                    # Elbows from one card share their trunk.
                    for sibling in self.siblings[e]:
                        crossed ^= crossed & drawn[sibling]
                line <<= shift
                if shared := line & crossed:
                    price += SHARED_PIXEL * shared.bit_count() ** 0.85
                if hit := line & cards:
                    price += (DETOUR + CARD_PIXEL * hit.bit_count()) * (1 if link.directed else 0.5)
                if price < best:
                    best, chosen = price, line
            total += best
            ink |= chosen
            inks.append(chosen)
            drawn[e] = chosen
        return total, inks

    def lift(self, nodes: Iterable[int], edges: Iterable[int]) -> None:
        for v in nodes:
            self.cards &= ~(self.stamps[v] << self._shift(*self.grid.cells[v]))
        for e in edges:
            self.ones ^= self.drawn[e]
            self.twos ^= self.ones & self.drawn[e]

    def drop(self, nodes: Iterable[int], edges: Iterable[int], inks: Iterable[int]) -> None:
        for v in nodes:
            self.cards |= self.stamps[v] << self._shift(*self.grid.cells[v])
        for e, ink in zip(edges, inks, strict=True):
            self.drawn[e] = ink
            self.twos ^= self.ones & ink
            self.ones ^= ink
