import io
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from gpucourse import CourseError
from gpucourse.curriculum import catalogue
from tests.live.conftest import SUB_PATH, command
from tests.live.reader import hosting
from tests.test_imports import FILES, imported_by


@pytest.fixture(scope="module")
def published(built):
    """The course's share of the site, with the files inside its wheels."""
    site, files = built / "www" / SUB_PATH, {}
    for path in site.rglob("*"):
        name = path.relative_to(site).as_posix()
        if re.search(r"gpucourse-[^/]*\.whl$", name):
            with zipfile.ZipFile(path) as wheel:
                files |= {f"{name}/{inner}": wheel.read(inner) for inner in wheel.namelist()}
        elif path.is_file() and not re.match("build|extensions|course/(pyodide|wheels)", name):
            files[name] = path.read_bytes()
    return files


def test_a_site_holds_its_handouts_and_nothing_that_gives_them_away(built, published):
    [drawn] = (built / "drawn" / "solutions").glob("*.py")
    solutions = [catalogue.exercise("sum_block").solution_path, drawn]
    secrets = [re.search("(?s)BEGIN SOLUTION(.*)END", path.read_text())[1] for path in solutions]
    secrets += ["424242", json.loads((built / "drawn" / "draw.json").read_bytes())["secret"]]
    secrets += re.findall(r"(?m)^seed = (\d+)", (built / "drawn" / "assignment.toml").read_text())
    assert len(secrets) == 5
    assert [name for name, x in published.items() if any(s.encode() in x for s in secrets)] == []
    assert not [
        x for x in published if re.search(r"families/|solutions/.*(sum_block|reverse)\.", x)
    ]
    assert sum(name.endswith("solutions/double.py") for name in published) == 2
    assert b"handout.check" in published["files/assignments/week_1/week_1.ipynb"]


def test_the_front_page_leads_to_every_chapter_and_keeps_a_title_as_text(published):
    page = published["index.html"].decode()
    linked = set(re.findall(r'lab/index.html\?path=([^"]*)', page))
    assert {f"files/{path}" for path in linked} == {
        name for name in published if re.fullmatch(r"files/.*\.ipynb", name)
    }
    assert "&lt;i&gt;One&lt;/i&gt;" in page and "https://example.org/x/gpucourse-" in page


def test_a_site_has_every_package_that_a_cell_can_come_to_import(built):
    listed = json.loads((built / "www" / SUB_PATH / "course/site.json").read_bytes())["packages"]
    there = {name for entry in listed.values() for name in entry["imports"]}
    there |= {*sys.stdlib_module_names, "gpucourse", "matplotlib", "PIL"}
    in_cells = (
        r"gpucourse\.(algorithms|curriculum|frontends|grading|runtime|simulator|targets|views)"
    )
    lacking = {
        (module, name)
        for module, path in FILES.items()
        if re.match(in_cells, module) and not re.search("taichi|__main__", module)
        for name in imported_by(path)
        if name.partition(".")[0] not in there
    }
    assert lacking == set() and "lark" in there


def test_the_published_wheel_installs_and_knows_an_untouched_stub(built, tmp_path):
    [wheel] = (built / "www" / SUB_PATH).glob("*.whl")
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", tmp_path, wheel]
    subprocess.run(pip, check=True, capture_output=True)
    check = [sys.executable, "-m", "gpucourse", "check", "gpucourse/_course/exercises/reverse.py"]
    done = subprocess.run(check, cwd=tmp_path, capture_output=True, text=True)
    assert "reverse: not started" in done.stdout


def test_building_again_replaces_the_earlier_site_and_no_other_file(builder, tmp_path):
    def build(*names):
        site = tmp_path / f"from {names}"
        for name in names:
            (site / name).parent.mkdir(parents=True, exist_ok=True)
            (site / name).write_text("built")
        builder.move_in(site, target, builder.earlier_files(target))

    target = tmp_path / "site"
    build("index.html", "old/a.whl")
    (target / "CNAME").write_text("mine")
    build("index.html", "new.whl")
    kept = ["CNAME", "gpucourse-site.json", "index.html", "new.whl"]
    assert sorted(path.name for path in target.rglob("*")) == kept
    with pytest.raises(CourseError, match="CNAME is not from"):
        build("CNAME")
    assert (target / "CNAME").read_text() == "mine" and (target / "new.whl").exists()


