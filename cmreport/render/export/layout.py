"""Line breaks and pictures for the formats that can't break a formula or read our SVG."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cmreport.render import geometry
from cmreport.render.figures.draw import draw
from cmreport.render.figures.export import export_figure
from cmreport.render.math import tree
from cmreport.render.math.html import formula_width
from cmreport.render.math.parse import parse_or_quote
from cmreport.report.document import EquationLine, Figure

_LEFT_SHARE = 0.3


class BrokenLine(NamedTuple):
    """The relation and the first of `rows` follow `left`, or stand under it if it is `apart`."""

    line: EquationLine
    left: tuple[tree.Formula, ...]
    apart: bool
    relation: tree.Formula
    rows: tuple[tree.Formula, ...]


class Bitmap(NamedTuple):
    """`width` is in points."""

    png: bytes
    width: float
    landscape: bool


def break_chain(lines: Sequence[EquationLine], room: float) -> tuple[float, list[BrokenLine]]:
    """The width of the left sides' column, and the lines broken to fit. Widths are in em."""
    sides = [(parse_or_quote(line.left), parse_or_quote(line.right)) for line in lines]
    limit = max(room - 1.5 - max(formula_width(right) for _, right in sides), _LEFT_SHARE * room)
    widths = [formula_width(left) for left, _ in sides]
    column = max(width if width <= limit else 0.0 for width in widths)
    return column, [
        BrokenLine(
            line, _rows(left, room), width > limit, parse_or_quote(line.relation), _rows(right, room - column - 2.5)
        )
        for line, (left, right), width in zip(lines, sides, widths, strict=True)
    ]


def _rows(formula: tree.Formula, room: float) -> tuple[tree.Formula, ...]:
    rows: list[tree.Formula] = [()]
    used = 0.0
    for stretch in _stretches(formula, room):
        width = formula_width(stretch) + tree.THIN
        if rows[-1] and used + width > room:
            rows.append(())
            used = 0.0
        rows[-1] += stretch
        used += width
    return tuple(rows)


def _stretches(formula: tree.Formula, room: float) -> Iterator[tree.Formula]:
    """Between marked breaks; where that is too wide, after each comma, relation and sign too."""
    marks = [index for index, item in enumerate(formula) if isinstance(item, tree.Break)]
    for start, end in zip([-1, *marks], [*marks, len(formula)], strict=True):
        stretch = formula[start + 1 : end]
        if formula_width(stretch) <= room:
            yield stretch
            continue
        first = 0
        for index, item in enumerate(stretch, 1):
            if tree.kind_of(item) in ("punctuation", "relation", "binary") or index == len(stretch):
                yield stretch[first:index]
                first = index


def bitmap(figure: Figure) -> Bitmap:
    drawing = draw(figure.picture, geometry.TEXT_WIDTH)
    width = geometry.fitted_width(drawing.width, drawing.height, drawing.landscape)
    # A huge drawing is shrunk to the page, and needs no more dots than the page does.
    dpi = max(50, round(300 * width / drawing.width))
    return Bitmap(export_figure(figure.picture, ".png", None, dpi), width, drawing.landscape)
