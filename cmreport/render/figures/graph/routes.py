"""Route each edge between its cards: straight if it can be, else as an elbow, a bow or a detour."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from math import inf

from cmreport.render.figures.geometry import Box, Piece, rounded, sample, towards
from cmreport.render.figures.graph.field import Field, pixels, thickened, traced
from cmreport.render.figures.graph.levels import Link
from cmreport.render.figures.graph.shapes import ELBOW_RADIUS, Shape, detours, families

# Past this many edges no routing makes a graph readable, so they run straight, behind the cards.
MOST_ROUTED = 700
ARROW_LENGTH = 5.6
TIP_GAP = 1.2
TIP_ROOM = 7.0
GLANCE = 22.0
# Prices, in crossings.
SHARED_PIXEL = 0.25
CROWDED_TIP = 14.0
GLANCING_TIP = 1.2
CROSSED_TIP = 1.5
TIP_TURNED_BACK = 4.0
DEAR = 9.0
LEFTWARD = 30.0


@dataclass
class Route:
    """The line stops short of each of its `tips`: the point of an arrowhead, and its direction as a unit vector.

    `price` is what its bends, crossings and crowding cost when it was chosen.
    """

    pieces: list[Piece]
    tips: list[tuple[complex, complex]]
    price: float = 0.0

    @property
    def whole(self) -> list[Piece]:
        """The line with its arrowheads."""
        return [*self.pieces, *((tip - way * ARROW_LENGTH, tip) for tip, way in self.tips)]

    @cached_property
    def pixels(self) -> set[int]:
        return traced(self.whole)

    @cached_property
    def ink(self) -> set[int]:
        return thickened(self.pixels)

    @cached_property
    def heads(self) -> set[int]:
        return thickened(pixels(tip - way * back for tip, way in self.tips for back in (2.0, 4.5)))

    def moved(self, by: complex) -> Route:
        pieces = [tuple(point + by for point in piece) for piece in self.pieces]
        return Route(pieces, [(tip + by, way) for tip, way in self.tips], self.price)


def route_edges(boxes: Sequence[Box], links: Sequence[Link], left: float, right: float) -> list[Route]:
    """Short edges choose first, since long ones have more ways round. No route leaves the strip from left to right."""
    if len(links) > MOST_ROUTED:
        return [_sure(link, boxes, (boxes[link.tail].centre, boxes[link.head].centre)) for link in links]
    router = _Router(boxes, Field(boxes, left, right), patience=3 if len(links) <= 150 else 1)

    def urgency(e: int) -> tuple[bool, float]:
        link = links[e]
        span = boxes[link.head].centre - boxes[link.tail].centre
        return not link.directed, abs(span) * (1 if span.real and span.imag else 0.4)

    order = sorted(range(len(links)), key=urgency)
    routes = {e: router.route(links[e]) for e in order}
    if router.patience > 1:
        for e in order:
            if router.lift(links[e], routes[e]):
                routes[e] = router.route(links[e])
    return [routes[e] for e in range(len(links))]


class _Router:
    """Like arrows that leave a card at one point, level or upright, share a trunk and fork from it.

    `patience` is how many members of a family of shapes to compare, among those that pass the cards.
    """

    def __init__(self, boxes: Sequence[Box], field: Field, patience: int) -> None:
        self.boxes, self.field, self.patience = boxes, field, patience
        self.ends: list[list[tuple[complex, bool]]] = [[] for _ in boxes]
        self.heads: set[int] = set()
        self.trunks: dict[tuple[complex, str] | None, list[Route]] = {}

    def route(self, link: Link) -> Route:
        tail, head = self.boxes[link.tail], self.boxes[link.head]
        price, chosen = inf, None
        for family in families(link, tail, head):
            price, chosen = self._cheapest(link, family, price, chosen)
            if price < 0.5 or (self.patience == 1 and price < LEFTWARD):
                break
        if chosen is None or price > (DEAR if self.patience > 1 else inf):
            corners = self.field.detour(link.tail, link.head)
            price, chosen = self._cheapest(link, detours(corners, head), price, chosen)
            chosen = chosen or _sure(link, self.boxes, corners)
        chosen.price = price
        self._enter(link, chosen)
        return chosen

    def lift(self, link: Link, route: Route) -> bool:
        """Take a route out again if later ones have made it much dearer."""
        if self.field.shared(route.pixels) < len(route.pixels) + 3:
            return False
        self.field.ink.subtract(route.ink)
        self.heads -= route.heads
        for v, end in _ends(link, route):
            self.ends[v].remove(end)
        if trunk := _trunk(link, route):
            self.trunks[trunk].remove(route)
        if self._crowding(link, route) + self._crossing(link, route) > route.price + 1.2:
            return True
        self._enter(link, route)
        return False

    def _enter(self, link: Link, route: Route) -> None:
        self.field.ink.update(route.ink)
        self.heads |= route.heads
        for v, end in _ends(link, route):
            self.ends[v].append(end)
        if trunk := _trunk(link, route):
            self.trunks.setdefault(trunk, []).append(route)

    def _cheapest(
        self, link: Link, shapes: Iterable[Shape], best: float, chosen: Route | None
    ) -> tuple[float, Route | None]:
        effort, blocked = 0.0, 0.15 if self.patience > 1 else 0.34
        for price, corners, radius in shapes:
            if price >= best or effort >= self.patience:
                break
            # Most shapes that meet a card show it at a glance, and those with tight corners even before they are built.
            tight = radius <= ELBOW_RADIUS or len(corners) == 2
            if tight and self.field.blocks(_glance(corners), link.tail, link.head):
                effort += blocked
                continue
            route = _build(link, self.boxes, corners, radius)
            if route is None or (price := price + (crowding := self._crowding(link, route))) >= best:
                continue
            glance = () if tight else sample(route.pieces, GLANCE)
            if self.field.blocks(glance, link.tail, link.head) or not self.field.free(route.pixels, *link[:2]):
                effort += blocked
                continue
            effort += 0.25 if crowding > 1 else 1
            if (price := price + self._crossing(link, route)) < best and not _reenters(link, self.boxes, route):
                best, chosen = price, route
        return best, chosen

    def _crossing(self, link: Link, route: Route) -> float:
        own = route.pixels
        for other in self.trunks.get(_trunk(link, route), ()):
            own = own - other.ink
        tips = pixels(tip - way * 3.5 for tip, way in route.tips)
        crossed = self.field.shared(tips) + (not self.heads.isdisjoint(own))
        return SHARED_PIXEL * self.field.shared(own) + CROSSED_TIP * crossed

    def _crowding(self, link: Link, route: Route) -> float:
        ends = _ends(link, route)
        (_, (start, _)), (_, (tip, _)) = ends
        forks = bool(self.trunks.get(_trunk(link, route)))
        price = 0.0
        way, head = route.tips[0][1], self.boxes[link.head]
        if abs(way.imag if head.left < tip.real < head.right else way.real) < 0.35:
            price += GLANCING_TIP
        if link.directed and way.real < -1e-6:
            price += LEFTWARD * (tip.real < start.real) - TIP_TURNED_BACK * way.real
        for v, (point, is_tip) in ends:
            for other, other_is_tip in self.ends[v]:
                distance = abs(point - other)
                if distance < TIP_ROOM and not (forks and distance < 0.01 and point == start):
                    weight = CROWDED_TIP * (is_tip + other_is_tip) / 2 or 1.0
                    price += weight * (0.1 + 2.5 * (1 - distance / TIP_ROOM) ** 2)
        return price


@lru_cache(maxsize=512)
def _rim(box: Box, gap: float) -> tuple[Box, Box]:
    """Where routes to a card end, and where they may not turn."""
    return (rim := box.grown(gap)), rim.grown(4)


def _build(link: Link, boxes: Sequence[Box], corners: Sequence[complex], radius: float) -> Route | None:
    """The part of a path that lies between its two cards; None if that leaves no room for an arrowhead."""
    tail, tail_zone = _rim(boxes[link.tail], 0 if link.directed else TIP_GAP)
    head, head_zone = _rim(boxes[link.head], TIP_GAP)
    start, inner, end = corners[0], corners[1:-1], corners[-1]
    if inner and (tail_zone.holds(inner[0]) or head_zone.holds(inner[-1])):
        return None
    points = [tail.exit(start, corners[1]), *inner, head.exit(end, corners[-2])]
    tips = []
    for at, before in ((-1, -2), (0, 1))[: 1 if link.directed else 2]:
        tip, leg = points[at], points[at] - points[before]
        if abs(leg) < ARROW_LENGTH + 0.5:
            return None
        tips.append((tip, leg / abs(leg)))
        points[at] = towards(tip, points[before], ARROW_LENGTH - 0.6)
    return Route(rounded(points, radius), tips)


def _glance(corners: Sequence[complex]) -> Iterator[complex]:
    """A few points of each leg, away from its ends."""
    for start, end in pairwise(corners):
        count = int(abs(leg := end - start) / GLANCE)
        for k in range(1, count):
            yield start + leg * (k / count)


def _reenters(link: Link, boxes: Sequence[Box], route: Route) -> bool:
    """Whether a bent route cuts through one of its own two cards."""
    if len(route.pieces) == 1 and len(route.pieces[0]) == 2:
        return False
    points = sample(route.pieces, 4)
    return any(boxes[v].grown(-0.1).holds_any(points) for v in link[:2])


def _sure(link: Link, boxes: Sequence[Box], corners: Sequence[complex]) -> Route:
    route = _build(link, boxes, corners, 2.0)
    assert route, "Cards stand, and detours turn, far enough apart to leave room for arrowheads"
    return route


def _ends(link: Link, route: Route) -> list[tuple[int, tuple[complex, bool]]]:
    """Each end's card, its point, and whether it has an arrowhead."""
    start = route.pieces[0][0] if link.directed else route.tips[1][0]
    return [(link.tail, (start, not link.directed)), (link.head, (route.tips[0][0], True))]


def _trunk(link: Link, route: Route) -> tuple[complex, str] | None:
    start, second = route.pieces[0][:2]
    leg = second - start
    return (start, link.style) if link.directed and abs(leg.real * leg.imag) < 1e-6 else None
