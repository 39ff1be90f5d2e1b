"""A million rows of ten variables, against reading them plus a report from counts."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import cmreport, markdown_table, run_process, seconds, side_by_side

PEOPLE = 1_000_000
NAMES = [f"V{i}" for i in range(1, 11)]
# Each variable depends on the two before it; the last four are each missing by two that are not.
CAUSES = {name: NAMES[max(0, i - 2) : i] for i, name in enumerate(NAMES)}
REASONS = {name: [NAMES[i], NAMES[i + 2]] for i, name in enumerate(NAMES[6:])}
LEVELS = ("low", "middle", "high")


def spec(data: str) -> str:
    arrows = [f"{cause} -> {name}" for name, causes in CAUSES.items() for cause in causes]
    arrows += [f"{reason} -> R{name}" for name, reasons in REASONS.items() for reason in reasons]
    lines = ["title: A million people", f"population: {{measures: [{', '.join(NAMES[:6])}]}}", "variables:"]
    lines += [f"  {name}: {{values: [{', '.join(LEVELS)}]}}" for name in NAMES]
    lines += ["selections:", *(f"  R{name}: {{measures: [{name}]}}" for name in REASONS)]
    return "\n".join([*lines, f"graph: {'; '.join(arrows)}", "queries: [P(V10 | do(V7))]", f"data: {data}", ""])


def people() -> pl.DataFrame:
    rng, values = np.random.default_rng(1), {}
    for name, causes in CAUSES.items():
        values[name] = rng.binomial(2, 0.3 + 0.1 * sum((values[cause] for cause in causes), np.zeros(PEOPLE)))
    for name, reasons in REASONS.items():
        values[name][rng.random(PEOPLE) < 0.05 + 0.06 * sum(values[reason] for reason in reasons)] = len(LEVELS)
    return pl.DataFrame({name: pl.Series([*LEVELS, None]).gather(column) for name, column in values.items()})


def large_data(scratch: Path, arguments: Namespace) -> Iterator[str]:
    folder, rows = scratch, people()
    rows.write_csv(folder / "rows.csv")
    (counts := rows.group_by(NAMES, maintain_order=True).len("n")).write_csv(folder / "counts.csv")
    (folder / "rows.yaml").write_text(spec("rows.csv"))
    (folder / "counts.yaml").write_text(spec("{file: counts.csv, count: n}"))
    commands = {
        "Report from a million rows": cmreport("build", "rows.yaml", "-o", "rows.html"),
        f"Report from {counts.height:,} counts": cmreport("build", "counts.yaml", "-o", "counts.html"),
        "Reading the rows with polars": [sys.executable, "-c", "import polars; polars.read_csv('rows.csv')"],
    }
    times = side_by_side(
        {job: partial(run_process, command, folder) for job, command in commands.items()}, arguments.repeats
    )
    table = [(job, seconds(t.wall), seconds(t.cpu), f"{t.megabytes:.0f} MB") for job, t in times.items()]
    yield markdown_table(("Job", "Time", "Processor time", "Peak memory"), table)
    whole, from_counts, reading = (t.wall for t in times.values())
    yield f"The first takes {whole / (from_counts + reading):.2f} times as long as the other two together."
