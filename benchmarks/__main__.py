"""Time every feature, MORGAM against Quarto, and designs of 200 nodes. Prints Markdown.

Quarto is found on PATH; one from conda-forge works only with its environment activated.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.features import FEATURES, RESULT, clear_output
from benchmarks.timing import ROOT, Measurement, cmreport, hardware, markdown_table, run_process, seconds, side_by_side
from benchmarks.workloads import MORGAM, sized_spec, write_workload
from cmreport.spec.load import load_design
from tests.designs import KINDS, random_spec

_PARTS = ("features", "quarto", "large")
_RANDOM_KINDS = ("staged", "items", "trial")
_LARGE_KINDS = ("staged", "items", "mixed", "hidden", "plain")
_PEOPLE, _PAGES = 5_000, 5


def _cell(measurement: Measurement) -> str:
    return f"{seconds(measurement.wall)}, {measurement.megabytes:.0f} MB"


def _time_feature(name: str, folder: Path, repeats: int) -> tuple[Measurement, Measurement]:
    """The whole process, and then the call. The call's memory is that of the interpreter that made it."""

    def command() -> Measurement:
        clear_output(folder)
        return run_process(cmreport(*FEATURES[name].arguments), folder)

    whole = side_by_side({name: command}, repeats)[name]
    worker = run_process([sys.executable, "-m", "benchmarks.features", name, str(repeats)], folder)
    wall, cpu, _ = json.loads((folder / RESULT).read_text(encoding="utf-8"))
    return whole, Measurement(wall, cpu, worker.megabytes)


def features(scratch: Path, arguments: argparse.Namespace) -> Iterator[str]:
    morgam, seed = MORGAM.read_text(encoding="utf-8"), arguments.seed
    nodes = len(load_design(MORGAM).graph.nodes)
    pages = [random_spec(KINDS[i % len(KINDS)], seed + i) for i in range(10 * _PAGES)]
    write_workload(scratch / "usual", morgam, [morgam, *pages[1:_PAGES]], morgam, _PEOPLE)
    write_workload(scratch / "tenfold", sized_spec("staged", seed, 10 * nodes), pages, morgam, 10 * _PEOPLE)
    for kind in _RANDOM_KINDS:
        site = [sized_spec(kind, seed + i, nodes) for i in range(_PAGES)]
        write_workload(scratch / kind, site[0], site, site[0], _PEOPLE)
    rows = []
    for name in arguments.feature or FEATURES:
        print(f"Timing {name}", file=sys.stderr)
        usual, tenfold, *randoms = (
            _time_feature(name, scratch / folder, arguments.repeats) for folder in ("usual", "tenfold", *_RANDOM_KINDS)
        )
        for route, title in enumerate(("command", "Python")):
            slowest = max(random[route] for random in randoms)
            growth = f"{tenfold[route].wall / usual[route].wall:.1f}"
            rows.append((name, title, _cell(usual[route]), _cell(tenfold[route]), growth, _cell(slowest)))
    yield markdown_table(("Feature", "Through", "Usual", "Ten times", "Growth", "Slowest random design"), rows)
    yield (
        f"Usual is MORGAM ({nodes} nodes), with {_PEOPLE:,} rows of data, and a site of {_PAGES} designs. Ten times is "
        f"a random design of {10 * nodes} nodes, {10 * _PEOPLE:,} rows, and {10 * _PAGES} designs. The "
        f"{len(_RANDOM_KINDS)} random designs are of the usual size (seed {seed}). Python times leave out imports."
    )


def _build(spec: Path, output: Path) -> Callable[[], Measurement]:
    return partial(run_process, cmreport("build", spec, "-o", output))


def quarto(scratch: Path, arguments: argparse.Namespace) -> Iterator[str]:
    program = shutil.which("quarto")
    if program is None:
        yield "Quarto is not on PATH, so that comparison is left out."
        return
    _build(MORGAM, scratch / "finished.md")()
    rows = []
    for title, suffix, route, target in (
        ("HTML", ".html", "html", "at least 4"),
        ("PDF", ".pdf", "typst", "at least 0.5"),
    ):
        jobs = {
            "ours": _build(MORGAM, scratch / f"ours{suffix}"),
            "theirs": partial(run_process, [program, "render", "finished.md", "--to", route], scratch),
        }
        ours, theirs = side_by_side(jobs, arguments.repeats).values()
        rows.append(
            (
                title,
                _cell(ours),
                _cell(theirs),
                f"{theirs.wall / ours.wall:.2f}",
                target,
                f"{theirs.cpu / ours.cpu:.2f}",
            )
        )
    yield markdown_table(("MORGAM to", "cmreport", "Quarto", "Times faster", "Target", "In processor time"), rows)
    yield "cmreport starts from the spec and does the analysis. Quarto starts from our finished Markdown and figures."


def large(scratch: Path, arguments: argparse.Namespace) -> Iterator[str]:
    specs = {"MORGAM": MORGAM}
    for kind in _LARGE_KINDS:
        specs[kind] = scratch / f"large-{kind}.yaml"
        specs[kind].write_text(sized_spec(kind, arguments.seed, 200), encoding="utf-8")
    times = side_by_side(
        {name: _build(spec, scratch / f"{name}.html") for name, spec in specs.items()}, arguments.repeats
    )
    rows = [
        (name, len(load_design(spec).graph.nodes), _cell(times[name]), f"{times[name].wall / times['MORGAM'].wall:.1f}")
        for name, spec in specs.items()
    ]
    yield markdown_table(("Design, to HTML", "Nodes", "Time and memory", "Times MORGAM's"), rows)
    yield "The target is at most 10 times MORGAM's time, in under 500 MB."


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--part", action="append", choices=_PARTS, help="only this table; may be repeated")
    parser.add_argument("--feature", action="append", choices=list(FEATURES), help="only this row of the features")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs after one warm-up (default: 3)")
    parser.add_argument("--seed", type=int, default=1, help="another seed gives other random designs")
    arguments = parser.parse_args()
    # The calls are timed inside their workloads' folders.
    os.environ["PYTHONPATH"] = str(ROOT)
    print(
        f"{hardware()} Medians of {arguments.repeats} runs on the clock, with the peak memory of the largest process."
    )
    with TemporaryDirectory() as scratch:
        for name, part in zip(_PARTS, (features, quarto, large), strict=True):
            if name in (arguments.part or _PARTS):
                for block in part(Path(scratch), arguments):
                    print(f"\n{block}", flush=True)


if __name__ == "__main__":
    main()
