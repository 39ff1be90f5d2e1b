import os
from pathlib import Path

import pytest

from cmreport import InputError
from cmreport.api.files import write_files


def test_one_unwritable_file_stops_them_all(tmp_path):
    first, obstacle = tmp_path / "first.html", tmp_path / "obstacle"
    first.write_text("earlier")
    obstacle.write_text("a file, not a folder")
    with pytest.raises(InputError, match=r"second\.html: Can't write"):
        write_files({first: b"later", obstacle / "second.html": b"later"})
    assert first.read_text() == "earlier"
    assert sorted(os.listdir(tmp_path)) == ["first.html", "obstacle"]


def test_an_interruption_leaves_no_draft(tmp_path, monkeypatch):
    def interrupted(path, content):
        path.write_text("half")
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_files({tmp_path / "report.html": b"whole"})
    assert os.listdir(tmp_path) == []


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(InputError, match="not a file"):
        write_files({tmp_path: b"report"})


@pytest.mark.skipif(os.name != "posix", reason="needs links and file modes")
def test_links_and_modes_are_respected(tmp_path):
    spec, private, link = tmp_path / "study.yaml", tmp_path / "private.html", tmp_path / "link.html"
    spec.write_text("the spec")
    link.symlink_to(spec)
    with pytest.raises(InputError, match="overwrite an input"):
        write_files({link: b"report"}, [spec])
    private.touch(0o600)
    link.unlink()
    link.symlink_to(private)
    write_files({link: b"report"}, [spec])
    assert (link.is_symlink(), private.read_text(), private.stat().st_mode & 0o777) == (True, "report", 0o600)
