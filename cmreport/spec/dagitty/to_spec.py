"""Write a dagitty model as a spec that a person would be glad to edit."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from itertools import combinations, count, pairwise
from pathlib import Path

from cmreport.model.design import POPULATION
from cmreport.model.graph import Graph
from cmreport.spec import limits
from cmreport.spec.arrows import find_cycle
from cmreport.spec.dagitty.locate import locate_model
from cmreport.spec.dagitty.parse import Model, parse_model
from cmreport.spec.names import name_fault, tidy_name
from cmreport.spec.source import Problems, Source, quoted

_BRACKETED = re.compile(r"\(([^()]*)\)")
_MINOR_WORDS = ("a", "an", "and", "at", "by", "for", "in", "of", "on", "or", "per", "the", "to", "with")


def import_dagitty(text: str, source: str = "<text>", number: int | None = None) -> str:
    """The spec for the model in the text; for the one of this number, if there are several. Raises InputError."""
    problems = Problems()
    written, braced = locate_model(Source(text, source), number, problems)
    model = parse_model(written, braced, problems)
    if len(model.marked("selected")) == len(model.nodes):
        problems.add(written, "The model has no variables.")
    _check(model, problems)
    problems.settle()
    title = " ".join(re.findall(r"[^\W_]+", Path(source).stem))
    return "\n".join(_lines(model, title[:1].upper() + title[1:])) + "\n"


def _check(model: Model, problems: Problems) -> None:
    if cycle := find_cycle(model.arrows):
        steps = set(pairwise(cycle))
        place = next(place for edge, place in reversed(model.arrows.items()) if edge in steps)
        fix = "Remove or reverse one. For feedback over time, give each time its own variable."
        problems.add(place, f"The arrows form a cycle, so the model is not a DAG: {' -> '.join(cycle)}.", fix)
    for (a, b), place in model.confounded.items():
        if a == b:
            problems.add(place, f"This edge joins {quoted(a)} to itself.", "Remove it.")
    for name, node in model.nodes.items():
        for first, second in combinations(node.marks, 2):
            if "selected" in (first, second) or "latent" not in (first, second):
                problems.add(node.marks[second], f"{quoted(name)} can't be both {first} and {second}.", "Remove one.")


def _unused(stem: str, taken: Container[str]) -> str:
    return next(name for number in count(1) if (name := f"{stem}{number if number > 1 else ''}") not in taken)


def _names(model: Model) -> tuple[dict[str, str], dict[str, str]]:
    """Each node's name in the spec; and, for a node named in several words, a short symbol for formulas."""
    names = {written: written for written in model.nodes if not name_fault(written)}
    taken, symbols = {POPULATION, *names}, {}
    renamed = [written for written in model.nodes if written not in names]
    for written in renamed:
        wording = _BRACKETED.sub(" ", written).strip() or written
        names[written] = _unused(tidy_name(wording)[: limits.NAME_LENGTH - 4], taken)
        taken.add(names[written])
    taken = {name.replace("_", "") for name in taken}
    for written in renamed:
        if short := _abbreviation(written):
            symbols[written] = _unused(short, taken)
            taken.add(symbols[written])
    return names, symbols


def _abbreviation(written: str) -> str:
    """The author's own, as in "miles per gallon (mpg)", or else the initials."""
    words = re.findall(r"[^\W_]+", _BRACKETED.sub(" ", written))
    if len(words) < 2 or len("".join(words)) < 7:
        return ""
    if (own := _BRACKETED.search(written)) and re.fullmatch(r"[^\W\d_][^\W_]{1,4}", own[1]):
        return own[1]
    major = [word for word in words if word not in _MINOR_WORDS] or words
    return "".join(word if word.isdigit() else word[0].upper() for word in major)[:6]


def _text(text: str) -> str:
    """In quotes, unless YAML would read it as typed even inside braces."""
    return text if re.fullmatch(r"\w[\w ./'%+-]*", text) else "'" + text.replace("'", "''") + "'"


def _entry(name: str, keys: Mapping[str, str]) -> str:
    if list(keys) == ["label"]:
        return f"  {name}: {keys['label']}"
    inside = ", ".join(f"{key}: {value}" for key, value in keys.items())
    return f"  {name}: {{{inside}}}" if keys else f"  {name}: {{}}"


def _lines(model: Model, title: str) -> Iterator[str]:
    names, symbols = _names(model)
    # In causal order, and from left to right as drawn.
    order = Graph.build(sorted(model.nodes, key=lambda name: model.nodes[name].x), model.arrows).nodes
    selected = [written for written in order if "selected" in model.nodes[written].marks]
    variables = [written for written in order if written not in selected]

    def described(written: str) -> dict[str, str]:
        label = model.nodes[written].label or (written if names[written] != written else "")
        keys = {"label": _text(label)} if label else {}
        return keys | ({"symbol": rf"'\text{{{symbols[written]}}}'"} if written in symbols else {})

    yield "# Imported from dagitty. Label a node as in `X: Smoking`, and add `selections` to say who is measured."
    yield f"title: {_text(title or 'Causal model')}"
    yield "\nvariables:"
    for written in variables:
        latent = {"latent": "true"} if "latent" in model.nodes[written].marks else {}
        yield _entry(names[written], described(written) | latent)
    if selected:
        observed = [names[written] for written in variables if "latent" not in model.nodes[written].marks]
        yield "\n# In dagitty, `selected` means that nothing is known of those who were not selected.\nselections:"
        for outer, written in zip([None, *selected], selected, strict=False):
            keys = described(written) | ({"within": names[outer]} if outer else {}) | {"known": "false"}
            keys |= {"measures": f"[{', '.join(observed)}]"} if written == selected[-1] else {}
            yield f"  {names[written]}:"
            yield from (f"    {key}: {value}" for key, value in keys.items())
    yield from _graph(model, order, names)
    yield from _query(model, order, names)


def _graph(model: Model, order: tuple[str, ...], names: Mapping[str, str]) -> Iterator[str]:
    rank = {written: i for i, written in enumerate(order)}
    if model.arrows or model.confounded:
        yield "\ngraph: |"
    for arrow, edges in (("->", model.arrows), ("<->", model.confounded)):
        heads = defaultdict(list)
        for tail, head in sorted(edges, key=lambda edge: (rank[edge[0]], rank[edge[1]])):
            heads[names[tail]].append(names[head])
        for tail, group in heads.items():
            yield f"  {tail} {arrow} " + (group[0] if len(group) == 1 else f"{{{' '.join(group)}}}")


def _query(model: Model, order: tuple[str, ...], names: Mapping[str, str]) -> Iterator[str]:
    exposure, outcome, adjusted = (
        ", ".join(names[written] for written in order if mark in model.nodes[written].marks)
        for mark in ("exposure", "outcome", "adjusted")
    )
    query = f"P({outcome or 'OUTCOME'} | do({exposure or 'EXPOSURE'}))"
    lines = ["queries:", *([f"  {query}:", f"    adjust: [{adjusted}]"] if adjusted else [f"  - {query}"])]
    yield ""
    if exposure and outcome:
        yield from lines
    else:
        yield "# The model lacks an exposure or an outcome. Complete this query:"
        yield from (f"# {line}" for line in lines)
