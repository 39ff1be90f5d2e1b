"""The author's case for the graph, the absences that the answers rest on, and what data could refute."""

from __future__ import annotations

from typing import NamedTuple

from cmreport.analysis.implications import Implication
from cmreport.model.study import Assumption
from cmreport.report.context import Context
from cmreport.report.document import Block, Lit, Math, Paragraph, Prose, Reference, Row, Section, Span, Table, Text
from cmreport.report.phrases import capitalised, counted, joined, label, plain_listing, words

TABLE = "assumptions-table"
_MOST_UNJUSTIFIED = 15


class _Link(NamedTuple):
    tail: str
    arrow: str
    head: str


def section(context: Context) -> Section | None:
    blocks = [*_assumptions(context), *_implications(context)]
    return Section("assumptions", "Assumptions", tuple(blocks)) if blocks else None


def _link(context: Context, tail: str, arrow: str, head: str) -> _Link:
    """A hidden common cause is the same whichever end is named first."""
    if arrow == "<->" and context.notation.key(head) < context.notation.key(tail):
        tail, head = head, tail
    return _Link(tail, arrow, head)


def _needed(context: Context) -> dict[_Link, list[int]]:
    """The absent edges that would break an answer, each with the numbers of those questions; most needed first."""
    needed: dict[_Link, list[int]] = {}
    for number, advice in enumerate(context.analysis.advice, 1):
        for addition in advice.reliance.breaking if advice.reliance else ():
            arrow = "->" if addition.kind == "arrow" else "<->"
            needed.setdefault(_link(context, addition.tail, arrow, addition.head), []).append(number)
    return dict(sorted(needed.items(), key=lambda item: -len(item[1])))


def _assumptions(context: Context) -> list[Block]:
    stated = {_link(context, a.tail, a.arrow, a.head): a for a in context.design.assumptions}
    needed = _needed(context)
    if not stated and not needed:
        return []
    justified = {link for link, assumption in stated.items() if assumption.justification or assumption.citation}
    unjustified = [link for link in needed if link not in justified]
    unstated = [link for link in needed if link not in stated]
    rows = [
        (_statement(context, link, stated.get(link)), _use(context, needed.get(link, [])), _case(stated.get(link)))
        for link in (*stated, *unstated[:_MOST_UNJUSTIFIED])
    ]
    columns = (0, 1, 2) if needed else (0, 2)
    table = Table(
        TABLE,
        "Assumptions of the diagram, and the authors’ justification for each.",
        tuple(("Assumption", "Needed for", "Justification")[column] for column in columns),
        tuple(Row(tuple(row[column] for column in columns)) for row in rows),
        widths=(0.42, 0.16, 0.42) if needed else (0.42, 0.58),
        note=_note(context, len(unstated) - _MOST_UNJUSTIFIED, bool(needed)),
    )
    return [Paragraph(_introduction(bool(stated), len(needed), len(unjustified))), table]


def _introduction(stated: bool, needed: int, unjustified: int) -> Text:
    listed = ["the assumptions that the authors state"] * stated
    listed += ["the absences without which a question is proved to have no answer"] * bool(needed)
    text: Text = (
        "An arrow only allows an effect; it is an absent arrow, or an absent hidden common cause, that makes a claim. ",
        Reference(TABLE),
        f" lists {plain_listing(listed)}.",
    )
    if not needed:
        return text
    if not unjustified:
        return (text, " Each of these absences has a justification.")
    if unjustified == needed:
        return (text, " No justification is given for ", "that absence." if needed == 1 else "these absences.")
    return (text, f" No justification is given for {counted(unjustified, 'absence')} of the {needed}.")


def _note(context: Context, unlisted: int, needed: bool) -> str:
    reliances = [advice.reliance for advice in context.analysis.advice if advice.reliance]
    sentences = []
    if unlisted > 0:
        sentences.append(f"Not listed: {counted(unlisted, 'further absence')} without a justification.")
    if needed:
        sentences.append("Absences were tried one at a time.")
    if any(reliance.untried or reliance.unsettled for reliance in reliances):
        sentences.append("Some could not be tried or settled, so the answers may depend on others too.")
    return " ".join(sentences)


def _statement(context: Context, link: _Link, assumption: Assumption | None) -> Text:
    notation = context.notation
    present = assumption is not None and assumption.present
    tail, head = _term(context, link.tail), _term(context, link.head)
    if link.arrow == "->":
        claim = f"{'A possible' if present else 'No'} direct effect of {tail} on {head}"
    else:
        claim = f"{'A possible' if present else 'No'} hidden common cause of {tail} and {head}"
    keys = notation.key(link.tail), notation.key(link.head)
    edge = Lit(Math(notation.edge(*link)), keys, (keys,) if present else ())
    return (claim, " (" if present else " (no ", edge, ")")


def _term(context: Context, node: str) -> str:
    """A selection's label is often no noun, so it is quoted."""
    design = context.design
    return f"being in “{label(design, node)}”" if design.kind(node) == "selection" else words(design, node)


def _use(context: Context, numbers: list[int]) -> str:
    if not numbers:
        return ""
    if len(context.design.queries) == 1:
        return "The question"
    return f"Question{'s' * (len(numbers) > 1)} {plain_listing(map(str, numbers))}"


def _case(assumption: Assumption | None) -> Text:
    if assumption is None or not (assumption.justification or assumption.citation):
        return Span("flag", "None given")
    parts: list[Text] = [Prose(assumption.justification)] if assumption.justification else []
    if assumption.citation:
        parts.append(Span("note", f"Source: {assumption.citation}"))
    return joined(parts, " ")


def _implications(context: Context) -> list[Block]:
    implications = context.analysis.implications
    if not implications.found:
        return []
    rows = [_implication(context, implication) for implication in implications.found]
    columns = 3 if any(implication.among for implication in implications.found) else 2
    text = (
        "The diagram can be checked in part. It implies the independences in ",
        Reference("implications"),
        ", each among things that are on record for the same people. If the data clearly contradict one, the "
        "diagram is wrong; agreement does not show that it is right.",
    )
    table = Table(
        "implications",
        "Independences that the diagram implies and that the study’s data can test.",
        ("Independence", "In words", "Among")[:columns],
        tuple(Row(row[:columns]) for row in rows),
        note=f"The list stops at {len(rows)}; there may be more." if implications.more else "",
    )
    return [Paragraph(text), table]


def _implication(context: Context, implication: Implication) -> tuple[Text, ...]:
    design, notation = context.design, context.notation
    left, right, given = implication.left, implication.right, implication.given
    sentence = capitalised(f"{_term(context, left)} and {_term(context, right)} are independent")
    if given:
        sentence += f", given {plain_listing(_term(context, node) for node in given)}"
    statement = Math(notation.independence([left], [right], given))
    among = plain_listing(label(design, selection) for selection in implication.among)
    return Lit(statement, tuple(map(notation.key, (left, right, *given)))), sentence, among or "Everyone"
