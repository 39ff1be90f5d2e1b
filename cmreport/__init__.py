"""Design diagrams, missingness, identification and likelihoods for a study, from one YAML file.

results = cmreport.analyze(cmreport.load("study.yaml"))
cmreport.write(results, "report.html", "report.pdf")
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from cmreport.model.errors import InputError, InternalError, SetupError, UsageError
from cmreport.version import VERSION

__version__ = VERSION
__all__ = [
    "InputError",
    "InternalError",
    "Results",
    "SetupError",
    "Spec",
    "UsageError",
    "analyze",
    "load",
    "loads",
    "write",
]

if TYPE_CHECKING:
    from cmreport.api import Results, Spec, analyze, load, loads, write
else:

    def __getattr__(name: str) -> object:
        """Import the API on first use, so that the command line starts quickly."""
        if name not in __all__:
            raise AttributeError(f"module 'cmreport' has no attribute {name!r}")
        from cmreport import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
