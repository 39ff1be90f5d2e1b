"""A paragraph for the manuscript. It has no symbols or cross-references, so that it can be pasted as it is."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from cmreport.analysis.identification.results import Answer
from cmreport.model.design import Design, underlying
from cmreport.report.context import Context
from cmreport.report.document import Paragraph, Section
from cmreport.report.phrases import capitalised, counted, label, plain_listing, quantity, words
from cmreport.report.sections.assumptions_implied import term
from cmreport.report.sections.flow_words import n_text
from cmreport.report.sections.identification import METHODS
from cmreport.report.sections.summary_study import MECHANISMS, causes_of, some_of
from cmreport.version import VERSION

_MOST_TOLD = 6
_ON_COMPLETE_RECORDS = {"complete records", "no confounding", "back-door", "front-door", "ID algorithm"}
_FAILURES = {
    "not-identified": "Without further assumptions, no such data can identify",
    "undecided": "We could not decide whether such data can identify",
}
_OUTCOMES = {
    "identified": ("is identified", "are identified"),
    "not-identified": ("is not identified", "are not identified"),
    "undecided": ("could not be shown to be identified or not",) * 2,
}


def section(context: Context) -> Section | None:
    if not context.design.queries:
        return None
    sentences = [*_model(context), *_selections(context), *_missingness(context), *_answers(context)]
    sentences += [*_estimation(context), f"We used cmreport {VERSION}."]
    return Section("methods", "Methods paragraph for a manuscript", (Paragraph(" ".join(sentences)),))


def _model(context: Context) -> Iterator[str]:
    design = context.design
    size = counted(len(design.variables), "variable")
    if not design.selections:
        yield f"We set out our causal assumptions in a directed acyclic graph of {size} {context.cite('pearl1995')}."
    else:
        yield (
            f"We set out our assumptions in a causal model with design {context.cite('karvanen2015')}: a directed "
            f"acyclic graph that holds {size} and the steps by which people are selected and measured."
        )
    if hidden := [name for name in design.variables if name not in design.recorded]:
        yield f"The study records no data on {some_of(design, hidden)}."
    if design.confounded:
        yield f"The graph allows for {counted(len(design.confounded), 'unmeasured common cause')}."


def _selections(context: Context) -> Iterator[str]:
    design, flow = context.design, context.analysis.flow
    if len(design.selections) > _MOST_TOLD:
        yield f"The design has {counted(len(design.selections), 'selection')}."
        return
    steps: list[tuple[str, str]] = []
    for name, selection in design.selections.items():
        causes = causes_of(design, name, selection.within) + ["other people’s data"] * bool(selection.others)
        if selection.determined:
            how = f"selection is based on {plain_listing(causes)}" if causes else "selection is taken to be random"
        else:
            how = f"inclusion may depend on {plain_listing(causes)}" if causes else "inclusion is taken to be by chance"
        count = flow.count(name)
        steps.append((how, f"“{label(design, name)}”{f' ({n_text(count)})' if count else ''}"))
    clauses = [f"at {plain_listing(name for _, name in alike)}, {how}" for how, alike in groupby(steps, itemgetter(0))]
    if steps:
        yield f"The design has {counted(len(steps), 'step')} of selection: {'; '.join(clauses)}."
    for variable in [variable for variable in design.variables.values() if variable.determined][:_MOST_TOLD]:
        causes = causes_of(design, variable.name, variable.within)
        how = f"with probabilities that depend on {plain_listing(causes)}" if causes else "at random"
        yield f"{capitalised(words(design, variable.name))} is determined {how}."


def _missingness(context: Context) -> Iterator[str]:
    design, found = context.design, context.analysis.missingness
    groups: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    detailed = len({(entry.mechanism, entry.given) for entry in found}) <= _MOST_TOLD
    for entry in found:
        given = entry.given if detailed and entry.mechanism == "MAR" and len(entry.given) <= _MOST_TOLD else ()
        groups.setdefault((entry.mechanism, given), []).append(entry.variable)
    clauses = [
        f"on {some_of(design, variables)} are missing {MECHANISMS[mechanism]}"
        + (f" given {plain_listing(term(design, underlying(node)) for node in given)}" if given else "")
        for (mechanism, given), variables in groups.items()
    ]
    if clauses:
        cited = context.cite("rubin1976")
        yield f"Relative to the whole population, the graph implies that data {'; data '.join(clauses)} {cited}."


def _answers(context: Context) -> Iterator[str]:
    design, answers = context.design, context.analysis.answers
    source = "from complete data" if design.plain else "from the data that the design records"
    if len(answers) > _MOST_TOLD:
        verdicts = [answer.verdict for answer in answers]
        tally = [
            f"{verdicts.count(verdict)} {forms[verdicts.count(verdict) > 1]}"
            for verdict, forms in _OUTCOMES.items()
            if verdict in verdicts
        ]
        yield f"We asked whether {len(answers)} quantities can be estimated {source}: {plain_listing(tally)}."
        return
    asked = "the quantity" if len(answers) == 1 else "each quantity"
    yield f"We checked whether {asked} of interest can be estimated {source}."
    cited: list[str] = []
    for answer in answers:
        if answer.verdict == "identified":
            qualified = bool(answer.query.term.given) and answer.query.kind == "probability"
            subject = capitalised(quantity(design, answer.query)) + "," * qualified
            yield f"{subject} is identified{_means(context, answer, cited)}."
    for verdict, lead in _FAILURES.items():
        if names := [quantity(design, answer.query) for answer in answers if answer.verdict == verdict]:
            listed = "; or ".join(names) if any("," in name for name in names) else plain_listing(names, "or")
            yield f"{lead} {listed}."


def _means(context: Context, answer: Answer, cited: list[str]) -> str:
    """`cited` holds the methods whose sources the paragraph has already named."""
    methods = [method for method in (answer.derivation.methods if answer.derivation else ()) if method in METHODS]
    names = []
    for method in methods:
        if method in ("no confounding", "complete records") or (method == "back-door" and "front-door" in methods):
            continue
        name, works = METHODS[method]
        name += _adjusted(context.design, answer) if method == "back-door" else ""
        names.append(f"{name} {context.cite(*works)}" if works and method not in cited else name)
        cited.append(method)
    # Every other method also draws on what lies outside the complete records.
    complete = "complete records" in methods and set(methods) <= _ON_COMPLETE_RECORDS
    return " from complete records" * complete + (f" through {plain_listing(names)}" if names else "")


def _adjusted(design: Design, answer: Answer) -> str:
    """Named only where there is no choice, since the formula may use any of several sets."""
    sets = answer.causal.adjustment_sets or ()
    if len(sets) != 1 or not 0 < len(sets[0]) <= _MOST_TOLD:
        return ""
    return f" for {plain_listing(words(design, name) for name in sets[0])}"


def _estimation(context: Context) -> Iterator[str]:
    estimation = context.analysis.estimation
    if estimation and any(query.estimates for query in estimation.queries):
        yield (
            "To obtain estimates and their 95% confidence intervals, we maximised the observed-data likelihood of "
            "the design, with all variables categorical, and put the fitted probabilities into the identifying formula."
        )
