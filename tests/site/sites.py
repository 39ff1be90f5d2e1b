"""Small folders of specs, and ways to read the sites built from them."""

import re
from html import unescape
from urllib.parse import unquote

from cmreport.cli import main

SPEC = """\
title: Smoking study
variables:
  X: Smoking
  Y: Cancer
selections:
  m: {label: Sample, measures: [X, Y]}
graph: |
  X -> Y
queries:
  - P(Y | do(X))
"""
CONFOUNDED = SPEC.replace("Smoking", "Diet").replace("X -> Y", "X -> Y; X <-> Y")
BROKEN = SPEC.replace("measures", "mesures")


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    return folder


def build(folder, out, *options):
    return main(["site", str(folder), "-o", str(out), "--jobs", "1", *options])


def contents(out):
    return {path.relative_to(out).as_posix(): path.read_bytes() for path in sorted(out.rglob("*")) if path.is_file()}


def dead_links(out):
    """Those that are absolute, or lead to no file of the site."""
    dead = []
    for page in [*out.rglob("*.html"), *out.rglob("*.css"), *out.rglob("*.svg")]:
        for found in re.findall(r'(?:href|src)="([^"#]+)|url\("?([^")#]+)', page.read_text(encoding="utf-8")):
            url = unescape("".join(found))
            target = (page.parent / unquote(url)).resolve()
            if not url.startswith(("data:", "https:")) and not (target.is_file() and target.is_relative_to(out)):
                dead.append((page.name, url))
    return dead
