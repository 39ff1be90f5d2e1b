"""Read a drawing's geometry back from its SVG, without the code that laid it out."""

import re
from dataclasses import dataclass
from itertools import combinations, pairwise, product
from xml.etree import ElementTree

from cmreport.render.fonts import text_width

SVG = "{http://www.w3.org/2000/svg}"


@dataclass(frozen=True)
class Rect:
    left: float
    top: float
    right: float
    bottom: float

    @property
    def x(self):
        return (self.left + self.right) / 2

    @property
    def y(self):
        return (self.top + self.bottom) / 2

    def distance(self, point):
        return abs(
            complex(
                max(self.left - point.real, 0, point.real - self.right),
                max(self.top - point.imag, 0, point.imag - self.bottom),
            )
        )

    def overlaps(self, other):
        """By more than the rounding of coordinates."""
        across = min(self.right, other.right) - max(self.left, other.left)
        return min(across, min(self.bottom, other.bottom) - max(self.top, other.top)) > 0.02

    def contains(self, other, slack=0.05):
        return (
            self.left - slack <= other.left
            and other.right <= self.right + slack
            and self.top - slack <= other.top
            and other.bottom <= self.bottom + slack
        )


def enclosing(points):
    xs, ys = [point.real for point in points], [point.imag for point in points]
    return Rect(min(xs), min(ys), max(xs), max(ys))


def rect_of(element):
    x, y, width, height = (float(element.get(name)) for name in ("x", "y", "width", "height"))
    return Rect(x, y, x + width, y + height)


def corners_of(path):
    """A path's points, with its curves cut into short lines."""
    points = []
    for command, numbers in re.findall(r"([MLC])([^MLCZ]*)", path.get("d")):
        values = [float(value) for value in numbers.split()]
        given = [complex(x, y) for x, y in zip(values[::2], values[1::2], strict=True)]
        if command == "C":
            a, (b, c, d) = points[-1], given
            shares = [k / 12 for k in range(1, 13)]
            given = [(1 - t) ** 3 * a + 3 * t * (1 - t) ** 2 * b + 3 * t**2 * (1 - t) * c + t**3 * d for t in shares]
        points += given
    return points


def touches(corners, rect, margin=0.0):
    """Whether a line through these points enters the rectangle, by Liang and Barsky's clipping."""
    for a, b in pairwise(corners):
        enter, leave = 0.0, 1.0
        for start, step, low, high in (
            (a.real, (b - a).real, rect.left, rect.right),
            (a.imag, (b - a).imag, rect.top, rect.bottom),
        ):
            if step:
                first, last = sorted(((low - margin - start) / step, (high + margin - start) / step))
                enter, leave = max(enter, first), min(leave, last)
            elif not low - margin < start < high + margin:
                leave = -1.0
        if enter < leave:
            return True
    return False


def crossings(one, other):
    """The points, to the nearest unit, at which two lines cross."""
    found = set()
    for (a, b), (c, d) in product(pairwise(one), pairwise(other)):
        if abs(turn := ((b - a).conjugate() * (d - c)).imag) > 0.02 * abs(b - a) * abs(d - c):
            s, t = (((c - a).conjugate() * way).imag / turn for way in (d - c, b - a))
            if 0.001 < s <= 1 and 0.001 < t <= 1:
                found.add((round((a + s * (b - a)).real), round((a + s * (b - a)).imag)))
    return found


@dataclass(frozen=True)
class Edge:
    tail: int
    head: int
    line: list
    tips: list


