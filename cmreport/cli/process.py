"""Settings of the interpreter that suit a command, but that a library must leave to its host."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable


def as_whole_process(command: Callable[[], int]) -> int:
    # Our tables are small, so BLAS threads only cost start-up time; and a build makes many objects but little garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(1_000_000)
    # This spares the last sweep over every object, as the process ends.
    atexit.register(gc.freeze)
    # Once it has freed a block this large, glibc reuses smaller ones instead of asking the system for fresh pages.
    bytes(1 << 23)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    return command()


# CPython maps and unmaps a chunk of frames each time a recursion crosses the end of one. A large frame gets a large
# chunk, with room for all the calls below it.
as_whole_process.__code__ = as_whole_process.__code__.replace(co_stacksize=1 << 16)
