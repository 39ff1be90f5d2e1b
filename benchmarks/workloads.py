"""Folders with the inputs of every feature, for one design each."""

from __future__ import annotations

import csv
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import yaml

from benchmarks.timing import ROOT
from cmreport.model.design import POPULATION, Design, underlying
from cmreport.spec.dagitty.from_design import export_dagitty
from cmreport.spec.load import parse_design
from tests.designs import random_spec

MORGAM = ROOT / "examples" / "morgam-case-cohort.yaml"


def sized_spec(kind: str, seed: int, nodes: int) -> str:
    """A random design with at least this many nodes, data nodes included, and few more."""
    specs = (random_spec(kind, seed, size) for size in count(max(3, nodes // 3)))
    return next(spec for spec in specs if len(parse_design(spec).graph.nodes) >= nodes)


def write_workload(folder: Path, spec: str, site: list[str], studied: str, people: int) -> None:
    """`site` has the specs of a site. `studied` is the design for estimation, and `people` the rows of its data."""
    (folder / "specs").mkdir(parents=True)
    keys = _keys(spec)
    amended = keys | {"variables": {**keys["variables"], "New": "A new risk factor"}}
    amended["graph"] = f"{keys.get('graph', '')}\nNew -> {list(keys['variables'])[-1]}"
    texts = {
        "study.yaml": spec,
        "amended.yaml": yaml.safe_dump(amended, sort_keys=False),
        "model.txt": export_dagitty(parse_design(spec)),
        "with-data.yaml": studied + "\ndata: data.csv\n",
    } | {f"specs/{number}.yaml": text for number, text in enumerate(site)}
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    _write_data(folder / "data.csv", parse_design(studied), people)


def _keys(spec: str) -> dict[str, Any]:
    return dict(yaml.load(spec, yaml.BaseLoader))


def _write_data(path: Path, design: Design, people: int) -> None:
    """Binary variables, each more likely the more of its parents are 1. Those who can't be listed have no row."""
    rng, graph = Random(0), design.graph
    nodes = [node for node in graph.nodes if node != POPULATION and design.kind(node) != "data"]
    parents = {node: [underlying(parent) for parent in graph.parents_of(node)] for node in nodes}
    unlisted = [name for name, selection in design.selections.items() if not selection.known]
    homes = {name: design.home(name) for name in (*design.recorded, *design.selections) if name not in unlisted}
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(homes)
        while people:
            person = {POPULATION: 1}
            for node in nodes:
                share = sum(person[parent] for parent in parents[node]) / max(1, len(parents[node]))
                least = 0.5 if node in design.selections else 0.3
                person[node] = person[design.node(node).within] * (rng.random() < least + 0.35 * share)
            if all(person[name] for name in unlisted):
                writer.writerow(person[name] if home and person[home] else "NA" for name, home in homes.items())
                people -= 1