def test_pyodides_distribution_gives_the_compiled_packages_and_what_they_need(builder, tmp_path):
    needs = {"numpy": [], "matplotlib": ["Kiwi_Solver"], "kiwi-solver": [], "scipy": []}
    lock = {name: {"file_name": f"{name}.whl", "depends": each} for name, each in needs.items()}
    (source := tmp_path / "full").mkdir()
    for name in (*builder.packages.RUNTIME, *(entry["file_name"] for entry in lock.values())):
        (source / name).write_text(name)
    described = {"info": {"python": "3.14.2"}, "packages": lock}
    (source / "pyodide-lock.json").write_text(json.dumps(described))
    with hosting(tmp_path) as host:
        for number, place in enumerate((str(source), f"{host.url}full/")):
            builder.packages.carry_pyodide(folder := tmp_path / str(number), place, print)
            listed = json.loads((folder / "pyodide-lock.json").read_bytes())["packages"]
            assert {x.stem for x in folder.glob("*.whl")} == set(listed) == needs.keys() - {"scipy"}
        with pytest.raises(CourseError, match="cannot be read at .*404"):
            builder.packages.carry_pyodide(tmp_path / "x", f"{host.url}nowhere", print)


def test_npm_stands_in_for_a_distribution_that_cannot_be_reached(builder, tmp_path, monkeypatch):
    said = []
    with hosting(tmp_path) as host:
        monkeypatch.setattr(builder.packages, "DISTRIBUTION", f"{host.url}nowhere")
        assert builder.packages.carry_pyodide(tmp_path / "pyodide", None, said.append) == {}
    assert (tmp_path / "pyodide/pyodide.asm.wasm").read_bytes().startswith(b"\0asm")
    assert "lacks matplotlib and Pillow" in said[-1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--offline"], "need --live"),
        (["--live", "--notebooks", "."], "no --notebooks"),
        (["--live", "--assignment", "nowhere"], "There is no nowhere"),
    ],
)
def test_options_that_do_not_fit_are_refused_before_anything_is_written(
    builder, tmp_path, options, cause
):
    with pytest.raises(CourseError, match=cause):
        command("site", tmp_path / "site", *options)
    assert not (tmp_path / "site").exists()


def zipped(*names):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "{}")
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped("a.py"), "not from"),
        (zipped(".gpucourse/workspace.json")[:-9], "cannot be unpacked"),
    ],
)
def test_a_zip_that_is_no_whole_download_is_refused(tmp_path, content, cause):
    (tmp_path / "work.zip").write_bytes(content)
    with pytest.raises(CourseError, match=cause):
        command("lab", tmp_path / "work.zip", "--no-start")
    assert not (tmp_path / "work").exists()


def test_a_download_is_never_unpacked_over_earlier_work(tmp_path):
    (tmp_path / "work.zip").write_bytes(zipped(".gpucourse/workspace.json", "mine.py"))
    command("lab", tmp_path / "work.zip", "--no-start")
    (tmp_path / "work" / "mine.py").write_text("newer")
    with pytest.raises(CourseError, match="there already"):
        command("lab", tmp_path / "work.zip", "--no-start")
    assert (tmp_path / "work" / "mine.py").read_text() == "newer"


def test_nothing_installs_the_course_by_its_bare_name():
    root = Path(__file__).parents[2]
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=root, text=True).split("\0")
    bare = re.compile(
        rb"""(install( +-\S+)* +["'(\[]*gpucourse(?![-/\w])|"gpucourse(?=\[))"""
        rb"(?!\[\w+\] @ )"  # With an address after it, no index is asked.
    )
    assert bare.search(b"pip install -q " + b"'gpucourse[live]'")
    assert [x for x in filter(None, tracked) if bare.search((root / x).read_bytes())] == []
