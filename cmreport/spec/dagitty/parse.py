"""dagitty's model language: nodes with marks, chains of edges, and groups that may hold statements of their own."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from cmreport.model.errors import InputError
from cmreport.model.graph import Edge
from cmreport.spec import limits
from cmreport.spec.source import Problems, Scalar, choices, quoted

_TOKEN = re.compile(
    r"""(?:\#|//)[^\n]*|(?P<quoted>"(?:\\"|[^"\n])*"|“[^“”\n]*”)|(?P<edge><->|@->|<-@|--@|@--|@-@|->|<-|--)"""
    r"""|(?P<word>-?[\w.]+(?:-[\w.]+)*'*)|(?P<sign>\S)"""
)
_MARKS = {
    "exposure": ("exposure", "e", "source"),
    "outcome": ("outcome", "o", "target"),
    "adjusted": ("adjusted", "a"),
    "latent": ("latent", "l", "unobserved", "u"),
    "selected": ("selected", "s"),
}
_MARK_BY_SPELLING = {spelling: mark for mark, spellings in _MARKS.items() for spelling in spellings}
# These serve dagitty's drawing and its simulations, and have no bearing on the graph.
_NODE_SETTINGS = ("pos", "label", "eps")
_EDGE_SETTINGS = ("pos", "label", "beta", "lower", "upper", "style")


@dataclass
class Node:
    """`marks` and `place` say where each was written. `x` is the node's position from the left."""

    place: Scalar
    marks: dict[str, Scalar] = field(default_factory=dict)
    label: str = ""
    x: float = 0


@dataclass
class Model:
    nodes: dict[str, Node] = field(default_factory=dict)
    arrows: dict[Edge, Scalar] = field(default_factory=dict)
    confounded: dict[Edge, Scalar] = field(default_factory=dict)

    def marked(self, mark: str) -> list[str]:
        return [name for name, node in self.nodes.items() if mark in node.marks]


def parse_model(text: Scalar, braced: bool, problems: Problems) -> Model:
    """Read a model to its closing brace or, if it is not `braced`, to the end."""
    parser = _Parser(text, problems)
    if braced:
        parser.operand(0)
    else:
        parser.statements(1)
        if parser.kind:
            raise parser.unexpected("a node")
    return parser.model


