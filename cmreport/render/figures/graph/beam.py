"""Add cards to a placement one at a time, keeping the cheapest few placements at each step: a beam search."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from heapq import heappush, heappushpop
from math import inf
from operator import or_
from typing import NamedTuple

from cmreport.render.figures.graph.grid import Grid
from cmreport.render.figures.graph.levels import Levels
from cmreport.render.figures.graph.offers import Contact, Offer, Offers
from cmreport.render.figures.graph.room import Room
from cmreport.render.figures.graph.sketch import LANE, Sketch

# Prices, in crossings. Ink that two edges share stands for a crossing, and ink on a card for a detour.
SHARED_PIXEL = 0.9
DETOUR = 3.5
CARD_PIXEL = 0.4
OWN_LANE = 0.8
SWAPPED = 3.0
# A placement this much dearer than the best at its step is dropped, and each tries at most so many free spots.
SLACK = 6.0
TRIES = 12
UNPLACED = -1


class Placement(NamedTuple):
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
        self.sketch = Sketch(grid, self.links, tall)
        self.room = Room(levels, grid)
        self.offers = Offers(levels, grid, self.sketch.prices, self.room.windows)
        self.empty = Placement(0.0, [UNPLACED] * len(grid.cells), [0] * len(self.links), 0, 0, self.room.start, 0)
        self.touching: list[list[Contact]] = [[] for _ in grid.cells]
        leaving: dict[tuple[int, str], list[int]] = {}
        for e, link in enumerate(self.links):
            self.touching[link.tail].append((e, link.head))
            self.touching[link.head].append((e, link.tail))
            leaving.setdefault((link.tail, link.style), []).append(e)
        self.siblings = [leaving[link.tail, link.style][:12] for link in self.links]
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

    def follow(self, placement: Placement, nodes: Sequence[int], spots: Sequence[int]) -> Placement:
        """Add the nodes at spots that are known to be free."""
        for v in nodes:
            contacts = self._contacts(v, placement)
            offers = [self.offers.single(v, contacts, spots, spots[v])]
            (placement,) = self._extend([placement], v, contacts, [offers], 1, inf)
        return placement

    def search(
        self, start: Placement, nodes: Sequence[int], width: int, limit: float = inf, guided: bool = False
    ) -> tuple[Placement | None, int]:
        """The cheapest way found, under `limit`, to add the nodes in this order; and how many of them found room."""
        beam = [start]
        for k, v in enumerate(nodes):
            contacts = self._contacts(v, beam[0])
            offers = self.offers.for_node(v, contacts, [placement.spots for placement in beam], guided)
            if not (beam := self._extend(beam, v, contacts, offers, width, limit)):
                return None, k
        return beam[0], len(nodes)

    def appraise(self, spots: Sequence[int]) -> float:
        """A truer price than the search's: with empty lanes closed up, and short edges drawn first among all cards."""
        lanes = {lane: k for k, lane in enumerate(sorted({spot // LANE for spot in spots}))}
        closed = [lanes[spot // LANE] * LANE + spot % LANE for spot in spots]
        drawn = self.empty._replace(spots=closed, inks=self.empty.inks[:], cards=self._cards(closed))
        price = OWN_LANE * len(lanes) + sum(self.offers.single(v, (), closed, spot)[0] for v, spot in enumerate(closed))
        price += sum(_swapped([closed[u] for u in four]) for fours in self.rivals for four in fours) / 4
        extents = [closed[link.head] - closed[link.tail] for link in self.links]
        for least, e in sorted((self.sketch.prices[e][extent], e) for e, extent in enumerate(extents)):
            tail, head = self.links[e][:2]
            price, (drawn.inks[e],) = self._draw(drawn, tail, closed[tail], [(e, head)], price + least, inf)
            drawn = drawn._replace(ink=drawn.ink | drawn.inks[e])
        return price

    def _cards(self, spots: Sequence[int]) -> int:
        stamps, shifts = self.sketch.stamps, self.sketch.shifts
        return reduce(or_, (stamps[v] << shifts[spot] for v, spot in enumerate(spots) if spot != UNPLACED), 0)

    def _contacts(self, v: int, placement: Placement) -> list[Contact]:
        return [(e, u) for e, u in self.touching[v] if placement.spots[u] != UNPLACED]

    def _extend(
        self,
        beam: Sequence[Placement],
        v: int,
        contacts: Sequence[Contact],
        offers: Iterable[Sequence[Offer]],
        width: int,
        limit: float,
    ) -> list[Placement]:
        """The cheapest ways, under `limit`, to add a node to any of these placements of the same other nodes."""
        shifts, stamp, size = self.sketch.shifts, self.sketch.stamps[v], self.sketch.sizes[v]
        rivals = [four for four in self.rivals[v] if all(u == v or beam[0].spots[u] != UNPLACED for u in four)]
        first, row = self.room.place(v, 0), self.grid.slots - LANE
        kept: list[tuple[float, int, int, list[int]]] = []
        for index, (placement, options) in enumerate(zip(beam, offers, strict=True)):
            so_far, spots, _, ink, _, room, lanes = placement
            tries = TRIES
            for price, spot in options:
                price += so_far
                if price >= limit or not tries:
                    break
                if not room >> first + spot + spot // LANE * row & 1:
                    continue
                tries -= 1
                if not lanes >> spot // LANE & 1:
                    price += OWN_LANE
                if covered := stamp << shifts[spot] & ink:
                    price += DETOUR * (1.1 + 0.3 * covered.bit_count() / size)
                if price >= limit:
                    continue
                price, lines = self._draw(placement, v, spot, contacts, price, limit)
                for four in rivals if price < limit else ():
                    price += _swapped([spot if u == v else spots[u] for u in four])
                if price < limit and self.room.suffices(room & self.room.left_by(v, spot)):
                    (heappush if len(kept) < width else heappushpop)(kept, (-price, -index, spot, lines))
                    limit = min(-kept[0][0] if len(kept) == width else limit, limit, price + SLACK)
        return [
            self._added(beam[-index], v, spot, -price, contacts, lines)
            for price, index, spot, lines in sorted(kept, reverse=True)
            if -price <= limit
        ]

    def _draw(
        self, placement: Placement, v: int, spot: int, contacts: Sequence[Contact], price: float, limit: float
    ) -> tuple[float, list[int]]:
        """The price once the node's edges have taken their cheapest forms, and their ink. Gives up past `limit`."""
        _, spots, inks, ink, cards, _, _ = placement
        lines: list[int] = []
        links, all_forms, shifts = self.links, self.sketch.forms, self.sketch.shifts
        for e, u in contacts:
            link = links[e]
            tail, head = (spot, spots[u]) if link.tail == v else (spots[u], spot)
            back, forms = all_forms[e][head - tail]
            shift, best, chosen = shifts[tail] - back, limit - price, None
            for extra, line in forms:
                if (cost := extra) >= best:
                    break
                line <<= shift
                if hit := line & cards:
                    # An arc for a hidden cause is bent anyway.
                    weight = 1 if link.directed else 0.5
                    if (cost := cost + weight * DETOUR) >= best:
                        continue
                    cost += weight * CARD_PIXEL * hit.bit_count()
                if cost < best and (shared := line & ink):
                    # Elbows from one card share their trunk.
                    for sibling in self.siblings[e] if extra else ():
                        shared ^= shared & inks[sibling]
                    cost += SHARED_PIXEL * shared.bit_count() ** 0.85
                if cost < best:
                    best, chosen = cost, line
            if chosen is None:
                return inf, lines
            price += best
            ink |= chosen
            lines.append(chosen)
        return price, lines

    def _added(
        self, to: Placement, v: int, spot: int, price: float, contacts: Sequence[Contact], lines: Sequence[int]
    ) -> Placement:
        spots, inks, ink = to.spots[:], to.inks[:], to.ink
        spots[v] = spot
        for (e, _), line in zip(contacts, lines, strict=True):
            inks[e] = line
            ink |= line
        cards = to.cards | self.sketch.stamps[v] << self.sketch.shifts[spot]
        room = to.room & self.room.left_by(v, spot)
        return Placement(price, spots, inks, ink, cards, room, to.lanes | 1 << spot // LANE)
