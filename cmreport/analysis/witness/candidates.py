"""Which submodels to test for a query: first those around a visible cause of bias, then the whole, then random ones.

The whole design is not enough, even when it is small. A generic model can be identified by accident of its few levels
(a proxy with as many levels as a hidden cause reveals it), and dropping arrows or adding levels undoes that.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from random import Random

from cmreport.analysis.witness.results import Censoring, Subgraph
from cmreport.analysis.witness.subgraphs import along, induced, joined, only, opening
from cmreport.analysis.witness.submodel import enclosing, events
from cmreport.model.design import POPULATION, Design, data_node, underlying
from cmreport.model.expression import Probability
from cmreport.model.graph import Path, bits, union

MOST_CAUSES = 4
MOST_SUSPECTS = 24
MOST_NODES = 9


@dataclass(frozen=True)
class Candidate:
    subgraph: Subgraph
    levels: Mapping[str, int] = field(default_factory=dict)
    hidden: int = 2
    cause: Censoring | None = None


class Candidates:
    def __init__(self, design: Design, term: Probability) -> None:
        self.design = design
        whole = design.graph
        self.outcome, self.given, self.do = (
            whole.mask(node for node, _ in part) for part in (term.outcome, term.given, term.do)
        )
        self.named = self.outcome | self.given | self.do
        # The population node is a constant, and a data node without children only copies its variable.
        idle = whole.mask(n for i, n in enumerate(whole.nodes) if design.kind(n) == "data" and not whole.children[i])
        self.nodes = whole.mask(induced(whole, whole.everything & ~(idle & ~self.named)).nodes)
        self.graph = only(whole, self.nodes)
        self.acted = self.graph.cut(into=self.do)
        self.outside = whole.mask(node for law in design.external for node, _ in events(law.term))

    def __iter__(self) -> Iterator[Candidate]:
        graph = self.graph
        causes = self._causes()
        for subgraph, variable, cause in causes:
            yield Candidate(subgraph, cause=cause)
            yield Candidate(subgraph, {variable: 3}, 3, cause)
        causal = graph.ancestors(self.named)
        if self.do:
            yield from self._with_hidden_levels(induced(graph, causal))
        for subgraph, variable, _ in causes:
            yield Candidate(induced(graph, graph.mask(subgraph.nodes) | self.given | self.do), {variable: 3})
        yield from self._with_hidden_levels(induced(graph, self.nodes))
        rng = Random(0)
        while True:
            yield self._random(rng)

    def _with_hidden_levels(self, subgraph: Subgraph) -> Iterator[Candidate]:
        yield Candidate(subgraph)
        yield Candidate(subgraph, hidden=4)

    def _causes(self) -> list[tuple[Subgraph, str, Censoring | None]]:
        """The smallest subgraphs in which a variable that matters to the query is unrecorded or not missing at random."""
        design, graph = self.design, self.graph
        relevant = self.acted.connected(self.outcome, self.given | self.do)
        found: list[tuple[Subgraph, str, Censoring | None]] = []
        tried = 0
        for variable in graph.names(relevant & self.named) + graph.names(relevant & ~self.named)[::-1]:
            if variable not in design.variables or tried >= MOST_SUSPECTS:
                continue
            node = graph.mask([variable])
            if variable not in design.recorded:
                if node & self.named:
                    found.append((self._link(node), variable, None))
                continue
            for selection, path, given in self._selection_paths(variable):
                tried += 1
                kind = "self-censoring" if path.arrows == ("->",) else "open path"
                cause = Censoring(kind, variable, selection, path.nodes[1:-1], along(path))
                found.append((joined(graph, opening(graph, path, given), self._link(node)), variable, cause))
        found.sort(key=lambda item: len(item[0].nodes))
        return found[:MOST_CAUSES]

    def _selection_paths(self, variable: str) -> Iterator[tuple[str, Path, int]]:
        """Paths to the variable's selections that stay open given all that is recorded about those they leave out."""
        design, graph = self.design, self.graph
        node = graph.mask([variable])
        chain = design.chain(design.recorded[variable])
        reached = graph.connected(node) | graph.connected(node, self.nodes & ~node)
        for selection in chain:
            target = graph.mask([selection])
            before = graph.mask(chain[: chain.index(selection)])
            if not (graph.parents[graph.index[selection]] & ~before or reached & target):
                continue
            given = before | graph.mask(
                name
                for name in graph.names(self.nodes & ~node & ~target)
                if (home := design.home(name)) and selection not in design.chain(home)
                if name != data_node(variable) and selection not in enclosing(design, name)
            )
            if path := graph.open_path(node, target, given):
                yield selection, path, given

    def _link(self, node: int) -> Subgraph:
        """How the node bears on the query's outcome."""
        given = (self.given | self.do) & ~node
        path = None if node & self.outcome else self.acted.open_path(node, self.outcome, given)
        return opening(self.acted, path, given) if path else Subgraph(self.graph.names(node))

    def _random(self, rng: Random) -> Candidate:
        """A subgraph grown from the query along edges and towards the selections that record its nodes."""
        design, graph = self.design, self.graph
        nodes = 1 << rng.choice(list(bits(self.outcome)))
        conditions = list(bits(self.given | self.do))
        nodes |= sum(1 << node for node in rng.sample(conditions, min(3, len(conditions))) if rng.random() < 0.85)
        for _ in range(rng.randint(2, MOST_NODES) - nodes.bit_count()):
            homes = [design.recorded.get(underlying(name), POPULATION) for name in graph.names(nodes)]
            selections = graph.mask(selection for home in homes for selection in design.chain(home))
            above = union(graph.parents, nodes) | union(graph.siblings, nodes)
            below = union(graph.children, nodes) & graph.ancestors(self.named | selections | self.outside)
            options = [node for group in (selections, selections, above, above, below) for node in bits(group & ~nodes)]
            if options:
                nodes |= 1 << rng.choice(options)
        nodes |= graph.mask(underlying(name) for name in graph.names(nodes))
        full, share = induced(graph, nodes), rng.choice([1, 0.85, 0.7])
        arrows = tuple(edge for edge in full.arrows if rng.random() < share)
        confounded = tuple(edge for edge in full.confounded if rng.random() < share)
        levels = {
            name: 3 for name in full.nodes if design.recorded.get(name, POPULATION) != POPULATION if rng.random() < 0.3
        }
        return Candidate(Subgraph(full.nodes, arrows, confounded), levels, rng.choice([2, 3, 4]))
