"""Where the templates, styles and fonts that ship with cmreport lie."""

from importlib.resources import files
from pathlib import Path

TEMPLATES = Path(str(files("cmreport_templates")))
