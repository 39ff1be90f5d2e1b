"""The author's case for the graph, the absences that the answers rest on, and what data could refute."""

from __future__ import annotations

from typing import NamedTuple

from cmreport.report.context import Context
from cmreport.report.document import Block, Lit, Math, Paragraph, Prose, Reference, Row, Section, Span, Table, Text
from cmreport.report.phrases import counted, joined, listing, plain_listing
from cmreport.report.sections.assumptions_implied import implication_blocks, term

TABLE = "assumptions-table"
_MOST_FLAGGED = 15


class _Link(NamedTuple):
    tail: str
    arrow: str
    head: str


class _Claim(NamedTuple):
    """What the edges of one row share. `questions` are the numbers of those that need their absence."""

    arrow: str
    head: str
    present: bool
    justification: str
    citation: str
    questions: tuple[int, ...]


def section(context: Context) -> Section | None:
    blocks = [*_assumptions(context), *implication_blocks(context)]
    return Section("assumptions", "Assumptions", tuple(blocks)) if blocks else None


def _link(context: Context, tail: str, arrow: str, head: str) -> _Link:
    """A hidden common cause is the same whichever end is named first."""
    if arrow == "<->":
        tail, head = sorted(
            (tail, head), key=lambda node: (node in context.design.selections, context.notation.key(node))
        )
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
    claims: dict[_Claim, list[str]] = {}
    for link in dict.fromkeys((*stated, *needed)):
        case = stated.get(link)
        said = (case.present, case.justification, case.citation) if case else (False, "", "")
        claim = _Claim(link.arrow, link.head, *said, tuple(needed.get(link, ())))
        claims.setdefault(claim, []).append(link.tail)
    flagged = [claim for claim in claims if claim.questions and not claim.justification and not claim.citation]
    unjustified = sum(len(claims[claim]) for claim in flagged)
    unlisted = sum(len(claims.pop(claim)) for claim in flagged[_MOST_FLAGGED:])
    rows = [(_statement(context, c, tails), _use(context, c.questions), _case(c)) for c, tails in claims.items()]
    columns = (0, 1, 2) if needed else (0, 2)
    table = Table(
        TABLE,
        "Assumptions of the diagram, and the authors’ justification for each.",
        tuple(("Assumption", "Needed for", "Justification")[column] for column in columns),
        tuple(Row(tuple(row[column] for column in columns)) for row in rows),
        widths=((0.48, 0.14, 0.38) if stated else (0.66, 0.18, 0.16)) if needed else (0.5, 0.5),
        note=_note(context, unlisted, bool(needed)),
    )
    return [Paragraph(_introduction(bool(stated), len(needed), unjustified)), table]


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
    return (text, f" No justification is given for {unjustified} of these {needed} absences.")


def _note(context: Context, unlisted: int, needed: bool) -> str:
    reliances = [advice.reliance for advice in context.analysis.advice if advice.reliance]
    sentences = []
    if unlisted:
        sentences.append(f"Not listed: {counted(unlisted, 'further absence')} without a justification.")
    if needed:
        sentences.append("Absences were tried one at a time.")
    if any(reliance.untried or reliance.unsettled for reliance in reliances):
        sentences.append("Some could not be tried or settled, so the answers may depend on others too.")
    return " ".join(sentences)


def _statement(context: Context, claim: _Claim, tails: list[str]) -> Text:
    design, notation = context.design, context.notation
    lead = "A possible" if claim.present else "No"
    others = plain_listing((term(design, tail) for tail in tails), "and" if claim.present else "or")
    if claim.arrow == "->":
        sentence = f"{lead} direct effect of {others} on {term(design, claim.head)}"
    else:
        sentence = f"{lead} hidden cause that {term(design, claim.head)} shares with {others}"
    head = notation.key(claim.head)
    edges = []
    for tail in tails:
        ends = notation.key(tail), head
        edges.append(Lit(Math(notation.edge(tail, claim.arrow, claim.head)), ends, (ends,) if claim.present else ()))
    return (sentence, " (" if claim.present else " (no ", listing(edges, "and" if claim.present else "or"), ")")


def _use(context: Context, numbers: tuple[int, ...]) -> str:
    if not numbers:
        return ""
    if len(context.design.queries) == 1:
        return "The question"
    return f"Question{'s' * (len(numbers) > 1)} {plain_listing(map(str, numbers))}"


def _case(claim: _Claim) -> Text:
    parts: list[Text] = [Prose(claim.justification)] if claim.justification else []
    if claim.citation:
        parts.append(Span("note", f"Source: {claim.citation}"))
    return joined(parts, " ") if parts else Span("flag", "None given")
