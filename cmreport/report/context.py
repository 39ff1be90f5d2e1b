"""What every section is written from."""

from __future__ import annotations

from cmreport.analysis.results import Analysis
from cmreport.report.citations import WORKS
from cmreport.report.notation import Notation


class Context:
    """One report's results and notation, and the works that it has cited so far."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.design = analysis.design
        self.notation = Notation(analysis.design)
        self.cited: set[str] = set()

    def cite(self, *keys: str) -> str:
        """Such as "(Pearl 1995; Rubin 1976)". The works join the list of references."""
        self.cited.update(keys)
        return "(" + "; ".join(f"{WORKS[key].short} {WORKS[key].year}" for key in keys) + ")"

    def cite_in_text(self, key: str) -> str:
        """Such as "Pearl (1995)"."""
        self.cited.add(key)
        return f"{WORKS[key].short} ({WORKS[key].year})"
