"""Add cards to a placement one at a time, keeping the cheapest few placements at each step: a beam search."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from heapq import heappush, heappushpop
from math import inf
from operator import or_

from cmreport.render.figures.graph.grid import Grid
from cmreport.render.figures.graph.levels import Levels
from cmreport.render.figures.graph.offers import Contact, Offers
from cmreport.render.figures.graph.room import Room
from cmreport.render.figures.graph.sketch import LANE, Forms, Sketch

# Prices, in crossings. Ink that two edges share stands for a crossing, and ink on a card for a detour.
SHARED_PIXEL = 0.9
DETOUR = 3.5
CARD_PIXEL = 0.4
OWN_LANE = 0.8
SWAPPED = 3.0
# A placement this much dearer than the best at its step is dropped, and each tries only a few spots, more in a
# larger graph.
SLACK = 3.0
FEWEST_TRIES, MOST_TRIES = 8, 16
UNPLACED = -1
# More than any error of rounding in a price.
_HAIR = 1e-6

# An edge as one end sees it: the other end, whether that is the head, its forms, their price for meeting a card and
# for each pixel of it, and the edges that may share its trunk.
Stroke = tuple[int, bool, Forms, float, float, list[int]]


@dataclass(slots=True)
class Placement:
    """Each node's spot and each edge's ink; then, as bitmaps, all ink, all cards, the room left and used lanes."""

    price: float
    spots: list[int]
    inks: list[int]
    ink: int
    cards: int
    room: int
    lanes: int


def _swapped(spots: Sequence[int]) -> float:
    """For two nodes, and then their counterparts."""
    a, b, c, d = spots
    return SWAPPED * ((a % LANE - b % LANE) * (c % LANE - d % LANE) < 0)


class Beam:
    def __init__(self, levels: Levels, grid: Grid, tall: bool) -> None:
        self.grid, self.links = grid, levels.links
        self.tries = min(max(FEWEST_TRIES, len(grid.cells) // 2), MOST_TRIES)
        self.sketch = Sketch(grid, self.links, tall)
        self.room = Room(levels, grid)
        self.offers = Offers(levels, grid, self.sketch.prices)
        self.empty = Placement(0.0, [UNPLACED] * len(grid.cells), [0] * len(self.links), 0, 0, self.room.start, 0)
        self.touching: list[list[Contact]] = [[] for _ in grid.cells]
        leaving: dict[tuple[int, str], list[int]] = {}
        for e, link in enumerate(self.links):
            self.touching[link.tail].append((e, link.head))
            self.touching[link.head].append((e, link.tail))
            leaving.setdefault((link.tail, link.style), []).append(e)
        self.strokes: dict[Contact, Stroke] = {}
        for e, (link, forms) in enumerate(zip(self.links, self.sketch.forms, strict=True)):
            # An arc for a hidden cause is bent anyway.
            weight, siblings = 1 if link.directed else 0.5, leaving[link.tail, link.style][:12]
            for u in link[:2]:
                self.strokes[e, u] = u, u == link.head, forms, weight * DETOUR, weight * CARD_PIXEL, siblings
        self.weights = [sum(1 + self.links[e].step for e, _ in contacts) for contacts in self.touching]
        self.rivals: list[list[tuple[int, ...]]] = [[] for _ in grid.cells]
        for four in levels.rivals:
            for v in four:
                self.rivals[v].append(four)

    def lift(self, placement: Placement, nodes: Sequence[int]) -> Placement:
        """Without these nodes and their edges, and with what remains counted as free."""
        spots, inks = placement.spots[:], placement.inks[:]
        for v in nodes:
            spots[v] = UNPLACED
            for e, _ in self.touching[v]:
                inks[e] = 0
        room, lanes = self.room.start, 0
        for v, spot in enumerate(spots):
            if spot != UNPLACED:
                room &= self.room.left_by(v, spot)
                lanes |= 1 << spot // LANE
        return Placement(0.0, spots, inks, reduce(or_, inks, 0), self._cards(spots), room, lanes)

    def follow(self, nodes: Sequence[int], spots: Sequence[int]) -> Placement:
        """The nodes at spots that are known to be free."""
        placement = self.empty
        for v in nodes:
            (placement,) = self._extend([placement], v, [spots[v]], False, 1, SLACK)
        return placement

    def search(
        self, start: Placement, nodes: Sequence[int], width: int, guided: bool = False
    ) -> tuple[Placement | None, int]:
        """The cheapest way found to add the nodes in this order; and how many of them found room."""
        beam = [start]
        for k, v in enumerate(nodes):
            choices = self.room.spots(reduce(or_, [placement.room for placement in beam]), v)
            # After the last node only the cheapest placement matters.
            slack = SLACK if k + 1 < len(nodes) else _HAIR
            if not (beam := self._extend(beam, v, choices, guided, width, slack)):
                return None, k
        return beam[0], len(nodes)

    def appraise(self, spots: Sequence[int]) -> float:
        """A truer price than the search's: with empty lanes closed up, and short edges drawn first among all cards."""
        lanes = {lane: k for k, lane in enumerate(sorted({spot // LANE for spot in spots}))}
        closed = [lanes[spot // LANE] * LANE + spot % LANE for spot in spots]
        drawn = Placement(0.0, closed, self.empty.inks[:], 0, self._cards(closed), 0, 0)
        price = OWN_LANE * len(lanes) + sum(self.offers.own(v, [spot], False)[0] for v, spot in enumerate(closed))
        price += sum(_swapped([closed[u] for u in four]) for fours in self.rivals for four in fours) / 4
        extents = [closed[link.head] - closed[link.tail] for link in self.links]
        for least, e in sorted((self.sketch.prices[e][extent], e) for e, extent in enumerate(extents)):
            tail, head = self.links[e][:2]
            price, (drawn.inks[e],) = self._draw(drawn, closed[tail], [self.strokes[e, head]], price + least, inf)
            drawn.ink |= drawn.inks[e]
        return price

    def _cards(self, spots: Sequence[int]) -> int:
        stamps, shifts = self.sketch.stamps, self.sketch.shifts
        return reduce(or_, (stamps[v] << shifts[spot] for v, spot in enumerate(spots) if spot != UNPLACED), 0)

    def _extend(
        self,
        beam: Sequence[Placement],
        v: int,
        choices: Sequence[int],
        guided: bool,
        width: int,
        slack: float,
    ) -> list[Placement]:
        """The cheapest ways to add a node to any of these placements of the same other nodes."""
        contacts = [(e, u) for e, u in self.touching[v] if beam[0].spots[u] != UNPLACED]
        offers = self.offers.for_node(v, contacts, choices, guided)
        shifts, stamp, size = self.sketch.shifts, self.sketch.stamps[v], self.sketch.sizes[v]
        rivals = [four for four in self.rivals[v] if all(u == v or beam[0].spots[u] != UNPLACED for u in four)]
        places, strokes = self.room.places[v], [self.strokes[contact] for contact in contacts]
        kept: list[tuple[float, int, int, list[int], int]] = []
        limit = inf
        for index, placement in enumerate(beam):
            so_far, spots, ink, lanes = placement.price, placement.spots, placement.ink, placement.lanes
            room = placement.room
            if so_far >= limit:
                break
            tries, free = self.tries, self.room.plane(room, v)
            for price, spot in offers(spots):
                price += so_far
                if price >= limit or not tries:
                    break
                bit, lane = places[spot]
                if not free >> bit & 1:
                    continue
                tries -= 1
                if not lanes >> lane & 1:
                    price += OWN_LANE
                if covered := stamp << shifts[spot] & ink:
                    if price + DETOUR >= limit:
                        continue
                    price += DETOUR * (1.1 + 0.3 * covered.bit_count() / size)
                if price >= limit:
                    continue
                price, lines = self._draw(placement, spot, strokes, price, limit)
                if price >= limit:
                    continue
                for four in rivals:
                    price += _swapped([spot if u == v else spots[u] for u in four])
                if price < limit and self.room.suffices(left := room & self.room.left_by(v, spot)):
                    (heappush if len(kept) < width else heappushpop)(kept, (-price, -index, spot, lines, left))
                    if len(kept) == width and -kept[0][0] < limit:
                        limit = -kept[0][0]
                    if price + slack < limit:
                        limit = price + slack
        return [
            self._added(beam[-index], v, spot, -price, contacts, lines, left)
            for price, index, spot, lines, left in sorted(kept, reverse=True)
            if -price <= limit
        ]

    def _draw(
        self, placement: Placement, spot: int, strokes: Sequence[Stroke], price: float, limit: float
    ) -> tuple[float, list[int]]:
        """The price once the node's edges have taken their cheapest forms, and their ink. Gives up past `limit`."""
        spots, ink, cards = placement.spots, placement.ink, placement.cards
        lines: list[int] = []
        shifts, chosen = self.sketch.shifts, None
        for u, outward, all_forms, detour, card_pixel, siblings in strokes:
            if chosen:
                ink |= chosen
            tail, head = (spot, spots[u]) if outward else (spots[u], spot)
            back, forms = all_forms[head - tail]
            shift, best, chosen = shifts[tail] - back, limit - price, None
            for extra, line in forms:
                if (cost := extra) >= best:
                    break
                line <<= shift
                if hit := line & cards:
                    if (cost := cost + detour) >= best:
                        continue
                    if (cost := cost + card_pixel * hit.bit_count()) >= best:
                        continue
                if shared := line & ink:
                    if extra:
                        # Elbows from one card share their trunk.
                        for sibling in siblings:
                            shared ^= shared & placement.inks[sibling]
                    if shared and cost + SHARED_PIXEL >= best:
                        continue
                    cost += SHARED_PIXEL * shared.bit_count() ** 0.85
                if cost < best:
                    best, chosen = cost, line
            if chosen is None:
                return inf, lines
            price += best
            lines.append(chosen)
        return price, lines

    def _added(
        self,
        to: Placement,
        v: int,
        spot: int,
        price: float,
        contacts: Sequence[Contact],
        lines: Sequence[int],
        room: int,
    ) -> Placement:
        spots, inks, ink = to.spots[:], to.inks[:], to.ink
        spots[v] = spot
        for (e, _), line in zip(contacts, lines, strict=True):
            inks[e] = line
            ink |= line
        cards = to.cards | self.sketch.stamps[v] << self.sketch.shifts[spot]
        return Placement(price, spots, inks, ink, cards, room, to.lanes | 1 << spot // LANE)