class Measured:
    def __init__(self, drawing):
        self.root = ElementTree.fromstring(drawing.svg)
        self.page = Rect(*map(float, self.root.get("viewBox").split()))
        self.texts = list(self._texts(self.root))
        self.cards, self.edges, self.card_texts = {}, [], {}
        for group in self.root.iter(SVG + "g"):
            if key := group.get("data-node"):
                frames = [rect_of(rect) for rect in group.iter(SVG + "rect") if "card" in rect.get("class")]
                self.cards[int(key)] = enclosing(
                    [complex(*p) for r in frames for p in ((r.left, r.top), (r.right, r.bottom))]
                )
                self.card_texts[int(key)] = list(self._texts(group))
            elif ends := group.get("data-edge"):
                line, *tips = map(corners_of, group)
                self.edges.append(Edge(*map(int, ends.split("-")), line, [tip[0] for tip in tips]))

    def _texts(self, parent, foot=None):
        for element in parent:
            if element.tag == SVG + "text":
                size, x, y = (float(element.get(name)) for name in ("font-size", "x", "y"))
                width = text_width(element.text, size, "font-style" in element.attrib, "font-weight" in element.attrib)
                x -= width * {"middle": 0.5, "end": 1, None: 0}[element.get("text-anchor")]
                corners = [complex(x, y - 0.7 * size), complex(x + width, y + 0.2 * size)]
                yield element.text, size, enclosing(corners if foot is None else [foot - 1j * c for c in corners])
            else:
                turn = re.match(r"translate\((\S+) (\S+)\) rotate\(-90\)", element.get("transform", ""))
                yield from self._texts(element, complex(*map(float, turn.groups())) if turn else foot)

    @property
    def words(self):
        return " ".join(text for text, _, _ in self.texts)

    @property
    def crossings(self):
        """Edges on one trunk don't cross each other, and cross others once between them."""
        pairs = [(a.line, b.line) for a, b in combinations(self.edges, 2) if a.line[0] != b.line[0]]
        return len(set().union(*(crossings(*pair) for pair in pairs)))

    def text_faults(self):
        """The runs of one symbol may stand above one another; no other text may overlap."""
        faults = [f"{text!r} is small" for text, size, _ in self.texts if size < 7]
        faults += [f"{text!r} is cut off" for text, _, rect in self.texts if not self.page.contains(rect)]
        symbols = {rect: key for key, texts in self.card_texts.items() for _, size, rect in texts if size != 7.5}
        for (one, _, a), (other, _, b) in combinations(self.texts, 2):
            if a.overlaps(b) and symbols.get(a, -1) != symbols.get(b, -2):
                faults.append(f"{one!r} overlaps {other!r}")
        return faults

    def graph_faults(self, tip_room=4.0):
        faults = self.text_faults()
        faults += [
            f"cards {u} and {v} overlap" for (u, a), (v, b) in combinations(self.cards.items(), 2) if a.overlaps(b)
        ]
        for key, texts in self.card_texts.items():
            faults += [f"{text!r} leaves its card" for text, _, rect in texts if not self.cards[key].contains(rect)]
        tips = []
        for edge in self.edges:
            name, path = f"edge {edge.tail}-{edge.head}", [*edge.tips[1:], *edge.line, edge.tips[0]]
            reach = enclosing(path)
            near = Rect(reach.left - 2, reach.top - 2, reach.right + 2, reach.bottom + 2)
            if not self.page.contains(reach):
                faults.append(f"{name} is cut off")
            if self.cards[edge.tail].distance(path[0]) > 2 or self.cards[edge.head].distance(path[-1]) > 2:
                faults.append(f"{name} misses its cards")
            for key, card in self.cards.items():
                if near.overlaps(card) and touches(path, card, -0.3 if key in (edge.tail, edge.head) else 1):
                    faults.append(f"{name} crosses card {key}")
            faults += [
                f"{name} crosses {text!r}"
                for text, _, rect in self.texts
                if near.overlaps(rect) and touches(path, rect)
            ]
            tips += [(name, tip) for tip in edge.tips]
        faults += [
            f"the heads of {a} and {b} merge" for (a, p), (b, q) in combinations(tips, 2) if abs(p - q) < tip_room
        ]
        return faults

    def leftward(self):
        return [
            (e.tail, e.head)
            for e in self.edges
            if len(e.tips) == 1
            and (
                self.cards[e.head].x < self.cards[e.tail].x - 0.05
                or e.tips[0].real < min(e.line[0].real, e.line[-1].real) - 0.05
            )
        ]
