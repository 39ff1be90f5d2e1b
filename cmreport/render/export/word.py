"""Word, through pandoc, with native equations. Styles, page size and footer are then put into its package."""

from __future__ import annotations

import base64
import io
import re
import zipfile
from collections.abc import Sequence

from cmreport.render import geometry
from cmreport.render.assets import TEMPLATES
from cmreport.render.export.layout import bitmap, break_chain
from cmreport.render.export.pandoc import Node, PandocWriter, attributes, grid, node
from cmreport.render.math import tree
from cmreport.render.math.latex import Printer
from cmreport.report.document import Document, EquationLine, Figure, Text

# In points.
_PAPER = {"A4": (595.3, 841.9), "Letter": (612.0, 792.0)}
_VERTICAL_MARGIN = 60.0
# In em of the text. LibreOffice sets equations larger than the text around them.
_EQUATION_ROOM = 33.0
_NUMBER_SHARE = 0.08
_FOOTER = "footer-pages"
_FOOTER_RELATION = (
    f'<Relationship Id="{_FOOTER}" Target="{_FOOTER}.xml" '
    'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/footer"/>'
)
_FOOTER_TYPE = (
    f'<Override PartName="/word/{_FOOTER}.xml" '
    'ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.footer+xml"/>'
)
# LibreOffice wants an operand on each side of a relation or a sign.
_NOTHING = tree.Symbol("\u200a", font="text")


def word_file(document: Document) -> bytes:
    writer = _Writer(document)
    with zipfile.ZipFile(io.BytesIO(writer.convert("--to=docx", "--metadata=lang:en-GB"))) as package:
        parts = {name: package.read(name) for name in package.namelist()}
    body, end = parts["word/document.xml"].decode().rsplit("<w:sectPr", 1)
    body = body.replace('<m:jc m:val="center" />', '<m:jc m:val="left" />')
    # A row stays on one page.
    body = re.sub(r"<w:tr>(?!<w:trPr>)", "<w:tr><w:trPr><w:cantSplit /></w:trPr>", body)
    parts["word/document.xml"] = (body + writer.section_end(False) + end[end.index("</w:body>") :]).encode()
    parts["word/styles.xml"] = (TEMPLATES / "word" / "styles.xml").read_bytes()
    parts[f"word/{_FOOTER}.xml"] = (TEMPLATES / "word" / "footer.xml").read_bytes()
    for name, entry in (("word/_rels/document.xml.rels", _FOOTER_RELATION), ("[Content_Types].xml", _FOOTER_TYPE)):
        before, mark, after = parts[name].rpartition(b"</")
        parts[name] = before + entry.encode() + mark + after
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as package:
        for name, content in parts.items():
            package.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return output.getvalue()


def _styled(style: str, content: list[Node]) -> list[Node]:
    return [node("Div", attributes(custom_style=style), [node("Para", content)])] if content else []


def _twips(points: float) -> int:
    return round(20 * points)


class _Writer(PandocWriter):
    printer = Printer(office=True)

    def section_end(self, landscape: bool) -> str:
        across, down = _PAPER[self.document.options.paper][:: -1 if landscape else 1]
        side = _twips((across - (geometry.LANDSCAPE_WIDTH if landscape else geometry.TEXT_WIDTH)) / 2)
        top = _twips(_VERTICAL_MARGIN)
        return (
            f'<w:sectPr><w:footerReference w:type="default" r:id="{_FOOTER}"/>'
            f'<w:pgSz w:w="{_twips(across)}" w:h="{_twips(down)}" w:orient="{"landscape" if landscape else "portrait"}"/>'
            f'<w:pgMar w:top="{top}" w:right="{side}" w:bottom="{top}" w:left="{side}" w:header="600" w:footer="600" '
            'w:gutter="0"/></w:sectPr>'
        )

    def turned(self, blocks: list[Node], landscape: bool) -> list[Node]:
        before, after = (
            node("RawBlock", "openxml", f"<w:p><w:pPr>{self.section_end(way)}</w:pPr></w:p>") for way in (False, True)
        )
        return [before, *blocks, after] if landscape else blocks

    def page_of(self, target: str) -> list[Node]:
        """Word's pages aren't known until it lays them out, so the link stands alone."""
        return []

    def figure(self, figure: Figure, caption: list[Node]) -> list[Node]:
        picture = bitmap(figure)
        source = (f"data:image/png;base64,{base64.b64encode(picture.png).decode()}", "")
        image = node("Image", attributes(width=f"{picture.width / 72:.2f}in"), self.text(figure.alternative), source)
        return self.turned([*_styled("Figure", [image]), *_styled("Image Caption", caption)], picture.landscape)

    def cell(self, text: Text, columns: geometry.Columns) -> list[Node]:
        style = "Small Table Text" if columns.size < geometry.TABLE_SIZE else "Table Text"
        return _styled(style, self.text(text) or [node("Str", "")])

    def table(self, caption: list[Node], body: Node, note: list[Node], columns: geometry.Columns) -> list[Node]:
        after = _styled("Table Note", note or [node("Str", "\u00a0")])
        return self.turned([*_styled("Table Caption", caption), body, *after], columns.landscape)

    def display(self, formula: tree.Formula, style: str = "Equation") -> list[Node]:
        return _styled(style, [node("Math", node("DisplayMath"), self.closed(formula))] if formula else [])

    def closed(self, formula: tree.Formula) -> str:
        items = [item for item in formula if not isinstance(item, tree.Space | tree.Break)]
        start, end = (bool(items) and tree.kind_of(items[i]) in ("relation", "binary") for i in (0, -1))
        return self.printer.formula((_NOTHING,) * start + formula + (_NOTHING,) * end)

    def equations(self, lines: Sequence[EquationLine]) -> list[Node]:
        """A table without rules: the formula's rows and its reason in one cell, and its number in the next."""
        rows = []
        for line, left, apart, relation, (first, *rest) in break_chain(lines, _EQUATION_ROOM)[1]:
            cell = [block for row in left if apart for block in self.display(row)]
            starts = (bool(line.left) and not apart) or not relation
            cell += self.display(
                (() if apart else left[0]) + relation + first, "Equation" if starts else "Equation Step"
            )
            cell += [block for row in rest for block in self.display(row, "Equation Run On")]
            label = node("Span", attributes(line.id), self.text(self.outline.labels.get(line.id, "")))
            rows.append([[*cell, *_styled("Reason", self.text(line.reason))], _styled("Equation Number", [label])])
        return [grid([], rows, (1 - _NUMBER_SHARE, _NUMBER_SHARE), "lr", custom_style="Chain")]
