"""The page's measures, which print.css repeats, and how tables and figures are fitted to them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from cmreport.render.fonts import text_width
from cmreport.render.math.html import math_widths
from cmreport.render.outline import Outline
from cmreport.report.document import Math, Table, Text

# In points.
TEXT_WIDTH, FIGURE_HEIGHT = 470.0, 590.0
LANDSCAPE_WIDTH, LANDSCAPE_FIGURE_HEIGHT = 680.0, 410.0
BODY_SIZE, TABLE_SIZE, SMALL_TABLE_SIZE = 10.5, 9.0, 7.5
# In em.
CELL_PADDING = 1.0
SHORT_FORMULA = 9.0
_LONGEST_WORD = 12.0


class Columns(NamedTuple):
    """`widths` are in em of `size`, which is in points."""

    widths: tuple[float, ...]
    size: float
    landscape: bool

    @property
    def shares(self) -> tuple[float, ...]:
        total = sum(self.widths)
        return tuple(width / total for width in self.widths)


def fit_columns(table: Table, outline: Outline, room: float = TEXT_WIDTH) -> Columns:
    """Fills the width. Words stay whole if smaller type or a landscape page can keep them so."""
    count = max([len(table.head), *(len(row.cells) for row in table.rows), 1])
    least, most = [1.0] * count, [1.0] * count
    for cells in (table.head, *(row.cells for row in table.rows)):
        for i, cell in enumerate(cells):
            word, line = _extent(cell, outline, bold=cells is table.head)
            least[i] = max(least[i], min(word, _LONGEST_WORD) + CELL_PADDING)
            most[i] = max(most[i], line + CELL_PADDING)
    for width, size in ((room, TABLE_SIZE), (room, SMALL_TABLE_SIZE), (LANDSCAPE_WIDTH, SMALL_TABLE_SIZE)):
        if sum(least) <= width / size:
            break
    total = width / size
    if len(table.widths) == count:
        most = [max(low, total * share / sum(table.widths)) for low, share in zip(least, table.widths, strict=True)]
    return Columns(_shared(least, most, total), size, width > room)


def _shared(least: Sequence[float], most: Sequence[float], total: float) -> tuple[float, ...]:
    if sum(most) <= total:
        return tuple(width * total / sum(most) for width in most)
    if sum(least) >= total:
        return tuple(width * total / sum(least) for width in least)
    # Widths go as the square root of the text's length, which keeps rows low; short columns don't wrap.
    low, high = 0.0, total
    for _ in range(30):
        scale = (low + high) / 2
        widths = tuple(max(a, min(b, scale * b**0.5)) for a, b in zip(least, most, strict=True))
        low, high = (scale, high) if sum(widths) < total else (low, scale)
    return widths


def _extent(text: Text, outline: Outline, bold: bool) -> tuple[float, float]:
    """The widths of its longest word and of all of it on one line, with a little to spare."""
    word = line = 0.0
    for leaf in outline.leaves(text):
        if isinstance(leaf, Math):
            stretch, whole = math_widths(leaf.latex)
            word = max(word, (whole if whole <= SHORT_FORMULA else stretch) + 0.3)
            line += whole + 0.1
        elif leaf:
            word = max(word, *(text_width(part, 1.0, bold=True) for part in leaf.split(" ")))
            line += text_width(leaf, 1.02, bold=bold)
    return word + 0.1, max(word, line) + 0.2


def fitted_width(width: float, height: float, landscape: bool, room: float = TEXT_WIDTH) -> float:
    """The width at which a drawing and its caption fit a page."""
    across, down = (LANDSCAPE_WIDTH, LANDSCAPE_FIGURE_HEIGHT) if landscape else (room, FIGURE_HEIGHT)
    return min(width, across, width * down / height)
