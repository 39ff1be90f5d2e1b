"""A site of 100 designs against Quarto's, an unchanged rebuild, and the preview's delay after a save.

Quarto is given each report as finished Markdown, so it does no analysis.
"""

from __future__ import annotations

import re
import shutil
import subprocess
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

import cmreport as api
from benchmarks.timing import (
    ROOT,
    Measurement,
    cmreport,
    markdown_table,
    run_process,
    seconds,
    side_by_side,
    typical,
)
from tests.designs import KINDS, random_spec

_QUARTO_PROJECT = "project:\n  type: website\nformat:\n  html:\n    toc: true\n"


def write_specs(folder: Path, count: int, seed: int) -> None:
    """The examples, and then random designs of every kind: no two are alike."""
    shutil.copytree(ROOT / "examples", folder)
    examples = sorted(folder.glob("*.yaml"))
    for spare in examples[count:]:
        spare.unlink()
    for i in range(count - len(examples)):
        (folder / f"random-{i}.yaml").write_text(random_spec(KINDS[i % len(KINDS)], 1000 * seed + i), encoding="utf-8")


def write_quarto_project(specs: Path, project: Path) -> None:
    names = sorted(spec.stem for spec in specs.glob("*.yaml"))
    for name in names:
        api.write(api.analyze(api.load(specs / f"{name}.yaml")), project / f"{name}.md")
    (project / "index.md").write_text("".join(f"- [{name}]({name}.md)\n" for name in names), encoding="utf-8")
    (project / "_quarto.yml").write_text(_QUARTO_PROJECT, encoding="utf-8")


def time_quarto(quarto: str, project: Path) -> Measurement:
    """From cold, in a fresh copy."""
    with TemporaryDirectory() as folder:
        return run_process([quarto, "render"], shutil.copytree(project, Path(folder, "project")))


def time_preview(spec: Path, repeats: int) -> Measurement:
    """From saving a changed label to holding the page that shows it, by the requests that a browser makes."""
    original, opener = spec.read_text(encoding="utf-8"), build_opener(ProxyHandler({}))
    command = [*map(str, cmreport("serve", spec, "--port", "0"))]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            (url,) = re.findall(r"http://\S+", server.stdout.readline())
            state, runs = opener.open(url + ".changes").read().decode(), []
            for edit in range(repeats):
                with_edit = original.replace("Genetic risk factors", f"Genetic risk factors {edit}")
                start = time.perf_counter()
                spec.write_text(with_edit, encoding="utf-8")
                state = opener.open(f"{url}.changes?{state}").read().decode()
                assert f"Genetic risk factors {edit}" in opener.open(url).read().decode()
                runs.append(Measurement(time.perf_counter() - start, 0))
        finally:
            server.terminate()
    return typical(runs)


def site(scratch: Path, arguments: Namespace) -> Iterator[str]:
    specs, out, morgam = Path(scratch, "specs"), Path(scratch, "site"), Path(scratch, "morgam.yaml")
    write_specs(specs, arguments.designs, arguments.seed)
    shutil.copy(ROOT / "examples" / "morgam-case-cohort.yaml", morgam)

    def rebuild() -> Measurement:
        return run_process(cmreport("site", specs, "-o", out))

    def cold() -> Measurement:
        shutil.rmtree(out, ignore_errors=True)
        return rebuild()

    def build() -> Measurement:
        return run_process(cmreport("build", morgam), morgam.parent)

    jobs: dict[str, Callable[[], Measurement]] = {"cold": cold, "unchanged": rebuild, "build": build}
    if quarto := shutil.which("quarto"):
        write_quarto_project(specs, Path(scratch, "quarto"))
        jobs["quarto"] = partial(time_quarto, quarto, Path(scratch, "quarto"))
    times = side_by_side(jobs, arguments.repeats)
    rows = [
        ("Unchanged rebuild", times["unchanged"], "Cold build", times["cold"], 5),
        ("Saved edit to preview, MORGAM", time_preview(morgam, 5), "`cmreport build`", times["build"], 1),
    ]
    if quarto:
        rows.insert(0, (f"Cold build of {arguments.designs} designs", times["cold"], "Quarto", times["quarto"], 10))
    else:
        yield "Quarto is not on PATH, so that comparison is left out."
    cells = [
        (job, seconds(ours.wall), other, seconds(theirs.wall), f"{theirs.wall / ours.wall:.1f}", target)
        for job, ours, other, theirs, target in rows
    ]
    yield markdown_table(("Job", "Time", "Against", "Its time", "Times faster", "Target"), cells)
