"""Two studies that differ only in a small count must give the same bytes, so no file can tell which it was."""

import importlib.util
import re

import pytest

from cmreport.cli import main

SPEC = """title: A register study
variables: {{X: Exposure, Y: Outcome}}
selections:
  e: {{label: Eligible, measures: [X], n: {eligible}}}
  a: {{label: Analysed, within: e, measures: [Y], n: {analysed}, excluded: {{No address: {excluded}}}}}
graph: X -> Y; X* -> a
queries: [P(Y | do(X))]
checklists: [strobe-cohort]
report: {{threshold: {threshold}}}
"""
DATA = "X,Y,n\n0,0,60\n0,1,40\n1,0,{unaffected}\n1,1,50\n1,NA,{excluded}\n"
PANDOC = ["r.docx", "r.tex"] if importlib.util.find_spec("pypandoc") else []
COMMANDS = [
    ["build", "in/s.yaml", *(f"-oout/{name}" for name in ["r.html", "r.json", "r.md", "r.svg", *PANDOC])],
    ["build", "in/s.yaml", "--figure", "flow-chart", "-oout/f.svg", "-oout/f.dot"],
    ["check", "in/s.yaml", "--json", "--advice"],
    ["check", "in/s.yaml"],
    ["export", "in/s.yaml"],
    ["diff", "old.yaml", "in/s.yaml"],
    ["diff", "old.yaml", "in/s.yaml", "-oout/diff.html"],
    ["site", "in", "-oout/site", "--jobs", "1"],
]


def everything_written(folder, eligible, analysed, threshold, data, commands, monkeypatch, capsys):
    (folder / "in").mkdir(parents=True)
    (folder / "out").mkdir()
    monkeypatch.chdir(folder)
    spec = SPEC.format(eligible=eligible, analysed=analysed, excluded=eligible - analysed, threshold=threshold)
    (folder / "old.yaml").write_text(SPEC.format(eligible=180, analysed=178, excluded=2, threshold=0))
    (folder / "in" / "s.yaml").write_text(spec + "data: {file: d.csv, count: n}\n" * data)
    if data:
        (folder / "in" / "d.csv").write_text(DATA.format(unaffected=analysed - 150, excluded=eligible - analysed))
    assert [main(command) for command in commands] == [0] * len(commands)
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob("out/**/*") if path.is_file()}
    # A site's manifest notes when its sources were saved.
    files = {name: re.sub(rb'"time [0-9a-f]+"', b"", content) for name, content in files.items()}
    return files | {"terminal": capsys.readouterr().out.encode()}


@pytest.mark.parametrize(("data", "eligible"), [(False, 198), (True, 200)])
def test_no_file_tells_four_excluded_from_fewer(tmp_path, monkeypatch, capsys, data, eligible):
    four = everything_written(tmp_path / "a", 200, 196, 5, data, COMMANDS, monkeypatch, capsys)
    fewer = everything_written(tmp_path / "b", eligible, 197, 5, data, COMMANDS, monkeypatch, capsys)
    assert four.keys() == fewer.keys()
    assert [name for name in four if four[name] != fewer[name]] == []
    assert "≤" in four["out/r.html"].decode()


def test_without_a_threshold_the_files_do_tell(tmp_path, monkeypatch, capsys):
    commands = [["build", "in/s.yaml", "--figure", "flow-chart", "-oout/f.svg"], COMMANDS[2]]
    four = everything_written(tmp_path / "a", 200, 196, 0, False, commands, monkeypatch, capsys)
    fewer = everything_written(tmp_path / "b", 198, 197, 0, False, commands, monkeypatch, capsys)
    assert all(four[name] != fewer[name] for name in four)
