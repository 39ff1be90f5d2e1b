"""Route each edge between its cards: straight if it can be, else as an elbow, a bow or a detour."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from math import floor, inf

from cmreport.render.figures.geometry import Box, Piece, flattened, rounded, towards
from cmreport.render.figures.graph.bypass import Bypasses
from cmreport.render.figures.graph.field import Field
from cmreport.render.figures.graph.levels import Link
from cmreport.render.figures.graph.shapes import ELBOW_RADIUS, Shape, detours, families

# Past this many edges no routing makes a graph readable, so they run straight, behind the cards.
MOST_ROUTED = 700
ARROW_LENGTH = 5.6
TIP_GAP = 1.2
TIP_ROOM = 7.0
# Prices, in crossings.
TOUCH = 0.25
SHARED_POINT = 0.1
CROWDED_TIP = 14.0
GLANCING_TIP = 1.2
CROSSED_TIP = 1.5
TIP_TURNED_BACK = 4.0
DEAR = 9.0
LEFTWARD = 30.0
# A shape is only weighed if it could save this much. An arrow that swings wide seldom gets by without meeting anything.
_WORTH_A_LOOK, _WORTH_A_SWING = 0.25, 2.5


@dataclass
class Route:
    """The line stops short of each of its `tips`: the point of an arrowhead, and its direction as a unit vector.

    `price` is what its bends, crossings and crowding cost when it was chosen.
    """

    pieces: list[Piece]
    tips: list[tuple[complex, complex]]
    price: float = 0.0

    def moved(self, by: complex) -> Route:
        pieces = [tuple(point + by for point in piece) for piece in self.pieces]
        return Route(pieces, [(tip + by, way) for tip, way in self.tips], self.price)


@dataclass(slots=True)
class _Way:
    """A route while it is weighed: its corners from rim to rim, their radius, and the `path` that stands for it.

    Like arrows that leave a card at one point, level or upright, share a `trunk` and fork from it.
    """

    link: Link
    corners: list[complex]
    radius: float
    path: list[complex]
    trunk: tuple[complex, str] | None
    price: float = inf
    ink: int = 0

    def ends(self) -> tuple[tuple[int, complex, bool], ...]:
        """Each end's card, its point, and whether it has an arrowhead."""
        link = self.link
        return (link.tail, self.corners[0], not link.directed), (link.head, self.corners[-1], True)

    def route(self) -> Route:
        points, tips = self.corners[:], []
        for at, before in ((-1, -2), (0, 1))[: 1 if self.link.directed else 2]:
            tip, leg = points[at], points[at] - points[before]
            tips.append((tip, leg / abs(leg)))
            points[at] = towards(tip, points[before], ARROW_LENGTH - 0.6)
        return Route(rounded(points, self.radius), tips, self.price)


def route_edges(boxes: Sequence[Box], links: Sequence[Link], left: float, right: float) -> list[Route]:
    """Short edges choose first, since long ones have more ways round. No route leaves the strip from left to right."""
    if len(links) > MOST_ROUTED:
        return [_sure(link, boxes, (boxes[link.tail].centre, boxes[link.head].centre)).route() for link in links]
    router = _Router(boxes, Field(boxes, left, right), patience=3 if len(links) <= 150 else 1)

    def urgency(e: int) -> tuple[bool, float]:
        link = links[e]
        span = boxes[link.head].centre - boxes[link.tail].centre
        return not link.directed, abs(span) * (1 if span.real and span.imag else 0.4)

    order = sorted(range(len(links)), key=urgency)
    ways = {e: router.choose(links[e]) for e in order}
    if router.patience > 1:
        for e in order:
            if router.lift(ways[e]):
                ways[e] = router.choose(links[e])
    return [ways[e].route() for e in range(len(links))]


