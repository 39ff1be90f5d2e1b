"""Whether a hedge in the causal model is also a proof for the design.

The proof (Shpitser and Pearl 2006) uses a submodel in which selections are coin tosses without effects, so the record
is a function of the variables' joint law. Variables that an external law sets or reveals are cut off in it as well,
which makes those laws functions of that joint law too.
"""

from __future__ import annotations

from cmreport.analysis.identification.results import Hedge
from cmreport.analysis.witness.projection import Projection
from cmreport.analysis.witness.results import HedgeWitness
from cmreport.analysis.witness.subgraphs import induced, only
from cmreport.analysis.witness.submodel import events
from cmreport.model.design import Design
from cmreport.model.expression import Probability
from cmreport.model.graph import bits


def hedge_witness(design: Design, term: Probability, hedge: Hedge) -> HedgeWitness | None:
    whole = design.graph
    if any(design.kind(node) == "data" for node, _ in events(term)):
        return None
    variables = whole.mask(design.variables)
    for law in design.external:
        named = whole.mask(node for node, _ in events(law.term))
        variables &= ~whole.mask(node for node, _ in law.term.do) & ~(named & ~whole.mask(design.recorded))
    projection = Projection(design, term, only(whole, variables))
    seen = variables & whole.mask(design.recorded)
    graph = only(projection.graph, seen)
    outcome, given, do = (whole.mask(node for node, _ in part) & seen for part in (term.outcome, term.given, term.do))

    # Conditions that rule 2 can turn into actions don't count as outcomes (the IDC algorithm).
    while movable := next(
        (z for i in bits(given) if graph.separated(outcome, z := 1 << i, do | given & ~z, into=do, out_of=z)), 0
    ):
        given, do = given & ~movable, do | movable
    outer, inner = whole.mask(hedge.outer), whole.mask(hedge.inner)
    matters = graph.ancestors(outcome | given, ~do)
    holds = (
        inner
        and outer & do
        and not (outer & ~seen | inner & ~outer | inner & ~matters)
        and all(graph.district(nodes & -nodes, nodes) == nodes for nodes in (inner, outer))
        and graph.ancestors(inner, outer) == outer
    )
    if not holds:
        return None
    return HedgeWitness(
        whole.names(outer), whole.names(inner), whole.names(outer & do), projection.expanded(induced(graph, outer))
    )