class _Parser:
    def __init__(self, text: Scalar, problems: Problems) -> None:
        self.problems, self.model, self.written = problems, Model(), 0
        self.tokens: Iterator[tuple[str, Scalar]] = (
            (found.lastgroup, text.part(*found.span())) for found in _TOKEN.finditer(text.text) if found.lastgroup
        )
        self.kind, self.token, self.count = "", text, 0
        self.advance()

    @property
    def sign(self) -> str:
        return self.token.text if self.kind == "sign" else ""

    def advance(self) -> Scalar:
        passed = self.token
        self.kind, self.token = next(self.tokens, ("", passed))
        self.count += 1
        if self.count > limits.TOKENS:
            raise self.problems.refusal(passed, f"The model is longer than the limit of {limits.TOKENS:,} words.")
        return passed

    def unexpected(self, wanted: str) -> InputError:
        found = f"found {quoted(self.token.text)}" if self.kind else "the model ends"
        fix = "Put a name that holds spaces or signs in double quotes, and close each quote and bracket."
        return self.problems.refusal(self.token, f"Expected {wanted}, but {found}.", fix)

    def word(self, wanted: str) -> Scalar:
        if self.kind not in ("word", "quoted"):
            raise self.unexpected(wanted)
        if self.kind == "quoted":
            self.token.text = " ".join(self.token.text[1:-1].replace('\\"', '"').split())
        return self.advance()

    def statements(self, depth: int) -> list[str]:
        """Read to a closing brace, and return the nodes met on the way."""
        members: dict[str, None] = {}
        while self.kind and self.sign != "}":
            if self.sign in (";", ","):
                self.advance()
                continue
            is_group = self.sign == "{"
            left = self.operand(depth)
            members.update(dict.fromkeys(left))
            if self.kind != "edge" and left and not is_group:
                self.node_attributes(self.model.nodes[left[0]])
            while self.kind == "edge":
                edge, right = self.advance(), self.operand(depth)
                self.connect(left, edge, right)
                members.update(dict.fromkeys(left := right))
                self.edge_attributes()
        return list(members)

    def operand(self, depth: int) -> list[str]:
        if self.sign == "{":
            opening = self.advance()
            if depth == limits.NESTING:
                raise self.problems.refusal(opening, f"Groups are nested deeper than the limit of {limits.NESTING}.")
            members = self.statements(depth + 1)
            if self.sign != "}":
                raise self.problems.refusal(opening, "This brace is never closed.", "Was all of the model copied?")
            self.advance()
            return members
        name = self.word("a node")
        if self.sign == "=" and depth < 2:
            self.advance()
            self.word("a value")
            if name.text != "bb":
                self.problems.add(name, f"{quoted(name.text)} is not a setting of a model.", "Remove it.")
            return []
        if name.text == "graph" and self.sign == "[":
            self.attributes()
            return []
        if not name.text or len(name.text) > limits.LINE_LENGTH:
            raise self.problems.refusal(name, f"A name must have from 1 to {limits.LINE_LENGTH} characters.")
        self.model.nodes.setdefault(name.text, Node(name))
        if len(self.model.nodes) > limits.NODES:
            raise self.problems.refusal(name, f"There are more nodes than the limit of {limits.NODES:,}.")
        return [name.text]

    def connect(self, left: list[str], edge: Scalar, right: list[str]) -> None:
        self.written += len(left) * len(right)
        if self.written > limits.ARROWS:
            raise self.problems.refusal(edge, f"There are more arrows than the limit of {limits.ARROWS:,}.")
        if edge.text not in ("->", "<-", "<->"):
            cause = f"The edge `{edge.text}` has no settled direction, so the model is not a DAG."
            self.problems.add(edge, cause, "Write `->`, `<-`, or `<->` for a hidden common cause.")
            return
        edges = self.model.confounded if edge.text == "<->" else self.model.arrows
        for a in left:
            for b in right:
                reverse = edge.text == "<-" or (edge.text == "<->" and (b, a) in edges)
                edges.setdefault((b, a) if reverse else (a, b), edge)

    def attributes(self) -> list[tuple[Scalar, str]]:
        found = []
        if self.sign == "[":
            self.advance()
            while self.sign != "]":
                key, value = self.word("a mark or `]`"), ""
                if self.sign == "=":
                    self.advance()
                    value = self.word("a value").text
                found.append((key, value))
                if self.sign in (",", ";"):
                    self.advance()
            self.advance()
        return found

    def node_attributes(self, node: Node) -> None:
        for key, value in self.attributes():
            if mark := _MARK_BY_SPELLING.get(key.text.lower()):
                node.marks[mark] = key
                if value.lower() not in ("", "1", "true"):
                    self.problems.add(key, f"The mark {quoted(key.text)} takes no value.", "Write it alone, or not.")
            elif key.text == "label":
                node.label = value[: limits.LINE_LENGTH]
            elif key.text == "pos" and (x := re.match(r"-?\d{1,9}(\.\d*)?", value)):
                node.x = float(x[0])
            elif key.text not in _NODE_SETTINGS:
                fix = choices(key.text, [*_MARKS, *_NODE_SETTINGS])
                self.problems.add(key, f"{quoted(key.text)} is not a mark of a node.", fix)

    def edge_attributes(self) -> None:
        for key, _ in self.attributes():
            if key.text in _MARK_BY_SPELLING:
                fix = f"Mark the node in a statement of its own, as in `X [{key.text}]`."
                self.problems.add(key, f"Here {quoted(key.text)} would mark the edge, not a node.", fix)
            elif key.text not in _EDGE_SETTINGS:
                self.problems.add(
                    key, f"{quoted(key.text)} is not a setting of an edge.", choices(key.text, _EDGE_SETTINGS)
                )
