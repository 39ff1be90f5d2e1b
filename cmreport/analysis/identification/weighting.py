"""Inverse weighting: dividing by a selection's propensity cuts the arrows into it.

To learn P(A | C), every variable in sight must be on record. Each selection that this takes is either conditioned
on, if it is separated from A, or weighted for, which brings its own causes into sight. Propensities are terms like
any other, so weighting in sequence, in parallel and in partial order (Bhattacharya et al. 2019) all follow by
recursion. A cause that can't be brought into sight is treated as hidden, and Markov pillows replace parents.
"""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from cmreport.analysis.identification import calculus
from cmreport.analysis.identification.proof import Claim, Move, Proof, Prove, follow
from cmreport.analysis.identification.setting import DeadEndError, Setting, Term
from cmreport.model.expression import product, ratio, summed
from cmreport.model.graph import bits, union

MOST_PLANS = 12


class Plan(NamedTuple):
    """The nodes that are weighted for, all that are in sight, and the selections among those that are 1."""

    weighted: int
    kept: int
    ones: int


class Weighting:
    def __init__(self, setting: Setting, term: Term, prove: Prove) -> None:
        self.setting, self.term, self.nodes, self.prove = setting, term, term.nodes, prove
        loose = setting.known(term.nodes) & setting.selections & ~term.ones
        self.barred = loose | union(setting.nested, loose)
        self.usable = setting.selections & ~setting.unknown | term.nodes
        self.usable |= setting.recorded & ~setting.behind(self.barred)
        for node in setting.live:
            self.usable |= 0 if setting.data[node][0] & term.nodes else 1 << node
        self.downstream = setting.graph.descendants(term.outcome & setting.selections)
        self.plans = 0

    def proof(self) -> Proof:
        term = self.term
        return self._extend(Plan(0, term.outcome | term.given, term.ones))

    def _slice(self, plan: Plan) -> tuple[Plan, Term]:
        """The plan with what its variables need, and a term that holds its values."""
        setting = self.setting
        ones = setting.enclosed(plan.ones & ~self.term.do | setting.need(plan.kept)) & ~self.term.do
        if ones & self.barred:
            raise DeadEndError
        kept = plan.kept | ones
        for node in bits(kept & setting.data_nodes & ~self.nodes):
            variable, selection = setting.data[node]
            if selection & ones:
                kept = kept & ~(1 << node) | variable
        return Plan(plan.weighted, kept, ones), self.term.holding(ones)

    def _extend(self, plan: Plan) -> Proof:
        setting, term = self.setting, self.term
        while True:
            plan, values = self._slice(plan)
            cut, held = term.do | plan.weighted, term.given | term.do | plan.weighted
            conditioned = plan.ones & ~held
            graph = setting.context(values, held)
            blocked = graph.connected(term.outcome, setting.known(held) | conditioned, cut) & conditioned
            if not blocked:
                return self._assemble(plan, values, conditioned)
            self.plans += 1
            if self.plans > MOST_PLANS + plan.weighted.bit_count():
                raise DeadEndError
            try:
                plan = self._weigh(plan, values, blocked)
            except DeadEndError:
                break
        # A blocked selection can't be weighted for, but a node on the way to it may be.
        upstream = graph.ancestors(blocked, ~held) & self.usable & ~held & ~setting.data_nodes & ~term.outcome
        for node in reversed(bits(upstream & graph.descendants(graph.ancestors(term.outcome, ~held), ~held))):
            if 1 << node != blocked:
                with suppress(DeadEndError):
                    return self._extend(self._weigh(plan, values, 1 << node))
        raise DeadEndError

    def _weigh(self, plan: Plan, values: Term, nodes: int) -> Plan:
        """Weight for these nodes too, with their causes in sight."""
        setting = self.setting
        if nodes & setting.unknown:
            raise DeadEndError
        ones = plan.ones | nodes & setting.selections
        graph = setting.context(values.holding(ones), ones | values.nodes)
        projected = setting.project(graph, self.usable | setting.unknown & ones)
        weighted, kept = plan.weighted | nodes, plan.kept | nodes
        for node in reversed(bits(nodes)):
            district = projected.district(1 << node, kept & ~self.term.do)
            causes = union(projected.parents, district) & ~self.term.do & ~projected.descendants(1 << node)
            fresh = causes & setting.selections & ~kept & ~self.barred
            kept |= causes
            # Holding a selection at 1 is easiest, but one downstream of the outcome would need weighting in turn.
            for held in (fresh & ~self.downstream, fresh) if fresh & self.downstream else (fresh,):
                try:
                    trial, values = self._slice(Plan(weighted, kept, ones | held))
                    self._chance(self._propensity(trial, values, node)[0])
                except DeadEndError:
                    continue
                _, kept, ones = trial
                break
            else:
                raise DeadEndError
        return Plan(weighted, kept, ones)

    def _chance(self, propensity: Term) -> Proof:
        """One proof for all values of the other selections serves every plan; a proof for each would multiply."""
        setting = self.setting
        needed = setting.need(propensity.nodes) | setting.around(propensity.nodes & setting.selections)
        spare = propensity.given & propensity.ones & ~needed & ~setting.unknown
        if spare and needed & ~propensity.given and self.downstream & setting.selections & ~self.term.outcome:
            with suppress(DeadEndError):
                return follow(calculus.specialize(setting, propensity, spare), self.prove)
        return self.prove(propensity)

    def _propensity(self, plan: Plan, values: Term, node: int) -> tuple[Term, list[Claim]]:
        """What to divide by for this node, once the later ones have been weighted for."""
        setting, target = self.setting, 1 << node
        later = plan.weighted & ~((2 << node) - 1)
        cut = self.term.do | later
        below = setting.graph.descendants(target, ~cut) & plan.kept & ~target
        past = plan.kept & ~below & ~target & ~cut
        graph = setting.context(values, past | cut)
        if graph is setting.graph and not graph.siblings[node] and not graph.parents[node] & ~past & ~cut:
            return setting.vary(values, target, graph.parents[node] & past, graph.parents[node] & cut), []
        claims = []
        if below:
            world = Term(below, past, cut | target, values.ones, values.zeros, values.levels)
            claims.append(calculus.separation(setting, world, target, out_of=target))
        pillow = calculus.relevant(setting, Term(below, past, cut, values.ones, values.zeros), target, past)
        whole = setting.design.graph
        actions = union(whole.parents, whole.ancestors(pillow | target, ~cut)) & cut
        propensity = setting.vary(values, target, pillow, actions)
        if dropped := past & ~setting.known(propensity.given):
            claims.append(Claim(target, dropped, pillow | cut, values, cut))
        return propensity, claims

    def _assemble(self, plan: Plan, values: Term, conditioned: int) -> Proof:
        setting, term, weighted = self.setting, self.term, plan.weighted
        if not weighted:
            raise DeadEndError
        forced = setting.vary(values, given=term.given | conditioned, do=term.do | weighted)
        if forced.outcome != term.outcome or forced.given != term.given | conditioned:
            raise DeadEndError
        claims = calculus.rule_3(setting, term, weighted).because
        if conditioned:
            claims += (calculus.separation(setting, forced, conditioned),)
        # Conditions that the weighting leaves alone, and that are on record by themselves, can stay conditions.
        outer = forced.given & ~setting.graph.descendants(weighted, ~term.do)
        outer &= ~setting.behind(setting.selections & ~outer)
        joint = setting.vary(forced, forced.outcome | forced.given & ~outer, outer)
        data = setting.vary(values, plan.kept & ~outer, outer)
        found = [self._propensity(plan, values, node) for node in reversed(bits(weighted))]
        propensities = [self._chance(propensity) for propensity, _ in found]
        over = setting.names(plan.kept & ~forced.nodes)
        move = Move(
            joint,
            "weighting",
            (data, *(propensity for propensity, _ in reversed(found))),
            lambda slice_, *chances: summed(over, ratio(slice_, product(chances))),
            tuple(claim for _, reasons in found for claim in reasons),
        )
        premises = self.prove(data), *reversed(propensities)
        if joint == forced and not conditioned:
            return move._replace(term=term, because=move.because).by(*premises, method="weighting")
        proof = move.by(*premises)
        if joint != forced:
            proof = calculus.condition(setting, forced, forced.given & ~outer).by(proof)
        return Move(term, "forced selection", (forced,), because=claims).by(proof, method="weighting")
