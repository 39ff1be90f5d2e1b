"""A search over single rules, backwards from the query, for what no known method recovers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from heapq import heappop, heappush
from itertools import count

from cmreport.analysis.identification import calculus
from cmreport.analysis.identification.proof import Move, Proof
from cmreport.analysis.identification.recovery import Recovery
from cmreport.analysis.identification.setting import DeadEndError, Setting, Term
from cmreport.model.graph import bits

# Known methods get a short, shallow attempt at each term: the search itself goes deep to better effect.
GOALS_PER_ATTEMPT, DEPTH_PER_ATTEMPT = 60, 3


def _candidates(setting: Setting, term: Term) -> Iterator[tuple[int, Callable[[], Move]]]:
    """Every way to take one step from the term, with its cost; actions and new nodes cost more."""

    def apply(rule: Callable[..., Move], argument: object) -> Callable[[], Move]:
        return partial(rule, setting, term, argument)

    yield 0, partial(calculus.forget, setting, term)
    missing = setting.need(term.nodes) & ~term.nodes
    yield 1, partial(_by_propensities, setting, term, missing)
    for node in bits(term.outcome):
        own = 1 << node
        yield 1, apply(calculus.factorize, [term.outcome & ~own, own])
        yield 1, apply(calculus.factorize, [own, term.outcome & ~own])
        yield 1, apply(calculus.specialize, own)
        yield 2, apply(calculus.complement, own)
    for node in bits(term.given):
        own = 1 << node
        yield 1, apply(calculus.condition, own)
        yield 1, lambda own=own: calculus.rule_1(setting, term, setting.vary(term, given=term.given & ~own))  # type: ignore[misc]
        if not own & setting.data_nodes:
            yield 3, apply(calculus.rule_2, own)
    for node in bits(term.do):
        yield 0, apply(calculus.rule_3, 1 << node)
        yield 1, apply(calculus.rule_2, 1 << node)
    for node in bits(term.nodes & setting.selections):
        yield 2, apply(calculus.cases, node)
    for node in bits((setting.visible | setting.selections) & ~term.nodes):
        own = 1 << node
        step = 1 if own & missing else 2
        yield step, apply(calculus.observe, own)
        yield step, apply(calculus.divide, own)
        yield 2, apply(calculus.tilt, own)
        yield 2, apply(calculus.marginal, own)
        yield 4, apply(calculus.rule_3, own)
    for node in setting.live:
        yield 3, apply(calculus.marginal, 1 << node)


def _by_propensities(setting: Setting, term: Term, selections: int) -> Move:
    """Divide by the probability of being in all of the selections, one factor each."""
    division = calculus.divide(setting, term, selections)
    chain = calculus.factorize(setting, division.needs[1], [1 << node for node in bits(selections)], True)
    needs = division.needs[0], *chain.needs
    return Move(term, "weighting", needs, lambda a, *b: division.build(a, chain.build(*b)), chain.because)


class Search:
    """Each move waits on its first unproved need; a proof wakes the moves that wait on it."""

    def __init__(self, recovery: Recovery) -> None:
        self.recovery = recovery
        self.waiting: dict[Term, list[tuple[int, Move]]] = {}
        self.queue: list[tuple[int, int, Term]] = []
        self.order = count()
        self.expanded: set[Term] = set()

    def run(self, goal: Term) -> Proof:
        recovery = self.recovery
        self.queue.append((0, next(self.order), goal))
        while self.queue and goal not in recovery.proofs:
            cost, _, term = heappop(self.queue)
            if term in self.expanded or (term != goal and not self._wanted(term)):
                continue
            self.expanded.add(term)
            recovery.restart(GOALS_PER_ATTEMPT, DEPTH_PER_ATTEMPT)
            with suppress(DeadEndError):
                recovery.prove(term)
            if term not in recovery.proofs:
                for step, candidate in _candidates(recovery.setting, term):
                    with suppress(DeadEndError):
                        move = candidate()
                        if term not in move.needs and not any(map(recovery.hopeless, move.needs)):
                            self._advance(cost + step, move)
            self._wake()
        if goal not in recovery.proofs:
            raise DeadEndError
        return recovery.proofs[goal]

    def _wanted(self, term: Term) -> bool:
        return any(move.term not in self.recovery.proofs for _, move in self.waiting.get(term, ()))

    def _advance(self, cost: int, move: Move) -> None:
        proofs = self.recovery.proofs
        if move.term in proofs:
            return
        for need in move.needs:
            if need not in proofs:
                self.waiting.setdefault(need, []).append((cost, move))
                heappush(self.queue, (cost, next(self.order), need))
                return
        proofs[move.term] = move.by(*(proofs[need] for need in move.needs), method="search")

    def _wake(self) -> None:
        while proved := self.waiting.keys() & self.recovery.proofs.keys():
            for term in sorted(proved):
                for cost, move in self.waiting.pop(term):
                    # Progress is cheap to continue: part of this move is already paid for.
                    self._advance(cost // 2, move)
