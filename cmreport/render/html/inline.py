"""Writes running text as HTML."""

from __future__ import annotations

from html import escape

from cmreport.render import geometry
from cmreport.render.math.html import set_math
from cmreport.render.math.latex import portable
from cmreport.render.outline import Outline
from cmreport.render.prose import LINE_BREAK, is_safe_url, prose_text
from cmreport.report.document import Link, Lit, Math, Prose, Reference, Span, Text

_TAGS = {"strong": "strong", "emphasis": "em", "code": "code"}
# In em: a line of text, less a list's or a box's indent.
_LINE = 38.0


def id_attribute(name: str) -> str:
    return f' id="{name}"' if name else ""


def _for_pango(parts: list[str]) -> str:
    """WeasyPrint leaves one word on a line if the text before an element fits but for its last space."""
    html = ""
    for part in parts:
        html += "\u200b" * (html.endswith(" ") and part.startswith("<")) + part
    return html


class InlineWriter:
    """Text that is `paged` leaves out all that only a screen can use."""

    def __init__(self, outline: Outline, paged: bool) -> None:
        self.outline = outline
        self.paged = paged

    def text(self, text: Text, room: float = _LINE) -> str:
        match text:
            case str():
                html = escape(text, quote=False).replace(LINE_BREAK, "<br>")
                # Pango won't break between a closing quote and a bracket without being told.
                return html.replace("” (", "”\u200b (") if self.paged else html
            case tuple():
                parts = [self.text(part, room) for part in text]
                return _for_pango(parts) if self.paged else "".join(parts)
            case Math():
                html = set_math(text.latex, room, geometry.SHORT_FORMULA, False, not self.paged).html
                if self.paged:
                    return html
                return html.replace(">", f' data-latex="{escape(portable(text.latex))}">', 1)
            case Prose():
                return self.text(prose_text(text.markdown), room)
            case Reference():
                page = ' class="page"' if text.page and self.paged else ""
                return f'<a href="#{text.target}"{page}>{escape(self.outline.labels[text.target])}</a>'
        content = self.text(text.content, room)
        match text:
            case Span(style) if style in _TAGS:
                return f"<{_TAGS[style]}>{content}</{_TAGS[style]}>"
            case Span(style):
                return f'<span class="{style}">{content}</span>'
            case Link() if is_safe_url(text.url):
                return f'<a href="{escape(text.url)}">{content}</a>'
            case Lit() if not self.paged:
                nodes, edges = " ".join(map(str, text.nodes)), " ".join(f"{tail}-{head}" for tail, head in text.edges)
                return f'<span class="path" data-nodes="{nodes}" data-edges="{edges}">{content}</span>'
        return content
