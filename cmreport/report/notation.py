"""The one LaTeX printer: nodes, events, expressions, independences, graphs and paths."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from cmreport.model.design import Design, underlying
from cmreport.model.expression import (
    Add,
    Event,
    Expression,
    Indicator,
    Number,
    Part,
    Probability,
    Product,
    Ratio,
    Sum,
    Use,
    Value,
    free_symbols,
    product,
)
from cmreport.model.graph import Path
from cmreport.report.symbols import Symbol, literal, node_symbols, value_symbols

BREAK = r"\allowbreak "
_ARROWS = {"->": r"\rightarrow", "<-": r"\leftarrow", "<->": r"\leftrightarrow"}
_INVISIBLE = re.compile(r"\\node\{\d+\}|\\(?:allowbreak|text|mathrm|mathbf|frac|substack|big[lr]?)\b|\\[,;]")
_COMMAND = re.compile(r"\\[A-Za-z]+")
# Widths in characters: of an argument list that stays on one line, and of the widest stacked fraction.
_UNBROKEN_WIDTH = 50
_FRACTION_WIDTH = 62
_LISTED_UNDER_SUM = 22
_LINES_UNDER_SUM = 3


@lru_cache(maxsize=4096)
def printed_width(latex: str) -> int:
    """Roughly how many characters wide the formula is."""
    visible = _COMMAND.sub("x", _INVISIBLE.sub("", latex))
    return len(visible) - sum(map(visible.count, "{}_^ ")) + visible.count("=")


def _bracketed(latex: str) -> str:
    return rf"\bigl[{latex}\bigr]"


def _unbroken(latex: str) -> str:
    return latex.replace(BREAK, "")


def _listed(items: Iterable[str]) -> str:
    return f", {BREAK}".join(items)


def _breakable_if_long(latex: str) -> str:
    return latex if BREAK not in latex or printed_width(latex) > _UNBROKEN_WIDTH else _unbroken(latex)


def _sum_sign(lines: Sequence[str]) -> str:
    return rf"\sum_{{{lines[0]}}}" if len(lines) == 1 else r"\sum_{\substack{" + r", \\ ".join(lines) + "}}"


@dataclass(frozen=True)
class _Scope:
    """How symbols print at one place in a formula. `bound` holds those of the enclosing sums."""

    index: str = ""
    free: frozenset[str] = frozenset()
    bound: Mapping[str, Symbol] = field(default_factory=dict)


def _scope_of(expression: Expression, beside: Expression | None) -> _Scope:
    return _Scope(free=frozenset(free_symbols(expression) + (free_symbols(beside) if beside else ())))


class Notation:
    """Every method returns LaTeX. With `index`, symbols get that subscript, as in the likelihood."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self._nodes = node_symbols(design)
        self._values, self._lettered = value_symbols(design, self._nodes)
        self._taken = {*self._nodes.values(), *self._values.values()}
        self._printed_nodes: dict[tuple[str, str], str] = {}
        self._printed_values: dict[tuple[str, str], str] = {}

    def key(self, node: str) -> int:
        return self.design.graph.index[node]

    def symbol(self, node: str, index: str = "") -> str:
        """The node's symbol alone, for pictures."""
        return _starred(self._nodes, node).latex(index)

    def node(self, node: str, index: str = "") -> str:
        """The node's symbol, marked so that a page can light it up."""
        if (node, index) not in self._printed_nodes:
            self._printed_nodes[node, index] = self._marked(node, self.symbol(node, index))
        return self._printed_nodes[node, index]

    def nodes(self, nodes: Iterable[str], index: str = "") -> str:
        return _breakable_if_long(_listed(self.node(node, index) for node in nodes))

    def node_set(self, nodes: Sequence[str]) -> str:
        return rf"\{{{self.nodes(nodes)}\}}" if nodes else r"\emptyset"

    def level(self, node: str, position: int) -> str:
        return literal(level_name(self.design, node, position))

    def value(self, symbol: str, index: str = "") -> str:
        """A free symbol of an expression: x for X."""
        return self._value(symbol, _Scope(index))

    def event(self, event: Event, index: str = "") -> str:
        """Such as "z, X* = x, m_2 = 1"."""
        return _breakable_if_long(_listed(self._settings(event, _Scope(index))))

    def expression(self, expression: Expression, beside: Expression | None = None) -> str:
        """Sums add primes to the symbols that are free in the expression, or in the one that it stands `beside`."""
        return self._print(expression, _scope_of(expression, beside))

    def equation(self, left: Expression, right: Expression) -> tuple[str, str]:
        scope = _scope_of(left, right)
        return self._print(left, scope), self._print(right, scope)

    def definition(self, part: Part) -> tuple[str, str]:
        """The two sides of the equation that defines a named part."""
        return self.equation(Use(part), part.body)

    def independence(
        self,
        left: Iterable[str],
        right: Iterable[str],
        given: Iterable[str | tuple[str, Value]] = (),
        holds: bool = True,
    ) -> str:
        """`given` holds nodes, or the pairs of an event; of those, only fixed values are shown."""
        pairs = [(item, item) if isinstance(item, str) else item for item in given]
        conditions = [self._setting(n, v, _Scope()) if isinstance(v, int) else self.node(n) for n, v in pairs]
        sign = r"\perp\!\!\!\perp" if holds else r"\not\perp\!\!\!\perp"
        statement = f"{self.nodes(left)} {sign} {BREAK}{self.nodes(right)}"
        return _breakable_if_long(statement + (rf" \mid {BREAK}{_listed(conditions)}" if conditions else ""))

    def graph(self, into: Sequence[str] = (), out_of: Sequence[str] = ()) -> str:
        """The graph without the arrows into some nodes and out of others."""
        cuts = [
            rf"\{line}{{{_unbroken(self.nodes(nodes))}}}"
            for line, nodes in (("overline", into), ("underline", out_of))
            if nodes
        ]
        return "G_{" + r"\,".join(cuts) + "}" if cuts else "G"

    def path(self, path: Path) -> str:
        links = (f" {_ARROWS[a]} {BREAK}{self.node(n)}" for a, n in zip(path.arrows, path.nodes[1:], strict=True))
        return _breakable_if_long(self.node(path.nodes[0]) + "".join(links))

    def edge(self, tail: str, arrow: str, head: str) -> str:
        return self.path(Path((tail, head), (arrow,)))

    def _marked(self, node: str, latex: str) -> str:
        key = self.design.graph.index.get(node)
        return latex if key is None else rf"\node{{{key}}}{{{latex}}}"

    def _value(self, symbol: str, scope: _Scope) -> str:
        if symbol in scope.bound:
            return self._marked(symbol, scope.bound[symbol].latex())
        if (key := (symbol, scope.index)) not in self._printed_values:
            self._printed_values[key] = self._marked(symbol, _starred(self._values, symbol).latex(scope.index))
        return self._printed_values[key]

    def _setting(self, node: str, value: Value, scope: _Scope) -> str:
        if isinstance(value, int):
            return f"{self.node(node, scope.index)} = {self.level(node, value)}"
        printed, name = self._value(value, scope), self.node(node, scope.index)
        if value == node and underlying(node) not in self._lettered:
            return printed
        return f"{name} = {printed}"

    def _settings(self, event: Event, scope: _Scope) -> list[str]:
        return [self._setting(node, value, scope) for node, value in event]

    def _print(self, expression: Expression, scope: _Scope, last: bool = True) -> str:
        """`last` says that no factor follows, which a sum or a slash would seem to take in."""
        match expression:
            case Probability():
                return self._probability(expression, scope)
            case Sum():
                printed = self._sum(expression, scope)
                return printed if last else _bracketed(printed)
            case Product(factors):
                return rf"\, {BREAK}".join(
                    self._factor(factor, scope, last and i == len(factors)) for i, factor in enumerate(factors, 1)
                )
            case Add(terms):
                return self._terms(terms, scope)
            case Ratio():
                return self._ratio(expression, scope, last)
            case Use(part, at):
                fixed = dict(at)
                arguments = [
                    self._setting(s, fixed[s], scope) if s in fixed else self._value(s, scope) for s in part.symbols
                ]
                name = ("" if len(part.letter) == 1 else "\\") + f"{part.letter}_{{{part.number}}}"
                return f"{name}({_breakable_if_long(_listed(arguments))})" if arguments else name
            case Indicator(selection, value):
                return rf"\mathbf{{1}}({self._value(selection, scope)} = {value})"
            case Number(number):
                return f"{number:g}"

    def _factor(self, factor: Expression, scope: _Scope, last: bool) -> str:
        if isinstance(factor, Add) or (isinstance(factor, Number) and factor.value < 0):
            return _bracketed(self._print(factor, scope))
        return self._print(factor, scope, last)

    def _probability(self, term: Probability, scope: _Scope) -> str:
        given = self._settings(term.given, scope)
        if term.do:
            given.insert(0, rf"\mathrm{{do}}({_listed(self._settings(term.do, scope))})")
        outcome = _listed(self._settings(term.outcome, scope))
        return _breakable_if_long(rf"p({outcome} \mid {BREAK}{_listed(given)})" if given else f"p({outcome})")

    def _sum(self, total: Sum, scope: _Scope) -> str:
        bound = dict(scope.bound)
        for name in total.over:
            symbol = bound.get(name) or _starred(self._values, name)
            if name in bound or name in scope.free:
                symbol = replace(symbol, primes=symbol.primes + 1)
                while replace(symbol, star=False) in self._taken or symbol in bound.values():
                    symbol = replace(symbol, primes=symbol.primes + 1)
            bound[name] = symbol
        inner = replace(scope, bound=bound)
        limits: list[str] = []
        for name in total.over:
            printed = self._value(name, inner)
            if limits and printed_width(limits[-1] + printed) < _LISTED_UNDER_SUM:
                limits[-1] += f", {printed}"
            else:
                limits.append(printed)
        signs = [_sum_sign(limits[i : i + _LINES_UNDER_SUM]) for i in range(0, len(limits), _LINES_UNDER_SUM)]
        return rf"\; {BREAK}".join(signs) + " " + self._factor(total.body, inner, True)

    def _terms(self, terms: Sequence[Expression], scope: _Scope) -> str:
        printed = ""
        for term in terms:
            first, *rest = term.factors if isinstance(term, Product) else (term,)
            if isinstance(first, Number) and first.value < 0:
                printed += f" - {BREAK}" + self._factor(product([Number(-first.value), *rest]), scope, True)
            else:
                printed += (f" + {BREAK}" if printed else "") + self._print(term, scope)
        return printed.strip()

    def _ratio(self, ratio: Ratio, scope: _Scope, last: bool) -> str:
        above, below = self._print(ratio.numerator, scope), self._print(ratio.denominator, scope)
        if max(printed_width(above), printed_width(below)) <= _FRACTION_WIDTH:
            return rf"\frac{{{_unbroken(above)}}}{{{_unbroken(below)}}}"
        above, below = (
            _bracketed(side) if isinstance(operand, Sum | Product | Add | Ratio) else side
            for side, operand in ((above, ratio.numerator), (below, ratio.denominator))
        )
        printed = rf"{above} \,\big/\, {BREAK}{below}"
        return printed if last else _bracketed(printed)


def level_name(design: Design, node: str, position: int) -> str:
    """A value as the spec writes it. A data node's last position is NA."""
    variable = design.variables.get(underlying(node))
    if not variable or not variable.values:
        return str(position)
    return variable.values[position] if position < len(variable.values) else "NA"


def _starred(symbols: Mapping[str, Symbol], node: str) -> Symbol:
    return replace(symbols[underlying(node)], star=True) if node.endswith("*") else symbols[node]
