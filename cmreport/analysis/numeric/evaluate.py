"""The one evaluator, for self-checks, counterexamples and estimates."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from operator import add
from typing import Protocol

import numpy as np

from cmreport.analysis.numeric.table import Table, contract
from cmreport.model.expression import (
    Add,
    Expression,
    Indicator,
    Number,
    Part,
    Probability,
    Product,
    Ratio,
    Sum,
    Use,
)


class Law(Protocol):
    @property
    def levels(self) -> Mapping[str, int]: ...

    def probability(self, term: Probability) -> Table: ...


class Evaluator:
    """Turns expressions into tables over their free symbols, computing each term and named part once."""

    def __init__(self, law: Law) -> None:
        self.law = law
        self._known: dict[Probability | Part, Table] = {}

    def __call__(self, expression: Expression) -> Table:
        match expression:
            case Probability():
                if expression not in self._known:
                    self._known[expression] = self.law.probability(expression)
                return self._known[expression]
            case Use(part, at):
                if part not in self._known:
                    self._known[part] = self(part.body)
                return self._known[part].at(dict(at))
            case Sum(over, body):
                factors = [self(factor) for factor in (body.factors if isinstance(body, Product) else (body,))]
                present = {axis for factor in factors for axis in factor.axes}
                factors += [Table.constant(self.law.levels[symbol]) for symbol in over if symbol not in present]
                return contract(factors, [symbol for symbol in over if symbol in present])
            case Product(inner):
                return contract(map(self, inner), ())
            case Add(terms):
                return reduce(add, map(self, terms))
            case Ratio(numerator, denominator):
                return self(numerator) / self(denominator)
            case Indicator(selection, value):
                return Table((selection,), np.eye(2)[value])
            case Number(number):
                return Table.constant(number)
