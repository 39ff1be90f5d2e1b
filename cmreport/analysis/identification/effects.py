"""From a causal effect to probabilities without actions, which `leaf` then proves.

The general case is ID and IDC (Shpitser and Pearl 2006), in the form of Tian and Pearl (2002): a district's factor
is the term P(district | do(its parents)), so that each step is an equation between probabilities.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from cmreport.analysis.identification import calculus
from cmreport.analysis.identification.proof import Claim, Move, Proof, Prove, follow
from cmreport.analysis.identification.setting import DeadEndError, Setting, Term
from cmreport.model.expression import Expression, product, ratio, summed
from cmreport.model.graph import Graph, bits, union


class HedgeError(DeadEndError):
    def __init__(self, outer: int, inner: int) -> None:
        self.outer, self.inner = outer, inner


def without_actions(setting: Setting, term: Term, leaf: Prove) -> Proof:
    """Delete the actions that have no effect, and exchange the others for observations."""
    if not term.do:
        return leaf(term)
    graph = setting.design.graph
    idle = term.do & ~union(graph.parents, graph.ancestors(term.outcome | term.given, ~term.do))
    move = calculus.rule_3(setting, term, idle) if idle else calculus.rule_2(setting, term, term.do)
    return move.by(without_actions(setting, move.needs[0], leaf), method="" if idle else "no confounding")


def back_door(setting: Setting, term: Term, covariates: int, leaf: Prove) -> Proof:
    average = calculus.average(setting, term, covariates)
    effect = calculus.rule_2(setting, average.needs[0], term.do)
    margin = calculus.rule_3(setting, average.needs[1], term.do)
    return average.by(follow(effect, leaf), follow(margin, leaf), method="back-door")


def front_door(setting: Setting, graph: Graph, term: Term, leaf: Prove) -> Proof:
    actions, outcome = term.do, term.outcome
    mediators = graph.descendants(actions) & graph.ancestors(outcome, ~actions) & ~term.nodes
    mediators &= ~graph.connected(actions, term.given, out_of=actions)
    while confounded := graph.connected(outcome, actions | term.given, out_of=mediators) & mediators:
        mediators &= ~confounded
    first = union(graph.children, graph.descendants(actions, ~mediators)) & mediators
    last = union(graph.parents, graph.ancestors(outcome, ~mediators)) & mediators
    for chosen in dict.fromkeys([*sorted([first, last], key=int.bit_count), mediators]):
        with suppress(DeadEndError):
            average = calculus.average(setting, term, chosen)
            onset = calculus.rule_2(setting, average.needs[1], actions)
            lifted = calculus.rule_2(setting, average.needs[0], chosen)
            released = calculus.rule_3(setting, lifted.needs[0], actions)
            onward = lifted.by(released.by(back_door(setting, released.needs[0], actions, leaf)))
            swapped = average._replace(needs=average.needs[::-1])
            return swapped.by(follow(onset, leaf), onward, method="front-door")
    raise DeadEndError


def by_districts(setting: Setting, graph: Graph, term: Term, leaf: Prove, worlds: Iterable[int] = (0,)) -> Proof:
    """ID and IDC. Each world is a set of actions under which probabilities may be had; `leaf` says whether."""
    again = partial(by_districts, setting, graph, leaf=leaf, worlds=worlds)
    if term.given:
        for node in bits(term.given & setting.variables):
            try:
                exchange = calculus.rule_2(setting, term, 1 << node)
            except DeadEndError:
                continue
            return follow(exchange, again)
        if term.outcome & term.fixed:
            return follow(calculus.specialize(setting, term, term.outcome), again)
        return follow(calculus.condition(setting, term, term.given), again)
    causes = graph.ancestors(term.outcome, ~term.do)
    factors = [_first_world(setting, graph, term, district, leaf, worlds) for district in graph.districts(causes)[::-1]]
    if [factor.move.term for factor in factors] == [term]:
        return Proof(factors[0].move, factors[0].premises, "ID algorithm")
    over = setting.names(causes & ~term.outcome)
    needs = tuple(factor.move.term for factor in factors)
    return Move(term, "districts", needs, lambda *each: summed(over, product(each))).by(*factors, method="ID algorithm")


def _first_world(
    setting: Setting, graph: Graph, term: Term, district: int, leaf: Prove, worlds: Iterable[int]
) -> Proof:
    *earlier, last = (world for world in worlds if not world & district)
    for world in earlier:
        with suppress(DeadEndError):
            return _district_factor(setting, graph, term, district, world, leaf)
    return _district_factor(setting, graph, term, district, last, leaf)


def _district_factor(setting: Setting, graph: Graph, term: Term, district: int, world: int, leaf: Prove) -> Proof:
    ancestral = graph.ancestors(district, ~world)
    outer = graph.district(district, ancestral)
    # Each pair is an ancestral set and the district of it that holds the one wanted.
    shrinking, current = [], outer
    while current != district:
        inside = graph.ancestors(district, current)
        if inside == current:
            raise HedgeError(current, district)
        shrinking.append((inside, current := graph.district(district, inside)))
    # A node that is summed over on the way must be free until the end.
    values = setting.vary(term, free=outer) if shrinking else term

    def factor(nodes: int, values: Term = values) -> Term:
        found = setting.vary(values, nodes, 0, union(graph.parents, nodes) & ~nodes)
        if found.outcome != nodes:
            raise DeadEndError
        return found

    actions = union(graph.parents, ancestral) & world
    conditionals, claims = [], []
    for node in reversed(bits(outer)):
        past = ancestral & (1 << node) - 1
        pillow = graph.pillow(node, past) & ~world
        conditionals.append(setting.vary(values, 1 << node, pillow, actions))
        if past & ~pillow:
            claims.append(Claim(1 << node, past & ~pillow, pillow | actions, values, actions))
    move = Move(factor(outer), "district factor", tuple(conditionals), lambda *each: product(each), tuple(claims))
    if len(conditionals) == 1 and conditionals[0].nodes == move.term.nodes and conditionals[0].do != move.term.do:
        with suppress(DeadEndError):
            move = calculus.rule_2(setting, move.term, conditionals[0].given)
    proof = leaf(move.term) if move.needs == (move.term,) else follow(move, leaf)
    for inside, smaller in shrinking:
        ancestors = _margin(setting, proof, factor(inside))
        if smaller == inside:
            proof = ancestors
            continue
        # Each run of the district's members, in order, is the ratio of two margins.
        order = bits(inside)
        ends = [(2 << a) - 1 for a, b in zip(order, [*order[1:], None], strict=True) if _turns(smaller, a, b)]
        margins = [_margin(setting, ancestors, factor(inside & end)) for end in reversed(ends)]
        needs = tuple(margin.move.term for margin in margins)
        proof = Move(factor(smaller), "district of a factor", needs, _alternate).by(*margins)
    wanted = factor(district, term)
    if wanted == proof.move.term:
        return proof
    return calculus.specialize(setting, wanted, outer)._replace(needs=(proof.move.term,)).by(proof)


def _turns(members: int, node: int, following: int | None) -> bool:
    return members >> node & 1 != (following is not None and members >> following & 1)


def _alternate(*margins: Expression) -> Expression:
    return ratio(product(margins[::2]), product(margins[1::2]))


def _margin(setting: Setting, whole: Proof, part: Term) -> Proof:
    """The factor of an ancestral part of a factor's nodes."""
    term = whole.move.term
    if not (rest := term.outcome & ~part.outcome):
        return whole
    claim = Claim(part.outcome, rest, term.do, term, term.do | rest)
    return Move(part, "margin of a factor", (term,), lambda body: summed(setting.names(rest), body), (claim,)).by(whole)
