"""Decide queries about one design: a formula, a witness against any formula, or neither."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from cmreport.analysis.identification.assurance import Check, positivity
from cmreport.analysis.identification.causal import in_causal_model
from cmreport.analysis.identification.proof import Move, Proof, follow
from cmreport.analysis.identification.recovery import Recovery
from cmreport.analysis.identification.results import Answer, CausalAnswer, Derivation, Verdict
from cmreport.analysis.identification.search import Search
from cmreport.analysis.identification.setting import DeadEndError, Setting, Term
from cmreport.analysis.identification.writeup import Writeup
from cmreport.analysis.witness.find import counterexample, graphical_witness
from cmreport.model.design import Design, Query
from cmreport.model.expression import Expression, Part, Probability, Use, probabilities, rebuild

if TYPE_CHECKING:
    from cmreport.analysis.identification.pruning import Pruning

# Budgets count goals, not seconds, so that results repeat.
GOALS = 150
GOALS_PER_NODE = 6
SEARCH_GOALS = 4_000
BLIND_SEARCH_GOALS = 600


class Identifier:
    def __init__(self, design: Design) -> None:
        self.design = design
        self.setting = Setting(design)
        self._recovery = Recovery(self.setting)
        self._check = Check(design)

    def answer(self, query: Query) -> Answer:
        """The verdict with all that a report shows of it; a formula is checked where that is tractable."""
        answer = self._decide(query, thorough=True)
        if answer.derivation is None:
            return answer
        formula = answer.derivation.formula
        return replace(answer, positive=positivity(formula), checked=self._check.holds(query.term, formula))

    def verdict(self, term: Probability) -> Verdict:
        """The verdict alone, without the last and slowest search for a formula."""
        return self._decide(Query("", term), thorough=False).verdict

    def derivation(self, term: Probability) -> Derivation | None:
        """A formula by the known methods, if they find one. None proves nothing."""
        with suppress(DeadEndError):
            wanted, writeup = self.setting.term(term), Writeup(self.setting)
            return self._recover(wanted, in_causal_model(self.setting, wanted, writeup, 1), writeup)
        return None

    def _decide(self, query: Query, thorough: bool) -> Answer:
        causal, wanted, writeup = CausalAnswer(), None, Writeup(self.setting)
        with suppress(DeadEndError):
            wanted = self.setting.term(query.term)
            causal = (
                in_causal_model(self.setting, wanted, writeup)
                if thorough
                else in_causal_model(self.setting, wanted, writeup, 1)
            )
            return Answer(query, "identified", causal, self._recover(wanted, causal, writeup))
        witness = graphical_witness(self.design, query.term, causal.hedge) or counterexample(self.design, query.term)
        if witness is not None:
            return Answer(query, "not-identified", causal, witness=witness)
        if wanted is not None and thorough:
            with suppress(DeadEndError):
                return Answer(query, "identified", causal, writeup.derivation(self._search(wanted)))
        return Answer(query, "undecided", causal)

    def _recover(self, term: Term, causal: CausalAnswer, writeup: Writeup) -> Derivation:
        recovery, setting = self._recovery, self.setting
        if (
            causal.hedge
            and not self.design.external
            and not setting.graph.descendants(setting.selections) & setting.variables
        ):
            raise DeadEndError
        goals = GOALS + GOALS_PER_NODE * (setting.variables | setting.selections).bit_count()
        recovery.restart(goals)
        if causal.derivation and term.do:
            with suppress(DeadEndError):
                return self._recover_factors(term, causal.derivation, writeup)
            recovery.restart(goals)
        return writeup.derivation(recovery.prove(term))

    def _recover_factors(self, term: Term, causal: Derivation, writeup: Writeup) -> Derivation:
        """Continue from the causal model's formula, by recovering each probability in it."""
        if self.design.plain and not self.design.external and not self.setting.need(self.setting.visible):
            return causal
        factors = probabilities(causal.formula)
        needs = tuple(map(self.setting.term, factors))
        sources = self._recovery.sources
        if all(sources.on_record(need) and not self.setting.need(need.nodes) for need in needs):
            return causal

        def build(*found: Expression) -> Expression:
            return _replace(causal.formula, dict(zip(factors, found, strict=True)), {})

        proof = follow(Move(term, "causal formula", needs, build), self._recovery.prove)
        derivation = writeup.derivation(proof)
        return replace(derivation, methods=tuple(dict.fromkeys(causal.methods + derivation.methods)))

    @cached_property
    def _pruning(self) -> Pruning:
        from cmreport.analysis.identification.pruning import Pruning
        from cmreport.analysis.witness.blind import blind_networks

        return Pruning(self.setting, blind_networks(self.design))

    def _search(self, term: Term) -> Proof:
        recovery = Recovery(self.setting)
        recovery.proofs = self._recovery.proofs
        recovery.hopeless = self._pruning.hopeless
        return Search(recovery).run(term, SEARCH_GOALS if self._pruning.networks else BLIND_SEARCH_GOALS)


def _replace(expression: Expression, factors: dict[Probability, Expression], done: dict[Part, Part]) -> Expression:
    if isinstance(expression, Probability):
        return factors[expression]
    if isinstance(expression, Use):
        part = expression.part
        if part not in done:
            body = _replace(part.body, factors, done)
            done[part] = part if body == part.body else Part(part.letter, 0, body)
        return Use(done[part], expression.at)
    return rebuild(expression, lambda operand: _replace(operand, factors, done))
