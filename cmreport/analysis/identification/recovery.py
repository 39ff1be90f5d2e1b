"""Recover a term from what is on record, by the simplest known method that works."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from math import inf
from typing import NamedTuple

from cmreport.analysis.identification import calculus, effects, ordered
from cmreport.analysis.identification.adjustment import has_adjustment, minimal_sets
from cmreport.analysis.identification.odds import odds_ratio
from cmreport.analysis.identification.proof import Move, Proof, follow
from cmreport.analysis.identification.setting import DeadEndError, Setting, Term
from cmreport.analysis.identification.sources import Sources
from cmreport.analysis.identification.weighting import Weighting
from cmreport.model.graph import bits

MOST_DEPTH = 40
SETS_TRIED = 4


class Failure(NamedTuple):
    """The terms on which every method for another one stuck, and the tests that the methods took to get there."""

    obstacles: tuple[Term, ...]
    tests: int


class Recovery:
    """A depth-first prover. Proofs are kept for good; failures only until `restart`, as a cycle may have caused one.

    A term that has failed before fails again unless one of its obstacles gives way, so only those are tried again.
    """

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.sources = Sources(setting)
        self.proofs: dict[Term, Proof] = {}
        self.hopeless: Callable[[Term], bool] = lambda _: False
        self.dead_ends: set[Term] = set()
        self._full_law = Term(setting.recorded | setting.selections)
        # By the term, and by whether the full law was at hand.
        self._failures: dict[tuple[Term, bool], Failure] = {}
        self._tried: set[Term] = set()
        self._goals_left, self._depth_left = inf, MOST_DEPTH
        self._is_shallow = False
        # Of the term in hand: its obstacles so far, and the tests spent on other terms for it.
        self._obstacles: list[Term] = []
        self._delegated = 0

    def restart(self, goals: float = inf, depth: int = MOST_DEPTH) -> None:
        self._tried.clear()
        self._obstacles = []
        self._goals_left, self._depth_left = goals, depth
        self._is_shallow = depth < MOST_DEPTH

    def prove(self, term: Term) -> Proof:
        if proof := self.proofs.get(term) or self._attempt(term):
            return proof
        self._obstacles.append(term)
        raise DeadEndError

    def _attempt(self, term: Term) -> Proof | None:
        if term in self._tried:
            return None
        failure = self._failures.get(key := (term, self._full_law in self.proofs))
        if not failure and (proof := self.sources.lookup(term)):
            return self.proofs.setdefault(term, proof)
        if self._goals_left <= 0 or not self._depth_left:
            return None
        self._tried.add(term)
        if self.hopeless(term):
            return None
        setting, proof = self.setting, None
        self._goals_left -= 1
        self._depth_left -= 1
        obstacles, delegated, tests = self._obstacles, self._delegated, setting.tests_left
        if failure and not any(other in self.proofs or self._attempt(other) for other in failure.obstacles):
            setting.spend(failure.tests)
        else:
            self._obstacles, self._delegated, before = [], 0, setting.tests_left
            if not (proof := self._by_any_method(term)):
                self._failures[key] = Failure(tuple(self._obstacles), before - setting.tests_left - self._delegated)
        self._obstacles, self._delegated = obstacles, delegated + tests - setting.tests_left
        self._depth_left += 1
        if not proof and not self._is_shallow:
            self.dead_ends.add(term)
        return proof

    def _by_any_method(self, term: Term) -> Proof | None:
        for method in self._methods(term):
            try:
                return self.proofs.setdefault(term, method(term))
            except DeadEndError:
                continue
        return None

    def _methods(self, term: Term) -> Iterator[Callable[[Term], Proof]]:
        """The methods that suit the term, the simplest first."""
        if term.zeros:
            yield self._excluded
        if term.do:
            yield from (self._without_actions, self.sources.match, self._adjust, self._by_districts, self._forget)
            yield self._among_selected
            if term.nodes & self.setting.selections:
                yield from (self._weight, self._joint)
            return
        yield self.sources.complete_records
        if self.sources.external:
            yield self.sources.match
        yield self._trim
        if term.outcome & term.fixed:
            yield from (self._specialize, self._along_graph, self._cases, self._complement)
        elif term.outcome & self.setting.selections:
            yield from (self._along_graph, self._weight, self._cases, self._odds, self._under_actions)
        else:
            yield from (self._reach_conditions, self._bayes, self._peel, self._standardize, self._sequential)
            yield from (self._weight, self._odds)
            yield from (partial(self._peel, partly=True), self._outside_weights, self._among_selected, self._split)
            yield from (self._along_graph, self._cases, self._from_wider_law)
        yield self._forget

    def _follow(self, move: Move, method: str = "") -> Proof:
        return follow(move, self.prove, method)

    def _excluded(self, term: Term) -> Proof:
        return self._follow(calculus.excluded(self.setting, term))

    def _without_actions(self, term: Term) -> Proof:
        return effects.without_actions(self.setting, term, self.prove)

    def _specialize(self, term: Term) -> Proof:
        return self._follow(calculus.specialize(self.setting, term, term.outcome))

    def _complement(self, term: Term) -> Proof:
        left_out = term.outcome & term.zeros
        return self._follow(calculus.complement(self.setting, term, left_out & -left_out))

    def _available(self, term: Term) -> int:
        setting = self.setting
        return setting.recorded & ~setting.behind(setting.selections & ~(term.given & term.ones))

    def _trim(self, term: Term) -> Proof:
        return self._follow(calculus.forget(self.setting, term, keep=term.ones))

    def _forget(self, term: Term) -> Proof:
        return self._follow(calculus.forget(self.setting, term))

    def _harmless(self, term: Term, nodes: int) -> int:
        """As many of the selections that these nodes need as can be conditioned on without changing the term."""
        setting, harmless = self.setting, 0
        for node in bits(self.setting.missing(term, nodes) & ~term.nodes):
            if not setting.enclosing[node] & ~(term.given | harmless):
                try:
                    calculus.observe(setting, term, harmless | 1 << node)
                except DeadEndError:
                    continue
                harmless |= 1 << node
        return harmless

    def _among_selected(self, term: Term) -> Proof:
        return self._follow(calculus.observe(self.setting, term, self._harmless(term, term.nodes)))

    def _reach_conditions(self, term: Term) -> Proof:
        """Move to those who have some more of the conditions on record."""
        harmless = self._harmless(term, term.given)
        useful = 0
        for node in bits(harmless and term.given & self.setting.variables):
            if not (need := self.setting.missing(term, 1 << node)) & ~harmless:
                useful |= need
        return self._follow(calculus.observe(self.setting, term, useful))

    def _split(self, term: Term) -> Proof:
        """First what is on record already, and then the rest given that."""
        if (known := term.outcome & self._available(term)) in (0, term.outcome):
            raise DeadEndError
        return self._follow(calculus.factorize(self.setting, term, [known, term.outcome & ~known], True))

    def _peel(self, term: Term, partly: bool = False) -> Proof:
        return ordered.peel(self.sources, term, self.prove, partly)

    def _sequential(self, term: Term) -> Proof:
        return ordered.sequential(self.setting, term, self.prove)

    def _standardize(self, term: Term) -> Proof:
        """Average over variables that separate the outcome from the selections, all of them or the next ones."""
        setting = self.setting
        missing = self.setting.missing(term, term.nodes)
        if not missing or missing & term.nodes:
            raise DeadEndError
        following = sum(1 << node for node in bits(missing) if not setting.enclosing[node] & missing)
        reached = missing | term.given
        earlier = sum(
            1 << v for v in bits(setting.recorded) if missing & ~setting.needs[v] and not setting.needs[v] & ~reached
        )
        choices = [(missing, earlier), (following, self._available(term))]
        choices += [(missing, law.nodes & setting.variables) for law in self.sources.external if not law.do]
        graph = setting.context(term, term.given)
        early = term.outcome & earlier
        if early not in (0, term.outcome):
            covariates = graph.separator(term.outcome & ~early, missing, earlier, term.given | early)
            return self._follow(calculus.marginal(setting, term, covariates or 0))
        for selections, allowed in dict.fromkeys([*choices, (missing, setting.visible)]):
            if covariates := graph.separator(term.outcome, selections, allowed, term.given):
                with suppress(DeadEndError):
                    average = calculus.average(setting, term, covariates)
                    selected = self._follow(calculus.observe(setting, average.needs[0], selections))
                    return average.by(selected, self.prove(average.needs[1]), method="standardization")
        raise DeadEndError

    def _bayes(self, term: Term) -> Proof:
        unavailable = term.given & self.setting.variables & ~self._available(term)
        return self._follow(calculus.condition(self.setting, term, unavailable))

    def _joint(self, term: Term) -> Proof:
        return self._follow(calculus.condition(self.setting, term, term.given))

    def _under_actions(self, term: Term) -> Proof:
        """Weight in a world where a condition is set by force, which cuts the paths through it."""
        for node in bits(term.given & self.setting.variables):
            with suppress(DeadEndError):
                return follow(calculus.rule_2(self.setting, term, 1 << node), self._weight)
        raise DeadEndError

    def _weight(self, term: Term) -> Proof:
        if term.outcome & term.fixed:
            return self._specialize(term)
        return Weighting(self.setting, term, self.prove).proof()

    def _odds(self, term: Term) -> Proof:
        return odds_ratio(self.sources, term)

    def _outside_weights(self, term: Term) -> Proof:
        """Weight by sampling fractions that are known from outside."""
        setting = self.setting
        for law in self.sources.external:
            if (selection := law.outcome & setting.selections) and not law.do:
                with suppress(DeadEndError):
                    if extra := law.given & setting.variables & ~term.nodes:
                        return self._follow(calculus.marginal(setting, term, extra))
                    return self._follow(calculus.tilt(setting, term, selection), "weighting")
        raise DeadEndError

    def _along_graph(self, term: Term) -> Proof:
        """The chain rule in causal order, with all that no selection affects taken together."""
        setting = self.setting
        affected = term.outcome & setting.graph.descendants(term.outcome & setting.selections)
        blocks = [1 << node for node in bits(affected or term.outcome)]
        if affected and affected != term.outcome:
            blocks.insert(0, term.outcome & ~affected)
        with suppress(DeadEndError):
            return self._follow(calculus.factorize(setting, term, blocks, True))
        for law in self.sources.external:
            if (shared := term.outcome & law.outcome) not in (0, term.outcome):
                with suppress(DeadEndError):
                    return self._follow(calculus.factorize(setting, term, [shared, term.outcome & ~shared], True))
        raise DeadEndError

    def _cases(self, term: Term) -> Proof:
        setting = self.setting
        loose = term.nodes & setting.selections & ~term.fixed
        deciding = loose & (setting.need(term.nodes) | setting.around(term.nodes & setting.selections))
        for node in bits(deciding & term.given or deciding & setting.around(loose)):
            return self._follow(calculus.cases(setting, term, node))
        raise DeadEndError

    def _from_wider_law(self, term: Term) -> Proof:
        setting = self.setting
        if term.given & setting.variables:
            return self._follow(calculus.condition(setting, term, term.given & setting.variables))
        causes = setting.graph.ancestors(term.outcome)
        for wider in (causes & setting.visible, setting.recorded):
            with suppress(DeadEndError):
                return self._follow(calculus.marginal(setting, term, wider & ~term.nodes))
        # The full law is too hard to seek for this, but another query may have proved it.
        if self._full_law in self.proofs:
            return self._follow(calculus.marginal(setting, term, self._full_law.outcome & ~term.nodes))
        raise DeadEndError

    def _adjust(self, term: Term) -> Proof:
        setting, graph = self.setting, self.setting.graph
        choices = list(
            islice(minimal_sets(graph, term, setting.visible), SETS_TRIED) if has_adjustment(graph, term) else ()
        )
        # A wider set may also separate the outcome from the selections (Correa, Tian and Bareinboim 2018).
        back_door, allowed = graph.cut(out_of=term.do), setting.visible & ~graph.descendants(term.do)
        for apart in (term.do, term.do | self.setting.missing(term, term.nodes) & ~term.nodes):
            choices.append(back_door.separator(term.outcome, apart, allowed, term.given) or 0)
        for covariates in dict.fromkeys(choices):
            with suppress(DeadEndError):
                return effects.back_door(setting, term, covariates, self.prove)
        return effects.front_door(setting, setting.project(graph, setting.visible | term.nodes), term, self.prove)

    def _by_districts(self, term: Term) -> Proof:
        setting = self.setting
        graph = setting.project(setting.design.graph, setting.visible | term.nodes)
        worlds = tuple(dict.fromkeys([0, *(law.do for law in self.sources.external)]))
        return effects.by_districts(setting, graph, term, self._leaf, worlds)

    def _leaf(self, term: Term) -> Proof:
        """A factor under an experiment's actions must come from that experiment."""
        return self.sources.match(term) if term.do else self.prove(term)
