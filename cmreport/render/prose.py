"""Reads an author's Markdown into the document's own types, so that no format ever sees it raw.

HTML and images in it stay as typed: nothing is fetched.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from html import unescape
from typing import TYPE_CHECKING, Literal
from urllib.parse import quote

from cmreport.model.math.in_prose import SPANS, formula_in
from cmreport.model.math.parse import MathError
from cmreport.report.document import (
    Block,
    EquationLine,
    Equations,
    Link,
    Math,
    Paragraph,
    Row,
    Span,
    Table,
    Text,
)

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

LINE_BREAK = "\u2028"


@dataclass(frozen=True)
class Heading:
    level: int
    text: Text


@dataclass(frozen=True)
class Listing:
    code: str


@dataclass(frozen=True)
class Quotation:
    blocks: tuple[AnyBlock, ...]


@dataclass(frozen=True)
class NestedItems:
    items: tuple[tuple[AnyBlock, ...], ...]
    numbered: bool


AnyBlock = Block | Heading | Listing | Quotation | NestedItems

_MARKUP = re.compile(r"[*_`$\\\[<|#]|^[ \t]*(?:[-+>=]|\d+\.\s)|^(?: {4}|\t)|  \n", re.MULTILINE)
_HELD = re.compile("\ue000(\\d+)\ue001")
_STYLES: dict[str, Literal["strong", "emphasis"]] = {"strong": "strong", "em": "emphasis"}
_BLOCK_TAGS = ("p", "ul", "ol", "pre", "blockquote", "table", "hr", "h1", "h2", "h3", "h4", "h5", "h6")
# Past these, text is shown as typed: Markdown's time grows with the square of the marks in a paragraph,
# and it fills each short row of a table out to the header's width.
MAX_MARKS, MAX_NESTING, MAX_CELLS, MAX_NOTE_MARKS = 400, 24, 20_000, 4000


@lru_cache(maxsize=1024)
def prose_blocks(markdown: str, footnotes: bool = False) -> tuple[AnyBlock, ...]:
    """With `footnotes`, a mark such as [^a] reads [1], and the notes follow the text."""
    source = re.sub("[\ue000\ue001\x02\x03]", "", markdown.replace("\r\n", "\n"))
    paragraphs = re.split(r"\n\s*\n", source.strip())
    if _MARKUP.search(source):
        reader = _Reader()
        held = re.sub(r"\n\s*\n", "\n\n", SPANS.sub(reader.set_aside, source))
        if _is_modest(held):
            with suppress(RecursionError):
                root = _elements(_keep_stars(held), footnotes and 0 < held.count("[^") <= MAX_NOTE_MARKS)
                if _depth(root) <= MAX_NESTING:
                    return tuple(reader.blocks(root))
    return tuple(Paragraph(_curled(" ".join(paragraph.split()))) for paragraph in paragraphs if paragraph)


def _is_modest(source: str) -> bool:
    cells = 0
    for paragraph in source.split("\n\n"):
        lines = paragraph.split("\n")
        cells += len(lines) * max(line.count("|") for line in lines)
    marks = (len(_MARKUP.findall(part)) for part in re.split(r"\n(?=\n|\||[-*] )", source))
    return cells <= MAX_CELLS and max(marks) <= MAX_MARKS


def prose_text(markdown: str) -> Text:
    """The same on lines of running text, for a cell or a caption."""
    return on_lines(prose_blocks(markdown))


def on_lines(blocks: tuple[AnyBlock, ...]) -> Text:
    lines = [line for block in blocks for line in _lines(block)]
    return tuple(part for line in lines for part in (LINE_BREAK, line))[1:]


def _lines(block: AnyBlock) -> Iterator[Text]:
    match block:
        case Paragraph():
            yield block.text
        case Heading():
            yield Span("strong", block.text)
        case Listing():
            yield from (Span("code", line) for line in block.code.splitlines())
        case Quotation():
            yield on_lines(block.blocks)
        case NestedItems():
            for number, item in enumerate(block.items, 1):
                yield (f"{number}. " if block.numbered else "• ", on_lines(item))
        case Equations():
            yield from (Math(line.right) for line in block.lines)
        case Table():
            for cells in (block.head, *(row.cells for row in block.rows)):
                yield tuple(part for cell in cells for part in ("; ", cell))[1:]


def is_safe_url(url: str) -> bool:
    """A web or mail address, or a relative one."""
    return bool(re.fullmatch(r"(?i)(?:https?://|mailto:|(?![/]|[^/?#]*:))[^\x00-\x20\\]+", url))


def quoted_url(url: str) -> str:
    """With nothing in it that Markdown or LaTeX could read as markup."""
    return quote(url, safe=":/?#&=%@+,;")


def _curled(text: str) -> str:
    """Apostrophes and pairs of quotes; a prime, as in X', stays as typed."""
    text = re.sub(r"(?<=\w)'(?=[^\W\d])|(?<=[a-z]s)'(?= )", "’", text)
    text = re.sub(r"(?<![^\s(])'(\w[^']*[\w.?’])['’](?!\w)", r"‘\1’", text)
    return re.sub(r'(?<![^\s(])"([^\s"][^"]*)"(?!\w)', r"“\1”", text)


