"""Algebra that needs no graph: sum out, pull out and cancel."""

from __future__ import annotations

from cmreport.model.expression import (
    ONE,
    Expression,
    Probability,
    Product,
    Ratio,
    Sum,
    free_symbols,
    leaves,
    operands,
    product,
    ratio,
    rebuild,
    summed,
)

Factors = list[Expression]


def size(expression: Expression) -> int:
    return sum(1 for _ in leaves(expression))


def simplify(expression: Expression) -> Expression:
    """Fractions are put over one line only where that cancels something, or undoes a fraction of fractions."""
    original = expression = rebuild(expression, simplify)
    body = expression.body if isinstance(expression, Sum) else expression
    if isinstance(expression, Sum):
        expression = _sum(expression)
    elif isinstance(expression, Product | Ratio):
        expression = _cancel(*_fraction(expression))
    stacked = isinstance(original, Ratio) and any(isinstance(side, Ratio) for side in operands(original))
    worthwhile = stacked or size(expression) < size(original) or not _fraction(body)[1]
    return expression if worthwhile else original


def _fraction(expression: Expression) -> tuple[Factors, Factors]:
    match expression:
        case Product(factors):
            split = [_fraction(factor) for factor in factors]
            return [f for top, _ in split for f in top], [f for _, bottom in split for f in bottom]
        case Ratio(numerator, denominator):
            (a, b), (c, d) = _fraction(numerator), _fraction(denominator)
            return a + d, b + c
    return [expression], []


def _cancel(top: Factors, bottom: Factors) -> Expression:
    left = []
    for factor in bottom:
        if factor in top:
            top.remove(factor)
        else:
            left.append(factor)
    return ratio(product(top), product(left))


def _sum(expression: Sum) -> Expression:
    top, bottom = _fraction(expression.body)
    over = dict.fromkeys(expression.over)
    symbols = [set(free_symbols(factor)) for factor in top + bottom]
    users = {symbol: [i for i, used in enumerate(symbols) if symbol in used] for symbol in over}
    changed = True
    while changed:
        changed = False
        for symbol in list(over):
            if len(users[symbol]) == 1 and (i := users[symbol][0]) < len(top):
                factor = top[i]
                if isinstance(factor, Probability) and any(value == symbol for _, value in factor.outcome):
                    outcome = tuple(pair for pair in factor.outcome if pair[1] != symbol)
                    top[i] = Probability(outcome, factor.given, factor.do) if outcome else ONE
                    del over[symbol]
                    if not outcome:
                        for other in symbols[i] & over.keys():
                            users[other].remove(i)
                    changed = True
    inside = {i for symbol in over for i in users[symbol]}

    def pick(factors: Factors, start: int, summing: bool) -> Factors:
        return [factor for i, factor in enumerate(factors, start) if (i in inside) == summing]

    body = ratio(product(pick(top, 0, True)), product(pick(bottom, len(top), True)))
    return _cancel([*pick(top, 0, False), summed(over, body)], pick(bottom, len(top), False))
