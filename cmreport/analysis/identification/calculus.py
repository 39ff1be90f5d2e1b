"""The rules of do-calculus (Pearl 1995) and of probability, each read backwards from the term that is wanted.

Every function returns a valid equation or raises DeadEndError, so the strategies that combine them can't go wrong.
"""

from __future__ import annotations

from collections.abc import Sequence

from cmreport.analysis.identification.proof import Claim, Move, same
from cmreport.analysis.identification.setting import DeadEndError, Setting, Term
from cmreport.model.expression import Indicator, Number, add, product, ratio, substitute, summed
from cmreport.model.graph import bits, union


def separation(setting: Setting, term: Term, right: int, into: int = 0, out_of: int = 0) -> Claim:
    """That the term's outcome is separated from `right` by the rest of its conditions."""
    held = (term.given | term.do) & ~right
    into |= term.do & ~right
    if setting.context(term, held).connected(term.outcome, setting.known(held), into, out_of) & right:
        raise DeadEndError
    return Claim(term.outcome, right, held, term, into, out_of)


def rule_1(setting: Setting, term: Term, other: Term) -> Move:
    """Insert or delete observations."""
    longer = term if term.given & ~other.given else other
    changed = term.given ^ other.given
    if not changed or changed & ~longer.given or term.outcome != other.outcome or term.do != other.do:
        raise DeadEndError
    claim = separation(setting, longer, changed)
    return Move(term, "rule 1" if term.do else "independence", (other,), same, (claim,))


def observe(setting: Setting, term: Term, nodes: int) -> Move:
    """Insert observations; a selection is inserted at 1."""
    if not nodes:
        raise DeadEndError
    return rule_1(setting, term, setting.vary(term, given=term.given | nodes, one=nodes & setting.selections))


def rule_2(setting: Setting, term: Term, nodes: int) -> Move:
    """Exchange actions for observations, or the reverse."""
    other = setting.vary(term, given=term.given ^ nodes, do=term.do ^ nodes)
    if not nodes or (other.outcome, other.given) != (term.outcome, term.given ^ nodes):
        raise DeadEndError
    return Move(term, "rule 2", (other,), because=(separation(setting, term, nodes, out_of=nodes),))


def rule_3(setting: Setting, term: Term, nodes: int, values: Term | None = None) -> Move:
    """Insert or delete actions; a selection is inserted at 1, and a variable at its level in `values`."""
    other = setting.vary(values or term, do=term.do ^ nodes, one=nodes & ~term.do & setting.selections)
    if not nodes or (other.outcome, other.given) != (term.outcome, term.given):
        raise DeadEndError
    longer = term if term.do & nodes else other
    kept = longer.do & ~nodes
    idle = nodes & ~setting.context(longer, term.given | kept).ancestors(term.given, ~kept)
    return Move(term, "rule 3", (other,), because=(separation(setting, longer, nodes, into=idle),))


def relevant(setting: Setting, term: Term, outcome: int, given: int) -> int:
    """The part of `given` that matters to `outcome`, under the term's actions and at its values."""
    known = setting.known(given) | term.do
    graph = setting.context(term, known)
    found = graph.connected(outcome, known, term.do) & known
    for node in bits(given & setting.data_nodes):
        found |= 1 << node if found & setting.data[node][1] else 0
    found &= given
    if setting.context(term, found | term.do) is not graph:
        wider = setting.context(term, found | term.do)
        if wider.connected(outcome, setting.known(found) | term.do, term.do) & given & ~found:
            found |= given & (term.ones | term.zeros)
    return found


def forget(setting: Setting, term: Term, keep: int = 0) -> Move:
    """Delete every observation that does not matter, but for those to `keep`."""
    given = relevant(setting, term, term.outcome, term.given) | term.given & keep
    return rule_1(setting, term, setting.vary(term, given=given))


def factorize(setting: Setting, term: Term, blocks: Sequence[int], trim: bool = False) -> Move:
    """The chain rule over blocks of the outcome, earliest first; `trim` leaves out conditions that don't matter."""
    needs, because, past = [], [], term.given
    for block in blocks:
        given = relevant(setting, term, block, past) | term.given & term.ones if trim else past
        need = setting.vary(term, block, given)
        if need.outcome & ~block:
            raise DeadEndError
        needs.append(need)
        if dropped := past & ~setting.known(need.given):
            because.append(Claim(block, dropped, need.given | term.do, term, term.do))
        past |= block
    if len(needs) < 2:
        raise DeadEndError
    return Move(term, "chain rule", tuple(reversed(needs)), lambda *factors: product(factors), tuple(because))