def _keep_stars(source: str) -> str:
    """A star after a name, as in Y*, is the data node's, unless it ends an emphasis."""
    emphasised = False

    def decide(match: re.Match[str]) -> str:
        nonlocal emphasised
        if match[0] == "\n\n":
            emphasised = False
        elif match[0] == "*":
            before, after = source[match.start() - 1 : match.start()], source[match.end() : match.end() + 1]
            if before.isalnum() and not emphasised:
                return "\ue001"
            emphasised = not emphasised and bool(after.strip())
        return match[0]

    return re.sub(r"\n\n|`[^`]+`|\\.|\*+", decide, source)


def _elements(source: str, footnotes: bool) -> Element:
    from markdown import Markdown
    from markdown.extensions.sane_lists import SaneListExtension
    from markdown.extensions.tables import TableExtension

    # Given their names, Markdown would search every installed package for them.
    reader = Markdown(extensions=[TableExtension(), SaneListExtension()])
    notes: Mapping[str, str] = {}
    if footnotes:
        from markdown.extensions.footnotes import FootnoteExtension

        (extension := FootnoteExtension()).extendMarkdown(reader)
        notes = extension.footnotes
    for name in ("html", "entity", "automail", "image_link", "image_reference", "short_image_ref"):
        reader.inlinePatterns.deregister(name)
    # People start a list straight under a sentence, and write "#1" without meaning a heading.
    source = re.sub(r"(?m)^(?![-*+] |\d+\. |\s)(.+)\n(?=[-*+] |1\. )", r"\1\n\n", source)
    source = re.sub(r"(?m)^#(?=[^#\s])", r"\\#", source)
    root = reader.parser.parseDocument(reader.preprocessors["normalize_whitespace"].run(source.split("\n"))).getroot()
    assert root is not None
    number = 0
    while number < len(notes):  # A note may define another.
        number += 1
        reader.parser.parseChunk(root, rf"\[{number}\] {list(notes.values())[number - 1]}")
    for step in ("inline", "unescape"):
        reader.treeprocessors[step].run(root)
    return root


def _depth(element: Element) -> int:
    return 1 + max(map(_depth, element), default=0)


class _Reader:
    """Holds formulas and listings while Markdown, which would mangle them, reads the rest."""

    def __init__(self) -> None:
        self.held: list[tuple[str, Text | Equations | Listing]] = []

    def set_aside(self, match: re.Match[str]) -> str:
        content: Text | Equations | Listing
        if match["listing"] is not None:
            content = Listing(match["listing"])
        elif match["dollar"]:
            content = "$"
        else:
            try:
                if not (latex := formula_in(match)):
                    return match[0]
                content = Equations((EquationLine("", latex, relation=""),)) if match["display"] else Math(latex)
            except MathError:
                content = match[0]
        self.held.append((match[0], content))
        return f"\ue000{len(self.held) - 1}\ue001"

    def as_typed(self, text: str) -> str:
        return _HELD.sub(lambda match: self.held[int(match[1])][0], text).replace("\ue001", "*")

    def blocks(self, parent: Element) -> Iterator[AnyBlock]:
        inline = list(self.words(parent.text))
        for child in parent:
            if child.tag in _BLOCK_TAGS:
                yield from _paragraphs(inline)
                inline.clear()
                yield from self.block(child)
            else:
                inline.append(self.inline(child))
            inline += self.words(child.tail)
        yield from _paragraphs(inline)

    def block(self, element: Element) -> Iterator[AnyBlock]:
        match element.tag:
            case "p":
                yield from self.blocks(element)
            case "ol" if start := element.get("start"):
                # A paragraph may open with a year, which a list would replace by 1.
                yield from (Paragraph((f"{n}. ", self.text(item))) for n, item in enumerate(element, int(start)))
            case "ul" | "ol":
                yield NestedItems(tuple(tuple(self.blocks(item)) for item in element), element.tag == "ol")
            case "pre":
                yield Listing(self.code(element).rstrip())
            case "blockquote":
                yield Quotation(tuple(self.blocks(element)))
            case "table":
                head, *rows = (tuple(map(self.text, line)) for line in element.iter("tr"))
                align = "".join(cell.get("style", "").removeprefix("text-align: ")[:1] or "l" for cell in element[0][0])
                yield Table("", (), head, tuple(map(Row, rows)), align)
            case tag if tag != "hr":
                yield Heading(int(tag[1]), self.text(element))

    def text(self, element: Element) -> Text:
        return on_lines(tuple(self.blocks(element)))

    def code(self, element: Element) -> str:
        return self.as_typed(unescape("".join(element.itertext())))

    def inline(self, element: Element) -> Text:
        if element.tag == "br":
            return LINE_BREAK
        if element.tag == "sup":
            return f"[{''.join(element.itertext())}]"
        if element.tag == "code":
            return Span("code", self.code(element))
        if element.tag in _STYLES:
            return Span(_STYLES[element.tag], self.text(element))
        url = self.as_typed(element.get("href", "")).replace(" ", "%20")
        return Link(self.text(element), url) if is_safe_url(url) else self.text(element)

    def words(self, text: str | None) -> Iterator[Text | Equations | Listing]:
        for index, part in enumerate(_HELD.split(text or "")):
            if part:
                yield self.held[int(part)][1] if index % 2 else _curled(part.replace("\ue001", "*").replace("\n", " "))


def _paragraphs(parts: list[Text | Equations | Listing]) -> Iterator[AnyBlock]:
    """Displayed formulas and listings part the text around them."""
    text: list[Text] = []
    for part in (*parts, None):
        if part is not None and not isinstance(part, Equations | Listing):
            text.append(part)
            continue
        if any(not isinstance(word, str) or word.strip() for word in text):
            yield Paragraph(tuple(text))
        text = []
        if part is not None:
            yield part
