"""Probabilities by listing every state, and formulas by plain loops: a second reading that shares no arithmetic."""

from functools import cache
from itertools import product
from math import isnan, nan, prod

import numpy as np

from cmreport.model.expression import Add, Indicator, Number, Probability, Product, Ratio, Sum, Use, free_symbols


class Enumeration:
    def __init__(self, network):
        self.tables, self.levels = network.tables, network.levels
        self.nodes = list(self.tables)
        self.states = cache(self._states)
        self.mass = cache(self._mass)
        self.part = cache(lambda part, at: self.value(part.body, dict(at)))

    def _states(self, do):
        """Every state of positive probability, as columns, with its weight."""
        columns, weights, waiting = {}, np.ones(1), list(self.nodes)
        while waiting:
            node = next(n for n in waiting if all(parent in columns for parent in self.tables[n].axes[:-1]))
            waiting.remove(node)
            table, levels = self.tables[node], self.levels[node]
            if node in dict(do):
                chances = np.tile(np.eye(levels)[dict(do)[node]], (len(weights), 1))
            else:
                chances = table.values[tuple(columns[parent] for parent in table.axes[:-1])]
                chances = np.broadcast_to(chances, (len(weights), levels))
            rows, values = np.nonzero(chances)
            columns = {name: column[rows] for name, column in columns.items()} | {node: values}
            weights = weights[rows] * chances[rows, values]
        return columns, weights

    def _mass(self, event, do):
        columns, weights = self.states(do)
        return float(weights[np.logical_and.reduce([weights > 0, *(columns[n] == v for n, v in event)])].sum())

    def value(self, expression, at):
        match expression:
            case Probability():
                outcome, given, do = (
                    tuple((node, at.get(value, value)) for node, value in event)
                    for event in (expression.outcome, expression.given, expression.do)
                )
                condition = self.mass(given, do)
                return self.mass(outcome + given, do) / condition if condition else nan
            case Sum(over, body):
                return sum(self.value(body, at | chosen) for chosen in self.settings(over))
            case Product(factors):
                values = [self.value(factor, at) for factor in factors]
                return 0 if 0 in values else prod(values)
            case Add(terms):
                return sum(self.value(term, at) for term in terms)
            case Ratio(numerator, denominator):
                top, bottom = self.value(numerator, at), self.value(denominator, at)
                return 0 if top == 0 and isnan(bottom) else top / bottom if bottom else nan
            case Use(part, fixed):
                return self.part(part, tuple((s, (at | dict(fixed))[s]) for s in part.symbols))
            case Indicator(selection, value):
                return float(at[selection] == value)
            case Number(number):
                return number

    def settings(self, symbols):
        return [dict(zip(symbols, v, strict=True)) for v in product(*(range(self.levels[s]) for s in symbols))]

    def equal(self, left, right):
        """Whether the two agree wherever the left is defined."""
        symbols = list(dict.fromkeys(free_symbols(left) + free_symbols(right)))
        pairs = [(self.value(left, at), self.value(right, at)) for at in self.settings(symbols)]
        defined = [(a, b) for a, b in pairs if not isnan(a)]
        return bool(defined) and all(abs(a - b) < 1e-9 for a, b in defined)
