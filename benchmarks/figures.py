"""Time the layout of design diagrams, and count what overlaps in them. Prints Markdown."""

from __future__ import annotations

from functools import partial

from benchmarks.timing import hardware, markdown_table, run_call, seconds, typical
from benchmarks.workloads import MORGAM, sized_spec
from cmreport.model.design import Design
from cmreport.render.figures.draw import draw
from cmreport.render.geometry import TEXT_WIDTH
from cmreport.report.graphs import design_picture
from cmreport.report.notation import Notation
from cmreport.spec.load import load_design, parse_design
from tests.figures.measure import Measured


def _row(name: str, design: Design) -> list[object]:
    picture = design_picture(Notation(design))
    # `draw` remembers its results, which would leave nothing to time.
    time = typical([run_call(partial(draw.__wrapped__, picture, TEXT_WIDTH)) for _ in range(3)])
    drawing = draw(picture, TEXT_WIDTH)
    faults = Measured(drawing).graph_faults(tip_room=0)
    size = f"{drawing.width:.0f} × {drawing.height:.0f}"
    return [name, len(picture.nodes), len(picture.edges), size, len(faults), seconds(time.cpu)]


def main() -> None:
    rows = [_row("MORGAM", load_design(MORGAM))]
    for nodes in (20, 50, 200):
        rows += [_row(f"random, {kind}", parse_design(sized_spec(kind, 2, nodes))) for kind in ("staged", "plain")]
    print(markdown_table(["Design", "Nodes", "Edges", "Size (pt)", "Overlaps", "CPU time"], rows))
    print("\n" + hardware())


if __name__ == "__main__":
    main()