class _Router:
    """`patience` is how many members of a family of shapes to compare, among those that pass the cards."""

    def __init__(self, boxes: Sequence[Box], field: Field, patience: int) -> None:
        self.boxes, self.field, self.patience = boxes, field, patience
        self.bypasses = Bypasses(boxes, field)
        self.ends: list[list[tuple[complex, bool]]] = [[] for _ in boxes]
        # The field's blocks of all ways, of their arrowheads, and of the ways on each trunk.
        self.ink = self.heads = 0
        self.trunks: dict[tuple[complex, str] | None, int] = {}

    def choose(self, link: Link) -> _Way:
        tail, head = self.boxes[link.tail], self.boxes[link.head]
        price, chosen = inf, None
        for family in families(link, tail, head):
            price, chosen = self._cheapest(link, family, price, chosen)
            if price < 0.5 or (self.patience == 1 and price < LEFTWARD):
                break
        if chosen is None or price > (DEAR if self.patience > 1 else inf):
            corners = self.bypasses.find(link.tail, link.head)
            price, chosen = self._cheapest(link, detours(corners, head), price, chosen)
            chosen = chosen or _sure(link, self.boxes, corners)
        chosen.price = price
        heads = [(tip - way * TIP_ROOM, tip) for tip, way in chosen.route().tips]
        chosen.ink = self.field.draw([*pairwise(chosen.path), *heads])
        # The arrowheads have the highest bits.
        self.heads |= chosen.ink & ~(chosen.ink >> len(heads))
        self._enter(chosen)
        return chosen

    def lift(self, way: _Way) -> bool:
        """Take a way out again if later ones have made it much dearer."""
        self.ink ^= way.ink
        for v, point, is_tip in way.ends():
            self.ends[v].remove((point, is_tip))
        if way.trunk:
            self.trunks[way.trunk] ^= way.ink
        if self._crowding(way) + self._crossing(way, inf) > way.price + 1.2:
            return True
        self._enter(way)
        return False

    def _enter(self, way: _Way) -> None:
        self.ink |= way.ink
        for v, point, is_tip in way.ends():
            self.ends[v].append((point, is_tip))
        if way.trunk:
            self.trunks[way.trunk] = self.trunks.get(way.trunk, 0) | way.ink

    def _cheapest(
        self, link: Link, shapes: Iterable[Shape], best: float, chosen: _Way | None
    ) -> tuple[float, _Way | None]:
        effort, blocked = 0.0, 0.15 if self.patience > 1 else 0.34
        field, others = self.field, self.field.cards ^ (1 << link.tail | 1 << link.head)
        for price, corners, radius in shapes:
            # A shape with tight corners is weighed as if they were sharp.
            tight = radius <= ELBOW_RADIUS or len(corners) == 2
            worth = _WORTH_A_SWING if link.directed and not tight else _WORTH_A_LOOK
            if price + worth >= best or effort >= self.patience:
                break
            if tight and field.meets(corners, others):
                effort += blocked
                continue
            way = _between(link, self.boxes, corners, radius)
            if way is None or (price := price + (crowding := self._crowding(way))) >= best:
                continue
            if not tight:
                way.path = flattened(rounded(way.corners, radius))
                if field.meets(way.path, others):
                    effort += blocked
                    continue
            effort += 0.25 if crowding > 1 else 1
            if (price := price + self._crossing(way, best - price)) >= best:
                continue
            # As it is drawn, a bend may yet cut a card, even one of its own.
            if len(corners) == 2 or not field.meets(flattened(way.route().pieces), others | field.bodies):
                best, chosen = price, way
        return best, chosen

    def _crossing(self, way: _Way, limit: float) -> float:
        """The price of touching other edges, or so much of it as reaches the limit. Its own trunk is free."""
        mates = self.trunks.get(way.trunk, 0)
        # A bit for each point of the way's length: on another edge, on two, on an arrowhead, and on its trunk.
        once = twice = on_head = on_trunk = 0
        along = price = 0.0
        for start, end in pairwise(way.path):
            length = abs(end - start)
            if met := self.field.met(start, end, self.ink):
                for enter, leave, block in met:
                    stretch = (1 << floor(along + leave * length)) - (1 << floor(along + enter * length))
                    if mates >> block & 1:
                        on_trunk |= stretch
                    elif self.heads >> block & 1:
                        on_head |= stretch
                    else:
                        twice |= once & stretch
                        once |= stretch
                shared = once & ~on_trunk
                # Edges that set out side by side pay only for the length that they share.
                price = TOUCH * (shared & ~(once << 1 | 1)).bit_count() + CROSSED_TIP * bool(on_head & ~on_trunk)
                price += SHARED_POINT * (shared.bit_count() + 0.5 * (twice & shared).bit_count())
                if price >= limit:
                    return price
            along += length
        tips = 1 << floor(along - TIP_ROOM / 2) | (not way.link.directed) << floor(TIP_ROOM / 2)
        return price + CROSSED_TIP * (once & tips).bit_count()

    def _crowding(self, way: _Way) -> float:
        link, corners = way.link, way.corners
        start, tip, head = corners[0], corners[-1], self.boxes[link.head]
        heading = (leg := tip - corners[-2]) / abs(leg)
        price = 0.0
        if abs(heading.imag if head.left < tip.real < head.right else heading.real) < 0.35:
            price += GLANCING_TIP
        if link.directed and heading.real < -1e-6:
            price += LEFTWARD * (tip.real < start.real) - TIP_TURNED_BACK * heading.real
        for v, point, is_tip in way.ends():
            for other, other_is_tip in self.ends[v]:
                distance = abs(point - other)
                if distance < TIP_ROOM and not (distance < 0.01 and point == start and self.trunks.get(way.trunk)):
                    weight = CROWDED_TIP * (is_tip + other_is_tip) / 2 or 1.0
                    price += weight * (0.1 + 2.5 * (1 - distance / TIP_ROOM) ** 2)
        return price


@lru_cache(maxsize=512)
def _rim(box: Box, gap: float) -> tuple[Box, Box]:
    """Where routes to a card end, and where they may not turn."""
    return (rim := box.grown(gap)), rim.grown(4)


def _between(link: Link, boxes: Sequence[Box], corners: Sequence[complex], radius: float) -> _Way | None:
    """The part of a path that lies between its two cards; None if that leaves no room for an arrowhead."""
    tail, tail_zone = _rim(boxes[link.tail], 0 if link.directed else TIP_GAP)
    head, head_zone = _rim(boxes[link.head], TIP_GAP)
    start, *inner, end = corners
    if inner and (tail_zone.holds(inner[0]) or head_zone.holds(inner[-1])):
        return None
    points = [tail.exit(start, corners[1]), *inner, head.exit(end, corners[-2])]
    first, last = points[1] - points[0], points[-1] - points[-2]
    if abs(last) < ARROW_LENGTH + 0.5 or (not link.directed and abs(first) < ARROW_LENGTH + 0.5):
        return None
    trunk = (points[0], link.style) if link.directed and abs(first.real * first.imag) < 1e-6 else None
    return _Way(link, points, radius, points, trunk)


def _sure(link: Link, boxes: Sequence[Box], corners: Sequence[complex]) -> _Way:
    way = _between(link, boxes, corners, 2.0)
    assert way, "Cards stand, and detours turn, far enough apart to leave room for arrowheads"
    return way
