"""From a spec's text to a design."""

from __future__ import annotations

import hashlib
import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from cmreport.model.counts import Count, Counts
from cmreport.model.design import POPULATION, Design, External, Independence, Query, Selection, Variable
from cmreport.model.expression import Event, Probability
from cmreport.model.study import DataSource, Stage, Study

NAME = r"[\w'*]+"


def load_design(path: str | Path) -> Design:
    return parse_design(Path(path).read_text(encoding="utf-8-sig"), str(path), Path(path).parent)


def parse_design(text: str, source: str = "<text>", folder: Path | None = None) -> Design:
    spec = yaml.load(text, Loader=yaml.CBaseLoader)

    def node(cls: Any, name: str, entry: Any) -> Any:
        keys = {"label": entry} if isinstance(entry, str) else dict(entry)
        for key, value in keys.items():
            keys[key] = tuple(value) if isinstance(value, list) else value
            if key in ("determined", "known", "latent", "populations"):
                keys[key] = value == "true"
            if key == "n":
                keys[key] = Counts(Count(int(value)))
        return cls(name, **keys)

    population = node(Selection, POPULATION, {"stage": "Population", **spec.get(POPULATION, {})})
    selections = {k: node(Selection, k, v) for k, v in spec.get("selections", {}).items()}
    selections = {k: replace(s, stage=s.stage or s.label or k) for k, s in selections.items()}
    owner = {v: s for s in selections.values() for v in s.measures}
    variables = {k: node(Variable, k, v) for k, v in spec["variables"].items()}
    variables = {
        k: replace(v, stage=v.stage or owner.get(k, selections.get(v.within, population)).stage)
        for k, v in variables.items()
    }
    stages = [
        population.stage,
        *spec.get("stages", []),
        *(n.stage for n in [*selections.values(), *variables.values()]),
    ]
    arrows, confounded = [], []
    for statement in re.split(r"[;\n]", spec.get("graph", "")):
        parts = re.split(r"(<->|->|<-)", statement)
        for arrow, (left, right) in zip(parts[1::2], pairwise(re.findall(NAME, p) for p in parts[::2]), strict=True):
            pairs = [(b, a) if arrow == "<-" else (a, b) for a in left for b in right]
            if arrow == "<->":
                confounded += pairs
            else:
                arrows += pairs
    design = Design(
        variables, selections, population, tuple(arrows), tuple(confounded), tuple(map(Stage, dict.fromkeys(stages)))
    )

    def event(part: str) -> Event:
        return tuple(
            (name, name if not level else int(level) if name in selections else variables[name].values.index(level))
            for name, level in re.findall(rf"({NAME})(?:\s*=\s*(\w+))?", part)
        )

    def term(written: str) -> Probability:
        outcome, _, rest = written[2:-1].partition("|")
        do = " ".join(re.findall(r"do\((.*?)\)", rest))
        return Probability(event(outcome), event(re.sub(r"do\(.*?\)", "", rest)), event(do))

    def query(written: Any) -> Query:
        if written.endswith(" law"):
            names = [*design.recorded, *(selections if written == "full law" else ())]
            return Query(written, Probability(tuple((name, name) for name in names)), written)
        return Query(written, term(written))

    def independence(written: str) -> Independence:
        sides = re.split(r"_\|\|_|\|", written)
        return Independence(written, *(tuple(re.findall(NAME, side)) for side in sides))

    data = spec.get("data")
    return replace(
        design,
        queries=tuple(map(query, spec.get("queries", []))),
        independences=tuple(map(independence, spec.get("independences", []))),
        external=tuple(External(written, term(written)) for written in spec.get("external", [])),
        data=DataSource((folder or Path()) / data["file"], data.get("count", "")) if data else None,
        study=Study(spec.get("title", ""), source=source, digest=hashlib.sha256(text.encode()).hexdigest()),
    )
