"""Probability terms as bit masks, and what a design's nesting and data nodes mean for them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from sys import maxsize
from typing import NamedTuple

from cmreport.model.design import POPULATION, Design, underlying
from cmreport.model.expression import Event, Probability
from cmreport.model.graph import Graph, bits, union


class DeadEndError(Exception):
    """A rule does not apply here, or a term would condition on an impossible event."""


class ExhaustedError(Exception):
    """The budget of d-separation tests is spent."""


class Term(NamedTuple):
    """P(outcome | given, do). `ones` and `zeros` fix selections, and `levels` variables by index; the rest are free."""

    outcome: int
    given: int = 0
    do: int = 0
    ones: int = 0
    zeros: int = 0
    levels: tuple[tuple[int, int], ...] = ()

    @property
    def nodes(self) -> int:
        return self.outcome | self.given | self.do

    @property
    def fixed(self) -> int:
        return self.ones | self.zeros | (sum(1 << node for node, _ in self.levels) if self.levels else 0)

    def holding(self, ones: int) -> Term:
        """The term with these selections at 1 too."""
        if not ones & ~self.ones:
            return self
        return Term(self.outcome, self.given, self.do, self.ones | ones, self.zeros, self.levels)


class Unions(dict[int, int]):
    """`union` of one list of sets, remembered."""

    def __init__(self, sets: list[int]) -> None:
        self.sets = sets

    def __missing__(self, nodes: int) -> int:
        found = self[nodes] = union(self.sets, nodes)
        return found


class Setting:
    """A design's graph prepared for identification. Masks are those of `design.graph`."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.tests_left = maxsize
        graph = design.graph
        self.selections = graph.mask(design.selections)
        self.population = 0 if design.plain else graph.mask([POPULATION])
        self.variables = graph.mask(design.variables)
        self.unknown = graph.mask(name for name, selection in design.selections.items() if not selection.known)
        self.recorded = graph.mask(design.recorded)
        outside = [node for law in design.external for node, _ in law.term.outcome + law.term.given + law.term.do]
        self.visible = self.recorded | graph.mask(map(underlying, outside)) & self.variables
        # By node index: the selection directly around it, all around it, and those that put it on record.
        self.within = [0] * len(graph.nodes)
        self.enclosing = [0] * len(graph.nodes)
        self.needs = [0] * len(graph.nodes)
        self.nested = [0] * len(graph.nodes)
        for node in bits(self.selections):
            if (outer := design.selections[graph.nodes[node]].within) != POPULATION:
                self.within[node] = 1 << graph.index[outer]
                self.enclosing[node] = self.within[node] | self.enclosing[graph.index[outer]]
                for index in bits(self.enclosing[node]):
                    self.nested[index] |= 1 << node
        # For a set of nodes: the selections around them, and those that must be 1 for them to be on record.
        self.around = Unions(self.enclosing).__getitem__
        self.need = Unions(self.needs).__getitem__
        # For a set of selections: the variables that need any of them.
        needing = [0] * len(graph.nodes)
        self.behind = Unions(needing).__getitem__
        for variable, home in design.recorded.items():
            if home != POPULATION:
                node, own = graph.index[variable], graph.index[home]
                self.needs[node] = self.enclosing[own] | 1 << own
                for index in bits(self.needs[node]):
                    needing[index] |= 1 << node
        self._inner = union(self.nested, self.selections)
        self.data = {
            graph.index[variable + "*"]: (1 << graph.index[variable], 1 << graph.index[home] & self.selections)
            for variable, home in design.measured_by.items()
        }
        self.data_nodes = sum(1 << node for node in self.data)
        self._varied: dict[Hashable, Term] = {}
        self.graph = self._without_redundant_data()
        # Data nodes whose NA can matter to a child.
        read = union(self.graph.parents, graph.everything)
        self.live = [node for node in self.data if read >> node & 1]
        self._switches = self.selections & union(self.graph.parents, sum(1 << node for node in self.live))
        self._contexts: dict[tuple[int, int], Graph] = {}
        self._projections: dict[tuple[int, int], Graph] = {}

    @contextmanager
    def budget(self, tests: int) -> Iterator[None]:
        """Leave the block quietly at a dead end, or after this many tests."""
        self.tests_left = tests
        try:
            with suppress(DeadEndError, ExhaustedError):
                yield
        finally:
            self.tests_left = maxsize

    def spend(self, tests: int) -> None:
        self.tests_left -= tests
        if self.tests_left < 0:
            raise ExhaustedError

    def enclosed(self, selections: int) -> int:
        """The selections with all that enclose them."""
        return selections | self.around(selections)

    def missing(self, term: Term, nodes: int) -> int:
        """The selections that the term must yet be conditioned on before these nodes are on record."""
        frames = self.unknown and self.enclosed(self.around(nodes) & self.unknown)
        return (self.need(nodes) | frames) & ~(term.given & term.ones)

    def _without_redundant_data(self) -> Graph:
        """A data node acts as its variable on any selection nested in the one that measures it.

        On any other child it acts as its selection too, which it reveals, so an arrow from that adds nothing.
        """
        graph = self.design.graph
        parents = [found & ~self.population for found in graph.parents]
        for node in bits(union(graph.parents, graph.everything) & self.data_nodes):
            variable, selection = self.data[node]
            for child in bits(graph.children[node]):
                if not selection & ~self.enclosing[child]:
                    parents[child] = parents[child] & ~(1 << node) | variable
                else:
                    parents[child] &= ~selection
        return Graph(graph.nodes, tuple(parents), graph.siblings)

    def context(self, term: Term, held: int) -> Graph:
        """The graph that holds where the selections in `held` have the term's values. Each call spends one test."""
        self.tests_left -= 1
        if self.tests_left < 0:
            raise ExhaustedError
        forced = term.do & self.selections
        if forced and self.around(forced) & ~(term.ones & held):
            return self.design.graph
        ones, zeros = term.ones & held & self._switches, term.zeros & held
        if not ones | zeros:
            return self.graph
        if (key := (ones, zeros)) not in self._contexts:
            constant = union(self.nested, zeros)
            parents = list(self.graph.parents)
            for node in self.live:
                variable, selection = self.data[node]
                if selection & (zeros | constant):
                    constant |= 1 << node
                elif selection & ones:
                    for child in bits(self.graph.children[node]):
                        parents[child] = parents[child] & ~(1 << node) | variable
            self._contexts[key] = Graph(self.graph.nodes, tuple(parents), self.graph.siblings).cut(constant, constant)
        return self._contexts[key]

    def project(self, graph: Graph, kept: int) -> Graph:
        """The latent projection of a context graph, or of the design's own."""
        key = id(graph), kept
        if key not in self._projections:
            self._projections[key] = graph.hide(graph.everything & ~kept)
        return self._projections[key]

    def known(self, given: int) -> int:
        """The nodes, and the selections that their data nodes reveal."""
        if given & self.data_nodes:
            for node in bits(given & self.data_nodes):
                given |= self.data[node][1]
        return given

    def vary(
        self,
        term: Term,
        outcome: int | None = None,
        given: int | None = None,
        do: int | None = None,
        one: int = 0,
        zero: int = 0,
        free: int = 0,
    ) -> Term:
        """The term with some parts or values changed, in normal form: what nesting implies is spelled out."""
        if (found := self._varied.get(key := (term, outcome, given, do, one, zero, free))) is not None:
            return found
        outcome = term.outcome if outcome is None else outcome
        given = term.given if given is None else given
        do = term.do if do is None else do
        nodes = outcome | given | do
        ones, zeros = (term.ones & ~free | one) & nodes, (term.zeros & ~free | zero) & nodes
        if nodes & self._inner:
            implied = self._implied(ones & given, do)
            around = self._implied(ones & outcome, do) | implied
            loose = self._implied(given & self.selections & ~zeros, do)
            if around & nodes & ~ones or loose & (given | do) & ~ones:
                raise DeadEndError
            given |= implied & ~do
            outcome |= around & ~do
            ones |= around
        if nodes & self.selections:
            outcome &= ~given
        for node in bits(nodes & self.data_nodes):
            variable, selection = self.data[node]
            if variable & nodes or selection & (ones | zeros) or self.enclosed(selection) & zeros:
                raise DeadEndError
            if given >> node & 1:
                given &= ~selection
                if self.enclosed(selection) & (outcome & selection | (given | do) & ~ones):
                    raise DeadEndError
        levels = term.levels and tuple(pair for pair in term.levels if (nodes & ~free) >> pair[0] & 1)
        return self._varied.setdefault(key, Term(outcome, given, do, ones, zeros, levels))

    def _implied(self, selections: int, do: int) -> int:
        """Those that must be 1 when these are. Setting a selection by force implies nothing further out."""
        if not do & self.selections:
            return self.around(selections)
        found = 0
        while selections := union(self.within, selections & ~do) & ~found:
            found |= selections
        return found

    def innermost(self, nodes: int, ones: int) -> int:
        """The nodes without the selections that others among them imply."""
        return nodes & ~union(self.within, nodes & ones)

    def names(self, nodes: int) -> tuple[str, ...]:
        return self.graph.names(nodes)

    def values(self, term: Term, nodes: int) -> dict[str, int]:
        """The values at which the term fixes these nodes."""
        found = {self.graph.nodes[node]: level for node, level in term.levels if nodes >> node & 1}
        return (
            found | dict.fromkeys(self.names(nodes & term.ones), 1) | dict.fromkeys(self.names(nodes & term.zeros), 0)
        )

    def event(self, term: Term, nodes: int) -> Event:
        if not nodes:
            return ()
        values = self.values(term, nodes) if nodes & term.fixed else {}
        ordered = self.names(nodes & ~self.selections) + self.names(nodes & self.selections)
        return tuple([(name, values.get(name, name)) for name in ordered])

    def probability(self, term: Term) -> Probability:
        outcome, given = self.innermost(term.outcome, term.ones), self.innermost(term.given, term.ones)
        return Probability(self.event(term, outcome), self.event(term, given), self.event(term, term.do))

    def term(self, probability: Probability) -> Term:
        graph = self.graph
        events = probability.outcome, probability.given, probability.do
        fixed = [(graph.index[node], value) for event in events for node, value in event if isinstance(value, int)]
        outcome, given, do = [graph.mask([node for node, _ in event if node != POPULATION]) for event in events]
        if not fixed:
            return self.vary(Term(outcome, given, do))
        at = [sum(1 << node for node, value in fixed if value == level) & self.selections for level in (1, 0)]
        levels = tuple(sorted(pair for pair in fixed if not self.selections >> pair[0] & 1))
        return self.vary(Term(outcome, given, do, at[0], at[1], levels))
