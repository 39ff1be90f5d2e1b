"""Two things that WeasyPrint's CSS can't say: a figure floats to the next page, and a split table is "continued".

Both are decided within its one layout, by standing in for the function that places a block. That function is not
public, so this is done only for the versions known to suit it. With any other, figures stay where they are written.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache
from typing import Any, NamedTuple

KNOWN_VERSIONS = ("68", "69", "70")
_SHOW_CONTINUED = ".continued { display: block !important }"
# A smaller share of a page is left blank, rather than part a figure from its place in the text.
_LEAST_GAP = 0.1
# With less of the page than this below it, a floated figure has the page to itself.
_LEAST_TEXT = 0.2
_pager: ContextVar[_Pager | None] = ContextVar("pager", default=None)


class _Call(NamedTuple):
    """The arguments of WeasyPrint's `block_level_layout`."""

    context: Any
    box: Any
    bottom_space: float
    skip_stack: Any
    parent: Any
    page_is_empty: bool
    absolute_boxes: Any
    fixed_boxes: Any
    margins: list[float]
    first_letter_style: Any
    first_line_style: Any
    discard: bool
    max_lines: int | None


class _Placed(NamedTuple):
    """Its result. There is no `box` if none of the block fits."""

    box: Any
    resume_at: Any
    next_page: dict[str, Any]
    margins: list[float]
    collapsed: bool
    max_lines: int | None


@contextlib.contextmanager
def paging(version: str) -> Iterator[str]:
    """Holds for the layouts made inside it, which need the CSS that it gives."""
    known = version.partition(".")[0] in KNOWN_VERSIONS
    token = _pager.set(_Pager(_intercept()) if known else None)
    try:
        yield _SHOW_CONTINUED if known else ""
    finally:
        _pager.reset(token)


@cache
def _intercept() -> Callable[..., Any]:
    """Other users of WeasyPrint in this process have no pager, and pass straight through."""
    from weasyprint.layout import block

    original: Callable[..., Any] = block.block_level_layout

    def layout(*arguments: Any, **options: Any) -> Any:
        pager = _pager.get()
        if pager and len(arguments) == len(_Call._fields):
            return pager.place(_Call(*arguments))
        return original(*arguments, **options)

    block.block_level_layout = layout
    return original


class _Pager:
    def __init__(self, layout: Callable[..., Any]) -> None:
        self.layout = layout
        # By page number, since WeasyPrint goes back to single pages to fill in page references.
        self.top_figures: dict[int, Any] = {}
        self.continued_lines: dict[Any, Any] = {}
        # On the present page: the figure put off, and the empty box that stands in its place.
        self.waiting: tuple[Any, Any] | None = None
        self.may_float = True
        self.page_height = 0.0

    def place(self, call: _Call) -> _Placed:
        box = call.box
        # Anonymous boxes share their parent's element.
        if box.element is not call.parent.element:
            if box.element_tag == "body":
                return self.page(call)
            if box.element_tag == "figure":
                return self.figure(call)
            if box.element_tag == "div" and box.children and _is_continued_line(box.children[0]):
                self.continued_lines[box.element], *box.children = box.children
            if call.skip_stack and box.element in self.continued_lines:
                return self.under(self.whole(self.continued_lines[box.element], call), call)
        return self.plainly(call)

    def plainly(self, call: _Call) -> _Placed:
        return _Placed(*self.layout(*call))

    def page(self, call: _Call) -> _Placed:
        number, top = call.context.current_page, call.box.position_y
        self.page_height = call.context.page_bottom - top
        for self.may_float in (True, False):
            self.waiting, call.box.position_y = None, top
            placed = self.body(call, self.top_figures.get(number))
            figure = self.floated(placed)
            # A figure can't wait for a page that never comes, is turned sideways, or is meant to start afresh.
            if not figure or (placed.resume_at and _runs_on(placed.next_page, figure)):
                break
        if figure is not self.top_figures.get(number + 1) and number < len(call.context.page_maker):
            call.context.page_maker[number][-1]["content_changed"] = True
        self.top_figures[number + 1] = figure
        return placed

    def body(self, call: _Call, figure: Any) -> _Placed:
        if not figure:
            return self.plainly(call)
        above = self.whole(figure, call)
        if above.height <= (1 - _LEAST_TEXT) * self.page_height:
            placed = self.under(above, call._replace(page_is_empty=False))
            if placed.box:
                return placed
        alone = self.under(above, call._replace(box=call.box.copy_with_children([]), skip_stack=None))
        return alone._replace(resume_at=call.skip_stack, next_page={"break": "any", "page": figure.style["page"]})

    def floated(self, placed: _Placed) -> Any:
        """The waiting figure, unless the page came to end before its place."""
        if self.waiting and any(box.style is self.waiting[1].style for box in placed.box.descendants()):
            return self.waiting[0]
        return None

    def figure(self, call: _Call) -> _Placed:
        if self.waiting and not call.page_is_empty:
            # Figures keep their order.
            return _Placed(None, None, {"break": "any", "page": None}, [], False, call.max_lines)
        figure, margins = call.box, len(call.margins)
        x, y = figure.position_x, figure.position_y
        placed = self.plainly(call)
        if placed.box or not self.can_float(call, call.context.page_bottom - y):
            return placed
        del call.margins[margins:]
        stand_in = type(figure).anonymous_from(call.parent, [])
        stand_in.position_x, stand_in.position_y = x, y
        self.waiting = figure, stand_in
        return self.plainly(call._replace(box=stand_in))

    def can_float(self, call: _Call, gap: float) -> bool:
        """Not from under a heading, which would be left with nothing."""
        siblings = call.parent.children
        return bool(
            self.may_float
            and gap > _LEAST_GAP * self.page_height
            and call.parent.element_tag == "section"
            and siblings[siblings.index(call.box) - 1].style["break_after"] == "auto"
            and self.whole(call.box, call).margin_height() <= self.page_height
        )

    def whole(self, box: Any, call: _Call) -> Any:
        """Unbroken, with its top edge where the call's box would start."""
        x, y = call.box.position_x, call.box.position_y
        box.position_x, box.position_y = x, y
        placed = self.layout(call.context, box, -math.inf, None, call.parent)[0]
        placed.translate(dy=y - placed.border_box_y())
        return placed

    def under(self, above: Any, call: _Call) -> _Placed:
        """The call's box, below one that is already laid out."""
        top = call.box.position_y
        call.box.position_y = above.position_y + above.margin_height()
        placed = self.plainly(call)
        call.box.position_y = top
        if placed.box:
            above.index = 0
            placed.box.children = [above, *placed.box.children]
        return placed


def _is_continued_line(box: Any) -> bool:
    return box.element is not None and box.element.get("class") == "continued"


def _runs_on(next_page: dict[str, Any], figure: Any) -> bool:
    return next_page["break"] == "any" and next_page["page"] in (None, figure.style["page"])
