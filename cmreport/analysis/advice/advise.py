"""All the advice on a design's queries."""

from __future__ import annotations

from collections.abc import Iterable

from cmreport.analysis.advice.coverage import Coverage
from cmreport.analysis.advice.methods import NO_VALID_METHOD, judge_methods
from cmreport.analysis.advice.plans import adjustment_sets, planned_adjustment, plans
from cmreport.analysis.advice.reliance import reliance
from cmreport.analysis.advice.rescue import rescues
from cmreport.analysis.advice.results import Advice
from cmreport.analysis.advice.survivors import survivors
from cmreport.analysis.advice.trials import Variants
from cmreport.analysis.identification.identifier import Identifier
from cmreport.analysis.identification.results import Answer


def advise(identifier: Identifier, answers: Iterable[Answer]) -> tuple[Advice, ...]:
    variants, coverage = Variants(identifier), Coverage(identifier.design)
    return tuple(_advice(identifier, variants, coverage, answer) for answer in answers)


def _advice(identifier: Identifier, variants: Variants, coverage: Coverage, answer: Answer) -> Advice:
    design, query = identifier.design, answer.query
    planned = planned_adjustment(design, query)
    if answer.derivation is None:
        return Advice(
            NO_VALID_METHOD if answer.witness and design.selections else None,
            planned,
            survivors(design, answer),
            rescues(variants, query.term, answer.witness) if answer.witness else (),
        )
    sets = (planned.members,) if planned and not planned.fault else adjustment_sets(identifier, answer)
    found = plans(coverage, answer, sets)
    methods = judge_methods(identifier, coverage, answer, found) if found and design.selections else None
    return Advice(methods, planned, reliance=reliance(variants, query.term, answer.derivation))
