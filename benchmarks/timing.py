"""Time whole processes and calls, and print the results as Markdown."""

from __future__ import annotations

import compileall
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
Command = Sequence[str | Path]

# A child's peak memory starts at its parent's, so a bare interpreter stands between us and what is measured.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""
_RSS_PER_MEGABYTE = 1e6 / (1 if sys.platform == "darwin" else 1024)


class Measurement(NamedTuple):
    """Seconds on the clock and on the processor; `megabytes` is the peak of the largest process, or 0 for a call."""

    wall: float
    cpu: float
    megabytes: float = 0.0

    @property
    def cell(self) -> str:
        return f"{seconds(self.wall)}, {self.megabytes:.0f} MB"


def cmreport(*arguments: str | Path) -> Command:
    """The command line, with its bytecode compiled as an installation would have it."""
    _compile()
    return [sys.executable, "-m", "cmreport", *arguments]


@cache
def _compile() -> None:
    compileall.compile_dir(ROOT / "cmreport", quiet=2)


def run_process(command: Command, folder: Path | None = None) -> Measurement:
    """One run, with its output discarded. A command that fails raises RuntimeError with what it said."""
    launched = [sys.executable, "-I", "-S", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launched, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
    wall, cpu, peak = map(float, done.stdout.split())
    return Measurement(wall, cpu, peak / _RSS_PER_MEGABYTE)


def run_call(call: Callable[[], object]) -> Measurement:
    wall, cpu = time.perf_counter(), time.process_time()
    call()
    return Measurement(time.perf_counter() - wall, time.process_time() - cpu)


def side_by_side(jobs: Mapping[str, Callable[[], Measurement]], repeats: int = 5) -> dict[str, Measurement]:
    """Each job's median times and greatest memory. After a warm-up they take turns, so that noise falls on all."""
    rounds = [{name: job() for name, job in jobs.items()} for _ in range(repeats + 1)][1:]
    return {name: typical([results[name] for results in rounds]) for name in jobs}


def typical(runs: Sequence[Measurement]) -> Measurement:
    walls, cpus, peaks = zip(*runs, strict=True)
    return Measurement(median(walls), median(cpus), max(peaks))


def seconds(duration: float) -> str:
    """Such as "0.42 ms", "310 ms" and "2.35 s"."""
    return f"{duration:.2f} s" if duration >= 0.9995 else f"{duration * 1000:.3g} ms"


def markdown_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in (head, ["---"] * len(head), *rows))


def hardware() -> str:
    """The machine and the interpreter, in a sentence."""
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    model = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{model}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}, Python {platform.python_version()}; "
        f"load average {os.getloadavg()[0]:.1f}."
    )
