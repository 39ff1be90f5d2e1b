"""Decide queries about one design: a formula, a witness against any formula, or neither."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from cmreport.analysis.identification.adjustment import MOST_SETS
from cmreport.analysis.identification.assurance import Check, positivity
from cmreport.analysis.identification.causal import in_causal_model
from cmreport.analysis.identification.factors import recover_factors
from cmreport.analysis.identification.recovery import MOST_DEPTH, Recovery
from cmreport.analysis.identification.results import Answer, CausalAnswer, Derivation, Verdict
from cmreport.analysis.identification.search import Search
from cmreport.analysis.identification.setting import DeadEndError, Setting
from cmreport.analysis.identification.writeup import Writeup
from cmreport.analysis.witness.find import counterexample, graphical_witness
from cmreport.model.design import Design, Query
from cmreport.model.expression import Probability

# Budgets count d-separation tests, not seconds, so that results repeat. A test costs more in a larger graph, so the
# longer attempts get their WORK divided by its number of nodes.
BRIEF_TESTS = 40
FIRST_TESTS = 400
FIRST_TESTS_PER_NODE = 4
# A depth-first search can spend everything below one bad step, so the second attempt starts with shallow proofs.
DEEPENING = ((3, 40_000), (5, 100_000), (MOST_DEPTH, 300_000))
SEARCH_WORK = 600_000
UNPRUNED_SEARCH_WORK = 100_000


class Identifier:
    def __init__(self, design: Design) -> None:
        self.design = design
        self.setting = Setting(design)
        self.recovery = Recovery(self.setting)
        self._check = Check(design)
        self._size = len(design.graph.nodes)
        self._first_tests = FIRST_TESTS + FIRST_TESTS_PER_NODE * self._size

    def answers(self, queries: Iterable[Query]) -> tuple[Answer, ...]:
        """An undecided query gets a second look, as it may follow from what later ones proved."""
        depth, work = DEEPENING[0]
        found = [self.answer(query) for query in queries]
        return tuple(
            self.answer(answer.query)
            if answer.verdict == "undecided" and self._proves([answer.query.term], work // self._size, depth)
            else answer
            for answer in found
        )

    def answer(self, query: Query) -> Answer:
        """The verdict with all that a report shows of it; a formula is checked where that is tractable."""
        answer = self._decide(query, thorough=True)
        if answer.derivation is None:
            return answer
        formula = answer.derivation.formula
        checked = self._check.holds(query.term, formula)
        return replace(answer, positive=positivity(self.design, formula), checked=checked)

    def verdict(self, term: Probability) -> Verdict:
        """The verdict alone, without the longer searches."""
        return "identified" if self.is_evident(term) else self._decide(Query("", term), thorough=False).verdict

    def is_evident(self, term: Probability) -> bool:
        """Whether a formula turns up at once, as most do. It is not written out, and False proves nothing."""
        return self._proves([term], BRIEF_TESTS + self._size)

    def _proves(self, terms: Iterable[Probability], tests: int, depth: int = MOST_DEPTH) -> bool:
        with self.setting.budget(tests):
            self.recovery.restart(depth=depth)
            return all(self.recovery.prove(self.setting.term(term)) for term in terms)
        return False

    def derivation(self, term: Probability) -> Derivation | None:
        """A formula, if the known methods find one quickly. None proves nothing."""
        writeup = Writeup(self.setting)
        return self._recover(term, self._causal(term, writeup, 1), writeup, self._first_tests)

    def _causal(self, term: Probability, writeup: Writeup, most_sets: int) -> CausalAnswer:
        with suppress(DeadEndError):
            return in_causal_model(self.setting, self.setting.term(term), writeup, most_sets)
        return CausalAnswer()

    def _decide(self, query: Query, thorough: bool) -> Answer:
        """Formulas and witnesses are sought in turn, the quick ways first."""
        design, term, writeup = self.design, query.term, Writeup(self.setting)
        causal = self._causal(term, writeup, MOST_SETS if thorough else 1)
        witness = graphical_witness(design, term, causal.hedge)
        derivation = None if witness else self._recover(term, causal, writeup, self._first_tests)
        if not derivation and not witness:
            witness = counterexample(design, term)
        if thorough and not derivation and not witness:
            attempts = (self._recover(term, causal, writeup, work // self._size, depth) for depth, work in DEEPENING)
            derivation = next(filter(None, attempts), None)
            witness = None if derivation else counterexample(design, term, further=True)
        if thorough and not derivation and not witness:
            derivation = self._search(term, writeup)
        verdict: Verdict = "identified" if derivation else "not-identified" if witness else "undecided"
        return Answer(query, verdict, causal, derivation, witness=witness)

    def _is_hedged(self, causal: CausalAnswer) -> bool:
        """Only an experiment, or a selection that changes the variables, can get round a hedge."""
        changes_variables = self.setting.graph.descendants(self.setting.selections) & self.setting.variables
        return bool(causal.hedge and not self.design.external and not changes_variables)

    def _recover(
        self, term: Probability, causal: CausalAnswer, writeup: Writeup, tests: int, depth: int = MOST_DEPTH
    ) -> Derivation | None:
        recovery, setting = self.recovery, self.setting
        if self._is_hedged(causal):
            return None
        if causal.derivation and term.do:
            with setting.budget(tests):
                recovery.restart(depth=depth)
                return recover_factors(recovery, setting.term(term), causal.derivation, writeup)
        with setting.budget(tests):
            recovery.restart(depth=depth)
            return writeup.derivation(recovery.prove(setting.term(term)))
        return None

    @cached_property
    def _searcher(self) -> tuple[Recovery, int]:
        """The prover that all the searches share, and the tests that each may take."""
        from cmreport.analysis.identification.pruning import Pruning
        from cmreport.analysis.witness.blind import blind_networks

        recovery, networks = Recovery(self.setting), blind_networks(self.design)
        recovery.proofs, recovery.proved_by = self.recovery.proofs, self.recovery.proved_by
        recovery.hopeless = Pruning(self.setting, networks).hopeless
        return recovery, (SEARCH_WORK if networks else UNPRUNED_SEARCH_WORK) // self._size

    def _search(self, term: Probability, writeup: Writeup) -> Derivation | None:
        recovery, tests = self._searcher
        with self.setting.budget(tests):
            return writeup.derivation(Search(recovery).run(self.setting.term(term)))
        return None
