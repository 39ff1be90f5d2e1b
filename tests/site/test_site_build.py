"""What `cmreport site` writes, keeps, removes and withholds."""

import hashlib
import json

import pytest

from tests.site.sites import BROKEN, CONFOUNDED, SPEC, build, contents, dead_links, write

ROWS = "X,Y,patient\n" + "".join(f"{i % 2},{i // 2 % 2},person-{i}\n" for i in range(40))


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "specs", {"a.yaml": SPEC, "more/b #1 ä.yml": CONFOUNDED})


@pytest.fixture
def out(tmp_path):
    return tmp_path.resolve() / "out"


def built(capsys):
    return [line.split("] ")[1] for line in capsys.readouterr().err.splitlines() if line.startswith("[")]


def test_each_design_has_a_page_downloads_and_a_card(folder, out):
    assert build(folder, out) == 0
    files = contents(out)
    assert files["a.yaml"] == (folder / "a.yaml").read_bytes()
    assert json.loads(files["a.json"])["spec"] == "a.yaml"
    assert b"Identified" in files["index.html"] and b"Not identified" in files["index.html"]
    assert b"data:font" not in files["more/b #1 ä.html"]
    assert not any(str(folder).encode() in content for content in files.values())
    assert not any(name.endswith(".pdf") for name in files)
    assert dead_links(out) == []


def test_several_processes_give_the_same_bytes(folder, out, tmp_path):
    build(folder, out)
    build(folder, tmp_path / "parallel", "--jobs", "2")
    assert contents(out) == contents(tmp_path / "parallel")


def test_pdfs_come_and_go_on_request(tmp_path, out):
    folder = write(tmp_path / "one", {"a.yaml": SPEC + "report: {sections: [nodes]}"})
    build(folder, out, "--pdf")
    assert (out / "a.pdf").read_bytes().startswith(b"%PDF") and b'href="a.pdf"' in (out / "a.html").read_bytes()
    build(folder, out)
    assert not (out / "a.pdf").exists()


def test_only_what_changed_is_rebuilt(folder, out, capsys):
    write(folder, {"a.yaml": SPEC + "report: {css: my.css}", "my.css": "h1 { color: red }"})
    build(folder, out)
    assert len(built(capsys)) == 2
    times = {path: path.stat().st_mtime_ns for path in out.rglob("*")}
    build(folder, out)
    assert built(capsys) == [] and times == {path: path.stat().st_mtime_ns for path in out.rglob("*")}
    write(folder, {"my.css": "h1 { color: tan }"})
    build(folder, out)
    assert built(capsys) == ["a.yaml"] and b"color: tan" in (out / "a.html").read_bytes()
    (out / "a.svg").unlink()
    build(folder, out)
    assert built(capsys) == ["a.yaml"] and (out / "a.svg").exists()


def test_only_its_own_files_are_removed(folder, out):
    build(folder, out)
    write(out, {"CNAME": "mine", "more/own.html": "mine"})
    (folder / "more/b #1 ä.yml").unlink()
    build(folder, out)
    assert [name for name in contents(out) if name.startswith(("more", "CNAME"))] == ["CNAME", "more/own.html"]
    assert b"Diet" not in (out / "index.html").read_bytes()


@pytest.mark.parametrize("name", ["a.html", "index.html"])
def test_a_file_that_it_did_not_write_is_not_replaced(folder, out, capsys, name):
    write(out, {name: "mine"})
    assert build(folder, out) == 1
    assert (out / name).read_text() == "mine" and "didn't write" in capsys.readouterr().err


def test_an_edited_manifest_removes_nothing_outside_the_site(folder, out, tmp_path):
    write(tmp_path, {"keep.txt": "mine"})
    entry = {"setting": "", "files": ["../keep.txt", str(tmp_path / "keep.txt")]}
    write(out, {".cmreport-site.json": json.dumps({"gone.yaml": entry})})
    assert build(folder, out) == 0 and (tmp_path / "keep.txt").exists()


def test_the_site_may_lie_inside_its_sources_but_not_around_them(folder, capsys):
    build(folder, folder / "public")
    capsys.readouterr()
    assert build(folder, folder / "public") == 0 and built(capsys) == []
    for around in (folder, folder.parent):
        with pytest.raises(SystemExit, match="2"):
            build(folder, around)


