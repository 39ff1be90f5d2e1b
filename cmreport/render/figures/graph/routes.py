"""Route each edge between its cards: straight if it can be, else as an elbow, a bow or a detour."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf

from cmreport.render.figures.geometry import Box, Piece, rounded, sample, towards
from cmreport.render.figures.graph.field import PIXEL, Field, pixels
from cmreport.render.figures.graph.levels import Link

ARROW_LENGTH = 5.6
TIP_GAP = 1.2
# Prices, in crossings.
SHARED_PIXEL = 0.25
CROWDED_TIP = 6.0
LEFTWARD = 8.0
TIP_ROOM = 7.5

# A price, the corners of a path from inside one card to inside another, and the radius that rounds them.
Plan = tuple[float, Sequence[complex], float]


@dataclass(frozen=True)
class Route:
    """The line stops short of each of its `tips`: the point of an arrowhead, and its direction as a unit vector."""

    pieces: list[Piece]
    tips: list[tuple[complex, complex]]

    def points(self, spacing: float) -> list[complex]:
        return sample([*self.pieces, *((tip - way * ARROW_LENGTH, tip) for tip, way in self.tips)], spacing)

    def moved(self, by: complex) -> Route:
        pieces = [tuple(point + by for point in piece) for piece in self.pieces]
        return Route(pieces, [(tip + by, way) for tip, way in self.tips])


def route_edges(boxes: Sequence[Box], links: Sequence[Link], left: float, right: float) -> list[Route]:
    """Short edges choose first, since long ones have more ways round. No route leaves the strip from left to right."""
    router = _Router(boxes, Field(boxes, left, right), thorough=len(links) <= 150)

    def urgency(e: int) -> tuple[bool, float]:
        link = links[e]
        span = boxes[link.head].centre - boxes[link.tail].centre
        return not link.directed, abs(span) * (1 if span.real and span.imag else 0.4)

    order = sorted(range(len(links)), key=urgency)
    routes = {e: router.route(links[e]) for e in order}
    if router.thorough:
        for e in order:
            if router.lift(links[e], routes[e]):
                routes[e] = router.route(links[e])
    return [routes[e] for e in range(len(links))]


class _Router:
    def __init__(self, boxes: Sequence[Box], field: Field, thorough: bool) -> None:
        self.boxes, self.field, self.thorough = boxes, field, thorough
        self.ends: list[list[tuple[complex, bool]]] = [[] for _ in boxes]

    def route(self, link: Link) -> Route:
        price, chosen = self._cheapest(link, self._plans(link), inf)
        if chosen is None or (self.thorough and price > 6):
            corners = self.field.detour(link.tail, link.head)
            detour = self._cheapest(link, self._detours(link, corners), price)[1]
            chosen = detour or chosen or self._build(link, corners, 2.0)
        assert chosen, "A detour turns far enough from its cards to leave room for arrowheads"
        self.field.draw(chosen.points(PIXEL))
        for v, end in self._ends(link, chosen):
            self.ends[v].append(end)
        return chosen

    def _cheapest(self, link: Link, plans: Iterable[Plan], best: float) -> tuple[float, Route | None]:
        chosen = None
        for price, corners, radius in plans:
            if price >= best or (chosen and not self.thorough and best < CROWDED_TIP * 8):
                break
            if route := self._build(link, corners, radius):
                price += self._crowding(link, route)
                if price < best and (path := self.field.free(route.points(PIXEL), link.tail, link.head)):
                    price += SHARED_PIXEL * self.field.shared(path)
                    if price < best:
                        best, chosen = price, route
        return best, chosen

    def lift(self, link: Link, route: Route) -> bool:
        """Take a route out again if later ones came close to it."""
        if self.field.shared(pixels(route.points(PIXEL)), beyond=1) < 6:
            return False
        self.field.erase(route.points(PIXEL))
        for v, end in self._ends(link, route):
            self.ends[v].remove(end)
        return True

    @staticmethod
    def _ends(link: Link, route: Route) -> list[tuple[int, tuple[complex, bool]]]:
        start = route.pieces[0][0] if link.directed else route.tips[1][0]
        return [(link.tail, (start, not link.directed)), (link.head, (route.tips[0][0], True))]

    def _crowding(self, link: Link, route: Route) -> float:
        ends = self._ends(link, route)
        price = 0.0
        for v, (point, is_tip) in ends:
            for other, other_is_tip in self.ends[v]:
                if (distance := abs(point - other)) < TIP_ROOM:
                    price += (CROWDED_TIP if is_tip or other_is_tip else 1) * (1.3 - distance / TIP_ROOM)
        if link.directed and ends[1][1][0].real < ends[0][1][0].real - 0.01:
            price += LEFTWARD
        return price

    def _build(self, link: Link, corners: Sequence[complex], radius: float) -> Route | None:
        tail = self.boxes[link.tail].grown(0 if link.directed else TIP_GAP)
        head = self.boxes[link.head].grown(TIP_GAP)
        start, inner, end = corners[0], corners[1:-1], corners[-1]
        if inner and (tail.grown(4).holds(inner[0]) or head.grown(4).holds(inner[-1])):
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

    def _plans(self, link: Link) -> Iterator[Plan]:
        """The simple shapes, cheapest first."""
        tail, head = self.boxes[link.tail], self.boxes[link.head]
        start, end = tail.centre, head.centre
        span = end - start
        if link.directed:
            yield 0.0, (start, end), 0.0
        plans = self._bows(start, end, 1.3 if link.directed else 0.0)
        if link.directed:
            plans += self._straights(tail, head)
            if abs(span.real) > 20 and abs(span.imag) > 20:
                plans += self._elbows(tail, head, 0.5 if link.measures else 0.9)
        plans.sort(key=lambda plan: plan[0])
        yield from plans if self.thorough else plans[::4]

    @staticmethod
    def _straights(tail: Box, head: Box) -> list[Plan]:
        """Lines that aim off the centres, to pass a card or to keep arrowheads apart."""
        span = head.centre - tail.centre
        side = span / abs(span) * 1j

        def aside(box: Box, share: float) -> complex:
            return box.centre + share * complex(side.real * (box.width / 2 - 4), side.imag * (box.height / 2 - 3))

        shares = [(a, b) for a in (0, -0.5, 0.5, -1, 1) for b in (0, -0.5, 0.5, -1, 1) if (a or b) and a * b > -0.3]
        tilt = 0.0 if span.real and span.imag else 0.7
        return [
            (0.15 + 0.2 * (abs(a) + abs(b)) + tilt * (a != b), (aside(tail, a), aside(head, b)), 0.0) for a, b in shares
        ]

    @staticmethod
    def _elbows(tail: Box, head: Box, price: float) -> list[Plan]:
        """Down then across, or across then down."""
        plans: list[Plan] = []
        for upright, level in ((tail, head), (head, tail)):
            for a in (0, -0.5, 0.5, -1, 1):
                for b in (0, -1, 1):
                    x = upright.centre.real + a * (upright.width / 2 - 6)
                    y = level.centre.imag + b * min(level.height / 2 - 3, 8)
                    corners = [complex(x, upright.centre.imag), complex(x, y), complex(level.centre.real, y)]
                    extra = 0.2 * abs(a) + 0.2 * abs(b) + 0.01 * (upright is head)
                    plans.append((price + extra, corners if upright is tail else corners[::-1], 26.0))
        return plans

    @staticmethod
    def _bows(start: complex, end: complex, price: float) -> list[Plan]:
        span = end - start
        side = span / abs(span) * (-1j if span.real >= 0 else 1j)
        plans: list[Plan] = []
        for rank, rise in enumerate((0.0, 14.0, 28.0, 44.0, 62.0)):
            for sign in (1, -1):
                lift = side * sign * (rise + 14 + abs(span) * 0.1)
                cost = price + 0.25 * (rank if price else abs(rank - 1)) + 0.05 * (sign < 0)
                plans.append((cost, (start, start + span / 2 + lift, end), inf))
                if abs(span) > 90 and rank < 4:
                    plans += [(cost + 0.3, (start, start + span * at + lift, end), inf) for at in (0.25, 0.75)]
                    plans.append((cost + 0.4, (start, start + span * 0.22 + lift, end - span * 0.22 + lift, end), inf))
        return plans

    def _detours(self, link: Link, corners: Sequence[complex]) -> Iterator[Plan]:
        """The shortest way round the cards, as round as it can be, and with its ends moved apart from others."""
        head = self.boxes[link.head]
        shifts = [0, head.width / 4, -head.width / 4, head.height / 3 * 1j, -head.height / 3 * 1j]
        for rank, radius in enumerate((60.0, 24.0, 10.0, 4.0)):
            for shift in shifts if self.thorough else shifts[:1]:
                yield 2.0 + 0.2 * rank, [*corners[:-1], corners[-1] + shift], radius
