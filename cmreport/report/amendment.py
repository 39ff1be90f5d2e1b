"""The report of a protocol amendment: what changed, marked on the diagram, and which conclusions changed with it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from cmreport.analysis.difference import Difference, link
from cmreport.analysis.identification.results import Answer
from cmreport.model.design import Design
from cmreport.model.expression import parts
from cmreport.report.amendment_lines import Line, Topic, has_new_formula, topics, unlit
from cmreport.report.casing import capitalised
from cmreport.report.document import (
    Block,
    Document,
    EquationLine,
    Equations,
    Figure,
    Paragraph,
    Reference,
    Row,
    Section,
    Span,
    Table,
    Text,
)
from cmreport.report.graphs import alternative, design_picture
from cmreport.report.notation import Notation
from cmreport.report.phrases import counted, plain_listing, question
from cmreport.report.pictures import GraphEdge, GraphNode, GraphPicture, Mark
from cmreport.report.sections.flow_words import disclosure_note
from cmreport.version import VERSION

_MEANINGS: dict[Mark, str] = {"added": "Added", "removed": "Removed", "highlighted": "Changed"}
_CAPTIONS = {
    "conclusions": "Conclusions that differ between the two versions.",
    "nodes": "Variables and selections that were added, removed or changed.",
    "arrows": "Arrows that were added or removed, besides those that nesting and measurement imply.",
    "counts": "Numbers of people that differ, as the two designs state or imply them.",
    "other": "Changes to external laws, justifications and the description of the study.",
}


def amendment(difference: Difference) -> Document:
    old, new = difference.old, difference.new
    found, picture = topics(difference), marked_picture(difference)
    blind = old.options.blind or new.options.blind
    figure = Figure(
        "design", picture, "The amended design, with what was added, removed or changed.", _in_words(picture)
    )
    return Document(
        title=f"Amendment: {new.study.title}" if new.study.title else "Amendment to a study design",
        sections=(
            Section("summary", "Summary", (Paragraph(_summary(difference, found)),), numbered=False),
            *(Section(topic.id, topic.title, tuple(_blocks(topic, difference))) for topic in found),
            Section("diagram", "The amended design", (figure,)),
        ),
        authors=() if blind else new.study.authors,
        date=new.study.date,
        version=new.study.version,
        options=replace(new.options, sections=(), blind=blind, logo=None if blind else new.options.logo),
    )


def _summary(difference: Difference, found: list[Topic]) -> Text:
    old, new = difference.old.study.version, difference.new.study.version
    versions = f"version {old} with version {new}" if old and new and old != new else "two versions"
    opening = f"This report, made with cmreport {VERSION}, compares {versions} of the study’s design. "
    if not found:
        return opening + "It finds no change. " + disclosure_note(difference.disclosure)
    nodes = {change.subject for change in difference.nodes} | {change.subject[0] for change in difference.properties}
    sizes = {"node": len(nodes), "arrow": len(difference.arrows), "count": len(difference.counts)}
    changed = plain_listing(counted(size, what) for what, size in sizes.items() if size) or "no node, arrow or count"
    verdicts: list[Text] = [
        (
            " ",
            Span("strong", f"“{question(difference.new, change.new.answer.query)}”"),
            f" was {change.old.answer.verdict} and is now {change.new.answer.verdict}.".replace("-", " "),
        )
        for change in difference.queries
        if change.old and change.new and change.old.answer.verdict != change.new.answer.verdict
    ]
    spoilt = [
        f" The planned adjustment for “{question(difference.new, change.new.answer.query)}” is not valid now."
        for change in difference.queries
        if change.old and change.new and change.old.plan_valid and change.new.plan_valid is False
    ]
    if found[0].id != "conclusions":
        outcome: Text = " No conclusion changes."
    else:
        others = (" ", Reference("table-conclusions"), " lists the conclusions that differ.")
        outcome = (*(verdicts or [" No question changes its verdict."]), *spoilt, others)
    return opening, f"The amendment changes {changed} (", Reference("design"), ").", outcome


def _blocks(topic: Topic, difference: Difference) -> Iterator[Block]:
    with_aspect = any(line.aspect for line in topic.lines)
    lacking = "absent" if topic.id in ("nodes", "arrows") else "–"

    def row(line: Line, repeated: bool) -> Row:
        aspect = [capitalised(line.aspect)] * with_aspect
        return Row(("" if repeated else line.title, *aspect, line.before or lacking, line.after or lacking))

    names = [line.name for line in topic.lines]
    yield Table(
        f"table-{topic.id}",
        _CAPTIONS[topic.id],
        ("Subject", *["Aspect"] * with_aspect, "Before", "After"),
        tuple(row(line, line.name == previous) for line, previous in zip(topic.lines, ["", *names], strict=False)),
        align="llrr" if topic.id == "counts" else "",
        note=disclosure_note(difference.disclosure) if topic.id == "counts" else (),
    )
    for change in difference.queries if topic.id == "conclusions" else ():
        if change.old and change.new and has_new_formula(change):
            asked = question(difference.new, change.new.answer.query)
            yield Paragraph(f"For the question “{asked}”, the formula was")
            yield _formula(change.old.answer, difference.old)
            yield Paragraph("and it is now")
            yield _formula(change.new.answer, difference.new)


def _formula(answer: Answer, design: Design) -> Equations:
    assert answer.derivation is not None
    notation, formula = Notation(design), answer.derivation.formula
    sides = [notation.equation(answer.query.term, formula), *map(notation.definition, reversed(parts(formula)))]
    return Equations(tuple(EquationLine(unlit(left), unlit(right)) for left, right in sides))


def marked_picture(difference: Difference) -> GraphPicture:
    """The new design's diagram, with the nodes and edges that only the old one has."""
    old, new = (design_picture(Notation(design)) for design in (difference.old, difference.new))
    rows = list(new.rows)
    for i, row in enumerate(old.rows):
        if row not in rows:
            rows.insert(rows.index(old.rows[i - 1]) + 1 if i else 0, row)
    keys = {node.name: node.key for node in new.nodes}
    gone = [node for node in old.nodes if node.name not in keys]
    keys |= {node.name: key for key, node in enumerate(gone, max(keys.values()) + 1)}
    old_names = {node.key: node.name for node in old.nodes}
    earlier = set(old_names.values())
    changed = {change.subject[0] for change in difference.properties} | {change.subject for change in difference.nodes}

    def placed(node: GraphNode, picture: GraphPicture, mark: Mark) -> GraphNode:
        under = keys[old_names[node.under]] if picture is old and node.under is not None else node.under
        row = picture.rows[node.row] if picture.rows else None
        return replace(node, key=keys[node.name], row=rows.index(row) if row else 0, under=under, mark=mark)

    nodes = [
        placed(node, new, "added" if node.name not in earlier else "highlighted" if node.name in changed else "")
        for node in new.nodes
    ]
    nodes += [placed(node, old, "removed") for node in gone]
    before, after = _edges(old, keys), _edges(new, keys)
    edges = [replace(edge, mark="" if key in before else "added") for key, edge in after.items()]
    edges += [replace(edge, mark="removed") for key, edge in before.items() if key not in after]

    used = [row for i, row in enumerate(rows) if any(node.row == i for node in nodes)]
    nodes = [replace(node, row=used.index(rows[node.row])) for node in nodes] if rows else nodes
    marks = {node.mark for node in nodes} | {edge.mark for edge in edges}
    legend = (*dict(new.legend + old.legend).items(), *(entry for entry in _MEANINGS.items() if entry[0] in marks))
    return GraphPicture(tuple(nodes), tuple(edges), tuple(used), new.axis or old.axis, legend)


def _edges(picture: GraphPicture, keys: dict[str, int]) -> dict[tuple[str, str, str], GraphEdge]:
    names = {node.key: node.name for node in picture.nodes}
    found = {}
    for edge in picture.edges:
        tail, head = names[edge.tail], names[edge.head]
        arrow = "<->" if edge.kind == "confounding" else "->"
        found[link(tail, arrow, head)] = replace(edge, tail=keys[tail], head=keys[head])
    return found


def _in_words(picture: GraphPicture) -> str:
    names = {node.key: node.name for node in picture.nodes}
    text = alternative(picture)
    for mark, meaning in _MEANINGS.items():
        marked = [node.name for node in picture.nodes if node.mark == mark]
        marked += [f"the edge from {names[e.tail]} to {names[e.head]}" for e in picture.edges if e.mark == mark]
        text += f" {meaning}: {plain_listing(marked)}." if marked else ""
    return text
