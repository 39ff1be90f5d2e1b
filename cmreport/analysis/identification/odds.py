"""The odds-ratio parameterization (Chen 2007; Nabi et al. 2020; Malinsky et al. 2022).

Suppose that each selection is independent of what it measures, given everything else. Then the joint law is that of
the complete records times one odds term for each set of selections that depend on each other, and no term depends
on what its own selections measure. Each term follows from its pattern of missingness and the terms below it.
"""

from __future__ import annotations

from cmreport.analysis.identification import calculus
from cmreport.analysis.identification.proof import Claim, Move, Proof
from cmreport.analysis.identification.setting import DeadEndError, Term
from cmreport.analysis.identification.sources import Sources
from cmreport.model.expression import Expression, Part, Use, product, ratio, summed
from cmreport.model.graph import bits

MOST_ODDS_TERMS = 130


def odds_ratio(sources: Sources, term: Term) -> Proof:
    setting = sources.setting
    indicators = (setting.need(term.outcome) | term.outcome & setting.selections) & ~term.given
    if indicators.bit_count() < 2 or term.outcome & term.fixed or setting.around(indicators) & ~term.given:
        raise DeadEndError
    full = setting.vary(term, term.outcome | indicators)

    def measured(selections: int) -> int:
        return sum(1 << node for node in bits(term.outcome & setting.variables) if setting.needs[node] & selections)

    def recorded(outcome: int, given: int, ones: int) -> Expression:
        if not sources.on_record(wanted := setting.vary(full, outcome, given, one=ones)):
            raise DeadEndError
        return sources.recorded(wanted)

    complete = recorded(full.outcome, term.given, indicators)
    odds: dict[int, Expression] = {}
    neighbours, claims = {}, []
    for node in bits(indicators):
        own = 1 << node
        blanket = calculus.relevant(setting, full, own, full.nodes & ~own) | term.given
        if blanket & measured(own):
            raise DeadEndError
        neighbours[node] = blanket & indicators
        if measured(own):
            claims.append(Claim(own, measured(own), full.nodes & ~own & ~measured(own), full))
        others = (blanket | setting.need(blanket)) & indicators
        chances = [recorded(own, blanket | others, others | one) for one in (0, own)]
        odds[own] = Use(Part("lambda", 0, ratio(*chances)))
    cliques = list(odds)
    for clique in cliques:
        for node in bits(indicators & ~((1 << clique.bit_length()) - 1)):
            if not clique & ~neighbours[node]:
                cliques.append(larger := clique | 1 << node)
                if len(cliques) > MOST_ODDS_TERMS + indicators.bit_count():
                    raise DeadEndError
                pattern = recorded(full.outcome & ~measured(larger), term.given, indicators & ~larger)
                below = [factor for members, factor in odds.items() if not members & ~larger]
                expected = summed(setting.names(measured(larger)), product([complete, *below]))
                odds[larger] = Use(Part("lambda", 0, ratio(pattern, expected)))
    formula = product([complete, summed(setting.names(indicators & ~term.outcome), product(odds.values()))])
    return Move(term, "odds ratio", (), lambda: formula, tuple(claims)).by(method="odds ratio")