def test_a_broken_spec_spoils_nothing(folder, out, capsys):
    build(folder, out)
    earlier = (out / "a.html").read_bytes()
    write(folder, {"a.yaml": BROKEN, "new.yaml": BROKEN, "z.yaml": SPEC, "mkdocs.yml": "site_name: Notes"})
    assert build(folder, out) == 1
    said = capsys.readouterr().err
    assert "new.yaml:6:" in said and "mkdocs.yml: not a spec" in said
    assert (out / "a.html").read_bytes() == earlier and (out / "z.html").exists() and not (out / "new.html").exists()
    assert build(folder, out) == 1


def test_no_data_file_is_published_but_its_changes_are_followed(tmp_path, out, capsys):
    files = {"a.yaml": SPEC + "data: rows.csv", "rows.csv": ROWS, "notes.md": "See [the rows](rows.csv)."}
    folder = write(tmp_path / "specs", files)
    assert build(folder, out) == 0
    assert not any(b"person-" in content for content in contents(out).values()) and dead_links(out) == []
    capsys.readouterr()
    write(folder, {"rows.csv": ROWS + "1,1,another\n"})
    build(folder, out)
    assert built(capsys) == ["a.yaml"]


@pytest.mark.parametrize(("option", "secret"), [("threshold: 5", "1237"), ("blind: true", "The study team")])
def test_what_a_report_withholds_leaves_the_whole_site(tmp_path, out, option, secret):
    spec = SPEC.replace("label: Sample", "n: 1237") + "authors: [The study team]\n"
    folder = write(tmp_path / "specs", {"a.yaml": spec})
    build(folder, out)
    assert secret.encode() in contents(out)["a.yaml"]
    write(folder, {"a.yaml": (spec := f"{spec}report: {{{option}}}")})
    assert build(folder, out) == 0
    secrets = [f" {secret}", "1,237" if "threshold" in option else secret]
    secrets += [hashlib.sha256(spec.encode()).hexdigest()[:8]] * ("threshold" in option)
    files = contents(out)
    assert "a.yaml" not in files
    assert [(name, s) for name, content in files.items() for s in secrets if s.encode() in content] == []


def test_markdown_pages_link_to_designs_and_show_images(folder, out):
    notes = "# Notes\n\n## On $Y^*$\n\n[A](../a.yaml#likelihood), [home](../README.md), ![plot](p.png) ![d](../a.svg)"
    write(folder, {"README.md": "# Our <b>trials\n\nHello.", "more/notes.md": notes + "\n\n<script>x</script>"})
    write(folder, {"more/p.png": "picture", "unused.png": "picture", "_draft.md": "", ".hidden/c.yaml": SPEC})
    assert build(folder, out) == 0
    files = contents(out)
    page = files["more/notes.html"].decode()
    assert 'href="../a.html#likelihood"' in page and '<img src="../assets/images/more/p.png" alt="plot">' in page
    assert "<title>Notes</title>" in page and "<script>x" not in page
    assert b"<h1>Our &lt;b&gt;trials</h1>" in files["index.html"]
    assert not any(word in name for name in files for word in ("unused", "draft", "hidden"))
    assert dead_links(out) == []


def test_nothing_outside_the_folder_is_read(folder, out, tmp_path, capsys):
    write(tmp_path, {"private.png": "private", "private.md": "private"})
    write(folder, {"notes.md": "![x](../private.png)"})
    (folder / "link.md").symlink_to(tmp_path / "private.md")
    assert build(folder, out) == 1
    assert "not in the site's folder" in capsys.readouterr().err
    assert not any(b"private" in content for content in contents(out).values())


def test_sources_with_one_stem_get_pages_of_their_own(tmp_path, out):
    folder = write(tmp_path / "specs", {"a.yaml": SPEC, "a.md": "Text", "index.yaml": CONFOUNDED})
    assert build(folder, out) == 0
    assert {path.name for path in out.glob("*.html")} == {"a.yaml.html", "a.md.html", "index.yaml.html", "index.html"}
    assert dead_links(out) == []
