"""Expressions as JSON."""

from __future__ import annotations

from typing import Any

from cmreport.model.design import Design, data_node
from cmreport.model.expression import (
    Add,
    Expression,
    Indicator,
    Number,
    Probability,
    Product,
    Ratio,
    Sum,
    Use,
    substitute,
)

Json = Any


class FormulaWriter:
    """Writes the formulas of one query. `where` collects the named parts that they use."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._names: dict[Use, str] = {}
        self.where: dict[str, Json] = {}

    def __call__(self, expression: Expression) -> Json:
        match expression:
            case Probability(outcome, given, do):
                return {key: dict(event) for key, event in (("p", outcome), ("given", given), ("do", do)) if event}
            case Sum(over, body):
                return {"sum": {symbol: symbol for symbol in over}, "of": self(body)}
            case Product(factors):
                return {"product": [self(factor) for factor in factors]}
            case Add(terms):
                return {"add": [self(term) for term in terms]}
            case Ratio(numerator, denominator):
                return {"ratio": [self(numerator), self(denominator)]}
            case Number(number):
                return number
            case Indicator(selection, value):
                selected = self(self._selected(selection))
                return selected if value else {"add": [1, {"product": [-1, selected]}]}
            case Use():
                return {"use": self._name(expression)}

    def _name(self, use: Use) -> str:
        """JSON's parts take no arguments, so a part at fixed values is a part of its own."""
        if use not in self._names:
            body = self(substitute(use.part.body, dict(use.at)))
            name = use.part.name + "".join(f" {symbol}={value}" for symbol, value in use.at)
            while self.where.get(name, body) != body:
                name += "'"
            self._names[use], self.where[name] = name, body
        return self._names[use]

    def _selected(self, selection: str) -> Probability:
        """The indicator of being selected is the selection's law given anything that implies it."""
        design = self._design
        implying = [(data_node(variable), 0) for variable in design.selections[selection].measures]
        implying += [(s.name, 1) for s in design.selections.values() if s.within == selection and s.known]
        outcome = ((selection, selection),)
        return Probability(outcome, given=(implying[0],)) if implying else Probability(outcome, do=((selection, 1),))
