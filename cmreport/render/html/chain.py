"""A chain of equations: relations under one another, numbers at the right, and reasons beneath."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from cmreport.render import geometry
from cmreport.render.html.inline import InlineWriter, id_attribute
from cmreport.render.math.boxes import Box, em
from cmreport.render.math.html import set_math
from cmreport.render.math.latex import portable
from cmreport.render.math.tree import THICK
from cmreport.report.document import EquationLine

# In em, as in report.css.
_MARGIN, _NUMBER_WIDTH, _REASON_SIZE = 1.5, 3.2, 0.85
_HANGING = 1.5
# The share of the line that left sides may take from right sides that have to break.
_LEFT_SHARE = 0.25


def chain(lines: Sequence[EquationLine], writer: InlineWriter, width: float) -> str:
    numbered = any(line.id for line in lines)
    room = width / geometry.BODY_SIZE - _MARGIN - _NUMBER_WIDTH * numbered

    def side(latex: str, within: float = room) -> Box:
        """With the space that follows it."""
        if not latex:
            return Box("", 0)
        box = set_math(latex, within, within if writer.paged else geometry.SHORT_FORMULA, True, not writer.paged)
        return box._replace(html=box.html + " ", width=box.width + THICK)

    sign = max(side(line.relation).width for line in lines)
    limit = max(room - sign - max(side(line.right).width for line in lines), _LEFT_SHARE * room)
    lefts = [side(line.left).width for line in lines]
    column = max(left if left <= limit else _HANGING for left in lefts)
    indent = column + sign or _HANGING
    rows = []
    for index, line in enumerate(lines):
        left, relation, right = side(line.left), side(line.relation), side(line.right, int(room - indent))
        continued = index + 1 < len(lines) and not lines[index + 1].left
        html, back = "", left.width + relation.width if column + sign else indent
        if left.width > limit:
            if continued or left.width + relation.width + right.width > room:
                html, left, back = f'<div class="side">{left.html}</div>', side(""), relation.width
            else:
                back = indent
        style = f"padding-left:{em(indent)};text-indent:{em(-back)}"
        html += f'<div class="side" style="{style}">{left.html}{relation.html}{right.html}</div>'
        if line.reason:
            reason = writer.text(line.reason, int(room - indent))
            html += f'<p class="reason" style="padding-left:{em(indent / _REASON_SIZE)}">{reason}</p>'
        source = "" if writer.paged else portable(f"{line.left} {line.relation} {line.right}")
        copy = f' data-latex="{escape(source)}"' if source else ""
        number = f'<td class="tag">{escape(writer.outline.labels.get(line.id, ""))}</td>' if numbered else ""
        rows.append(f"<tr{id_attribute(line.id)}><td{copy}>{html}</td>{number}</tr>")
    return f'<table class="chain" role="presentation">{"".join(rows)}</table>'
