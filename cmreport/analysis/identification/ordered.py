"""Ordered factorizations, in which complete records give each factor and nothing is weighted.

The plain form is that of Mohan, Pearl and Tian (2013); the sequential one also conditions on selections that are
summed out afterwards (Mohan and Pearl 2014).
"""

from __future__ import annotations

from cmreport.analysis.identification import calculus
from cmreport.analysis.identification.proof import Move, Proof, Prove, follow
from cmreport.analysis.identification.setting import DeadEndError, Setting, Term
from cmreport.analysis.identification.sources import Sources
from cmreport.model.graph import bits


def peel(sources: Sources, term: Term, prove: Prove, partly: bool = False) -> Proof:
    """Take off last factors while complete records give them. Unless `partly`, what is left is recorded together."""
    setting, rest = sources.setting, term.outcome
    groups: dict[int, int] = {}
    for node in bits(rest):
        groups[setting.needs[node]] = groups.get(setting.needs[node], 0) | 1 << node
    latest_first = [groups[need] for need in sorted(groups, key=lambda need: (-need.bit_count(), -need))]
    candidates = list(dict.fromkeys([*latest_first, *(1 << node for node in reversed(bits(rest)))]))

    def complete(block: int) -> bool:
        if block in (0, rest) or not setting.missing(term, block):
            return False
        given = calculus.relevant(setting, term, block, rest & ~block | term.given)
        try:
            return bool(sources.complete_records(setting.vary(term, block, given)))
        except DeadEndError:
            return False

    blocks: list[int] = []
    while block := next((candidate & rest for candidate in candidates if complete(candidate & rest)), 0):
        blocks.append(block)
        rest &= ~block
    if not partly and sum(1 for group in groups.values() if group & rest) > 1:
        raise DeadEndError
    return follow(calculus.factorize(setting, term, [rest, *reversed(blocks)], True), prove, "standardization")


def sequential(setting: Setting, term: Term, prove: Prove) -> Proof:
    moves: list[Move] = []
    while missing := setting.missing(term, term.nodes):
        if missing & term.nodes:
            raise DeadEndError
        graph, allowed = setting.context(term, term.given), setting.selections & ~setting.unknown & ~missing
        for node in reversed(bits(term.outcome & setting.variables)):
            last = 1 << node
            if setting.missing(term, last):
                extra = graph.separator(last, missing, allowed, term.nodes & ~last)
                if extra is not None and term.outcome | extra != last:
                    break
        else:
            break
        if extra:
            moves.append(calculus.marginal(setting, term, extra))
            term = moves[-1].needs[0]
        moves.append(calculus.factorize(setting, term, [term.outcome & ~last, last], True))
        term = moves[-1].needs[-1]
    if not moves or (missing and term.outcome.bit_count() > 1):
        raise DeadEndError
    proof = prove(term)
    for move in reversed(moves):
        proof = move.by(*map(prove, move.needs[:-1]), proof, method="sequential")
    return proof
