"""A query in the causal model: as if everyone had on record every variable that anyone has."""

from __future__ import annotations

from contextlib import suppress
from itertools import islice

from cmreport.analysis.identification import calculus, effects
from cmreport.analysis.identification.adjustment import MOST_SETS, has_adjustment, minimal_sets
from cmreport.analysis.identification.proof import Move, Proof, follow
from cmreport.analysis.identification.results import CausalAnswer, Derivation, Hedge
from cmreport.analysis.identification.setting import DeadEndError, Setting, Term
from cmreport.analysis.identification.writeup import OBSERVED, Writeup
from cmreport.model.graph import bits

MOST_PRUNED = 12


def in_causal_model(setting: Setting, term: Term, writeup: Writeup, most_sets: int = MOST_SETS) -> CausalAnswer:
    if term.nodes & ~setting.visible:
        return CausalAnswer()
    if not term.do:
        return CausalAnswer(Derivation(setting.probability(term), ()))
    graph, sets, names = setting.graph, [], None
    if has_adjustment(graph, term):
        sets = list(islice(minimal_sets(graph, term, setting.visible), most_sets + 1))
        sets.sort(key=lambda members: (members.bit_count(), setting.need(members).bit_count()))
        names = tuple(map(setting.names, sets[:most_sets]))
    try:
        derivation, hedge = writeup.derivation(_proof(setting, term, sets[:1])), None
    except effects.HedgeError as found:
        derivation, hedge = None, Hedge(setting.names(found.outer), setting.names(found.inner))
    return CausalAnswer(derivation, hedge, names, len(sets) > most_sets)


def _proof(setting: Setting, term: Term, sets: list[int]) -> Proof:
    """The form that readers know best, of those that apply."""

    def observed(term: Term) -> Proof:
        return Move(term, OBSERVED, (), lambda: setting.probability(term)).by()

    def trimmed(term: Term) -> Proof:
        with suppress(DeadEndError):
            return follow(calculus.forget(setting, term), observed)
        return observed(term)

    with suppress(DeadEndError):
        return effects.without_actions(setting, term, trimmed)
    for covariates in sets:
        with suppress(DeadEndError):
            return effects.back_door(setting, term, covariates, observed)
    kept = setting.visible & setting.graph.ancestors(term.nodes)
    graph = setting.project(setting.graph, kept)
    with suppress(DeadEndError):
        return effects.front_door(setting, graph, term, observed)
    proof = effects.by_districts(setting, graph, term, observed)
    # Leaving out the variables that the effect can do without shortens its formula (Tikka and Karvanen 2018).
    if kept.bit_count() <= MOST_PRUNED:
        for node in bits(kept & ~term.nodes):
            with suppress(DeadEndError):
                proof = effects.by_districts(setting, smaller := graph.hide(1 << node), term, observed)
                graph = smaller
    return proof