def marginal(setting: Setting, term: Term, nodes: int) -> Move:
    if not nodes or nodes & term.nodes:
        raise DeadEndError
    joint = setting.vary(term, term.outcome | nodes)
    return Move(term, "marginal", (joint,), lambda body: summed(setting.names(nodes), body))


def average(setting: Setting, term: Term, nodes: int) -> Move:
    """The law of total probability."""
    if not nodes or nodes & term.nodes:
        raise DeadEndError
    needs = setting.vary(term, given=term.given | nodes), setting.vary(term, nodes)
    if needs[0].outcome != term.outcome:
        raise DeadEndError
    return Move(term, "total probability", needs, lambda a, b: summed(setting.names(nodes), product([a, b])))


def condition(setting: Setting, term: Term, nodes: int) -> Move:
    """The definition of conditional probability, with these conditions moved into a joint law."""
    joint = setting.vary(term, term.outcome | nodes, term.given & ~nodes)
    if not nodes or joint.given != term.given & ~nodes:
        raise DeadEndError
    if term.outcome & term.fixed:
        return Move(term, "conditioning", (joint, setting.vary(joint, nodes)), ratio)
    return Move(term, "conditioning", (joint,), lambda top: ratio(top, summed(setting.names(term.outcome), top)))


def _chance(setting: Setting, term: Term, nodes: int) -> Term:
    """The probability of the nodes, with selections at 1, given all of the term."""
    if not nodes or nodes & term.nodes:
        raise DeadEndError
    chance = setting.vary(term, nodes, term.given | term.outcome, one=nodes & setting.selections)
    if setting.known(chance.given) & chance.outcome:
        raise DeadEndError
    return chance


def divide(setting: Setting, term: Term, nodes: int) -> Move:
    chance = _chance(setting, term, nodes)
    joint = setting.vary(term, term.outcome | nodes, one=nodes & setting.selections)
    return Move(term, "division", (joint, chance), ratio)


def tilt(setting: Setting, term: Term, nodes: int) -> Move:
    """Division without the probability of the nodes themselves, which the normalization supplies."""
    chance = _chance(setting, term, nodes)
    among = setting.vary(term, given=term.given | nodes, one=nodes & setting.selections)
    if term.outcome & term.fixed or among.outcome != term.outcome:
        raise DeadEndError
    over = setting.names(term.outcome)
    return Move(term, "Bayes", (among, chance), lambda a, b: ratio(ratio(a, b), summed(over, ratio(a, b))))


def specialize(setting: Setting, term: Term, nodes: int) -> Move:
    """Read a fixed value off the term for all values."""
    if not (values := setting.values(term, nodes)):
        raise DeadEndError
    general = setting.vary(term, free=nodes)
    return Move(term, "special case", (general,), lambda body: substitute(body, values))


def cases(setting: Setting, term: Term, selection: int) -> Move:
    """Take the two values of a free selection one at a time."""
    name = setting.graph.nodes[node := selection.bit_length() - 1]
    # An indicator is written out through something on record that implies the selection.
    shown = setting.design.selections[name].measures or setting.nested[node] & ~setting.unknown
    if selection & (setting.unknown | term.fixed | term.do) or not shown:
        raise DeadEndError
    needs = setting.vary(term, one=selection), setting.vary(term, zero=selection)
    if needs[0].nodes != term.nodes and selection & term.given and needs[0].outcome != term.outcome:
        raise DeadEndError
    return Move(
        term, "cases", needs, lambda a, b: add([product([Indicator(name, 1), a]), product([Indicator(name, 0), b])])
    )


def complement(setting: Setting, term: Term, selection: int) -> Move:
    """Those left out are everyone less those selected."""
    if not selection & term.outcome & term.zeros:
        raise DeadEndError
    everyone = setting.vary(term, term.outcome & ~selection)
    selected = setting.vary(term, one=selection, free=selection)
    return Move(term, "complement", (everyone, selected), lambda a, b: add([a, product([Number(-1), b])]))


def excluded(setting: Setting, term: Term) -> Move:
    """Nobody outside a selection is in one nested in it."""
    out = union(setting.nested, term.zeros) & term.outcome
    if not out or term.do & setting.selections or setting.enclosed(out) & setting.unknown & ~(term.given & term.ones):
        raise DeadEndError
    marks = [Indicator(name, 0) for name in setting.names(out & ~term.zeros)]
    return Move(term, "nesting", (setting.vary(term, term.outcome & ~out),), lambda rest: product([*marks, rest]))
