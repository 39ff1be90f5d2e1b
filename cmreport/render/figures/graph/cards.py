"""A node's card: the glyph of its information type and its symbol on the first line, and its label below."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cmreport.render.figures.lettering import Glyphs, Style, set_symbol
from cmreport.report.pictures import GraphNode, GraphPicture

LABEL = Style(7.5)
GLYPH_WIDTH = 10.5
PADDING = 4.5
HEAD_HEIGHT = 17.0
MOST_LINES = 4
PILE_OFFSET = 2.0
# Arrows mostly arrive on two of the four sides.
_RIM_A_HEAD = 9.0


@dataclass(frozen=True)
class Card:
    """A `pile` stands for all other individuals."""

    node: GraphNode
    symbol: Glyphs
    lines: tuple[str, ...]
    pile: bool
    width: float
    height: float


def text_height(lines: Sequence[str]) -> float:
    return HEAD_HEIGHT + (len(lines) * LABEL.leading + 1 if lines else 0)


def make_cards(picture: GraphPicture, text_width: float | None, roomy: bool) -> list[Card]:
    """Cards with labels that wrap at `text_width`, or without labels. `roomy` ones grow with their arrowheads."""
    heads = Counter(edge.head for edge in picture.edges)
    heads.update(edge.tail for edge in picture.edges if edge.kind == "confounding")
    piles = {edge.tail for edge in picture.edges if edge.kind == "others"}
    cards = []
    for node in picture.nodes:
        symbol = set_symbol(node.symbol)
        first = GLYPH_WIDTH + symbol.box.width
        lines = _label_lines(node, max(text_width, first)) if text_width else ()
        extra = PILE_OFFSET * (node.key in piles)
        width, height = max([first, *map(LABEL.width, lines)]) + 2 * PADDING + extra, text_height(lines) + extra
        lacking = min(max(0.0, heads[node.key] * _RIM_A_HEAD - width - height), 40.0) * roomy
        cards.append(Card(node, symbol, lines, node.key in piles, width + lacking / 2, height + lacking / 2))
    return _evened(cards)


def _evened(cards: list[Card]) -> list[Card]:
    """Cards of like width are made equally wide."""
    evened: dict[tuple[bool, float], float] = {}
    for labelled in (False, True):
        widest = float("inf")
        for width in sorted({card.width for card in cards if bool(card.lines) == labelled}, reverse=True):
            widest = widest if widest - width < (40 if labelled else 8) else width
            evened[labelled, width] = widest
    return [replace(card, width=evened[bool(card.lines), card.width]) for card in cards]


def says_more(node: GraphNode) -> bool:
    """Whether the label adds anything to the symbol."""
    label = _letters(node.label)
    return bool(label) and not (label == _letters(node.name) == _letters(set_symbol(node.symbol).text))


def _letters(text: str) -> str:
    return re.sub(r"[\s_.-]", "", text).casefold()


def _label_lines(node: GraphNode, width: float) -> tuple[str, ...]:
    if not says_more(node):
        return ()
    # A card grows a little sooner than break a word or lose its label.
    longest = LABEL.longest_word(node.label)
    for allowed in (max(width, min(longest, 1.4 * width)), 1.4 * width):
        if len(lines := LABEL.balance(node.label, allowed)) <= MOST_LINES:
            return tuple(lines)
    return (*lines[: MOST_LINES - 1], LABEL.wrap(lines[MOST_LINES - 1], allowed - LABEL.size)[0] + "…")
