"""The link, used as a learner uses it. Each start of Python is costly, so the tests are long."""

import json
import re
import shutil
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.live.conftest import SUB_PATH, command
from tests.live.reader import PANEL, PATIENCE, WITH_WEBGPU, WITHOUT_WEBGPU, Reader, words_of

pytestmark = [pytest.mark.browser, pytest.mark.timeout(1800)]

CHAPTER = "notebooks/00_start_here.ipynb"
READ = "(path) => jupyterapp.serviceManager.contents.get(path, { content: true })"
OPEN = "async (path) => { await jupyterapp.commands.execute('docmanager:open', { path }) }"
ANSWER = (
    "@gpu.kernel(workgroup_size=64)\n"
    "def double(t: gpu.Thread, values: gpu.Buffer[ti.i32], doubled: gpu.Buffer[ti.i32]):\n"
    "    doubled[t.global_invocation_id.x] = {} * values[t.global_invocation_id.x]"
)
IN_WGSL = """%%wgsl
@group(0) @binding(0) var<storage> values: array<i32>;
@group(0) @binding(1) var<storage, read_write> tripled: array<i32>;
@compute @workgroup_size(64) fn double(@builtin(local_invocation_index) i: u32) {
    tripled[i] = 3 * values[i];
}"""
# NumPy's default integer has 32 bits there, and refuses a larger constant.
DRAW_EVERY_INPUT = """from gpucourse.curriculum.catalogue import exercises
from gpucourse.grading.cases import cases_for
all(x.inputs for each in exercises().values() for x in cases_for(each, 7) if not x.is_largest)"""
SLIDER = """def read_back(n):
    doubled = gpu.empty(ti.i32, 64)
    double.dispatch(1, gpu.buffer(np.arange(64) * n, ti.i32), doubled)
    return views.text(f"{gpu.backend().name} gives {doubled.to_numpy().sum()}.")

views.interact(read_back, n=(0, 10))"""


def work_through_chapter_00(reader, host, backend, sentence):
    page = reader.page
    page.goto(host.site)
    expect(page.locator("#device")).to_contain_text(sentence, timeout=PATIENCE)
    page.get_by_role("link", name="Start chapter 00").click()
    reader.ready()
    reader.command("notebook:run-all-cells")
    assert reader.problems() == []
    assert reader.shown(reader.index_of("gpu.backend()")).startswith(backend)
    assert "a browser cannot run" in reader.shown(reader.index_of("@ti.kernel"))
    assert "the same as NumPy's" in reader.shown(reader.index_of("ripple.dispatch(groups"))
    assert ("Scaled down" in reader.shown(reader.index_of("problem_size"))) == (backend != "webgpu")
    expect(reader.bar).to_contain_text(re.compile(f"{sentence}.*in this browser alone"))

    answer, check = reader.index_of("def double"), reader.index_of('gpu.check("double")')
    assert "not started" in reader.shown(check)
    reader.run(answer, ANSWER.format(3))
    assert "double: failed" in reader.run(check)
    assert "Hint 1 of" in reader.python('gpu.hint("double")')
    reader.run(answer, ANSWER.format(2))
    assert "double: passed" in reader.run(check)

    reader.wait_until_saved()
    page.reload()
    reader.ready()
    assert "".join(reader.model()[answer]["source"]) == ANSWER.format(2)
    reader.run(reader.index_of("gpu.backend()"))
    assert reader.python("gpu.progress().passed") == "['double']"

    reader.run(answer)
    reader.run(check, SLIDER)
    reader.output(check).get_by_text(f"{backend} gives {np.arange(64).sum() * 10}.").wait_for()
    reader.output(check).locator(".noUi-handle").press("ArrowRight")
    reader.output(check).get_by_text(f"{backend} gives {np.arange(64).sum() * 12}.").wait_for()
    assert [url for url in reader.asked if url.startswith("http") and host.url not in url] == []
    assert not [path for path, _ in host.served if "babel" in path]


def test_chapter_00_runs_on_webgpu_and_the_work_opens_in_the_lab(host, browser_with, tmp_path):
    reader = Reader(browser_with(WITH_WEBGPU))
    work_through_chapter_00(reader, host, "webgpu", "WebGPU")
    assert (
        reader.python("from babel import numbers; numbers.format_decimal(1.5, locale='de')")
        == "'1,5'"
    )

    assert "Defined double" in reader.python(IN_WGSL)
    assert "webgpu gives 6048." in reader.python("print(read_back(1).page())")

    noise = "views.image(np.random.default_rng(0).random((300, 300, 3)), 'Große')"
    cell = reader.index_of("read_back")
    reader.run(cell, f"display(views.text('Small')); {noise}")
    reader.output(cell).get_by_text("Große").first.wait_for()
    reader.wait_until_saved()
    small, large = reader.page.evaluate(READ, CHAPTER)["content"]["cells"][cell]["outputs"]
    assert "Small" in str(small) and "too large to keep" in words_of([large])

    with reader.page.expect_download() as download:
        reader.bar.get_by_text("Download my work").click()
    download.value.save_as(tmp_path / "work.zip")
    assert zipfile.ZipFile(tmp_path / "work.zip").testzip() is None
    assert "new version" not in command("lab", tmp_path / "work.zip", "--no-start")
    progress = json.loads((tmp_path / "work/.gpucourse/progress/double.json").read_bytes())
    assert (progress["passed"], progress["hints"]) == (True, 1)
    assert "double: passed" in command("check", tmp_path / "work" / CHAPTER, "--exercise", "double")

    reader.wait_until_saved()
    reader.command("application:close")
    reader.page.wait_for_function("jupyterapp.serviceManager.sessions.running().next().done")


def test_chapter_00_runs_without_webgpu_and_a_new_build_keeps_the_answer(
    built, hosted, browser_with, tmp_path
):
    shutil.copytree(built / "www", tmp_path / "www")
    host, reader = hosted(tmp_path / "www"), Reader(browser_with(WITHOUT_WEBGPU))
    work_through_chapter_00(reader, host, "simulator", "simulator")
    assert reader.python(DRAW_EVERY_INPUT) == "True"

    reader.wait_until_saved()
    edited = [cell["source"] for cell in reader.model()]
    add_a_cell(tmp_path / "www" / SUB_PATH, CHAPTER, "From the new build.")
    reader.page.reload()
    reader.page.get_by_text("now in notebooks/00_start_here.new.ipynb").wait_for()
    assert [cell["source"] for cell in reader.model()] == edited
    beside = reader.page.evaluate(READ, "notebooks/00_start_here.new.ipynb")
    assert "From the new build." in json.dumps(beside)


def add_a_cell(site, path, text):
    """As a newer build of the site would."""
    notebook = json.loads((site / "files" / path).read_bytes())
    notebook["cells"].append({"cell_type": "markdown", "id": "new", "metadata": {}, "source": text})
    described = json.loads((site / "course/site.json").read_bytes())
    notebook["metadata"]["gpucourse_shipped"] = described["notebooks"][path] = "newer"
    (site / "files" / path).write_text(json.dumps(notebook))
    (site / "course/site.json").write_text(json.dumps(described))


def test_a_drawn_handout_is_checked_in_the_browser_as_by_the_command(
    built, host, browser_with, tmp_path
):
    reader = Reader(browser_with())
    reader.page.goto(host.site)
    reader.page.get_by_role("link", name="drawn").click()
    reader.ready()
    [solution] = (built / "drawn" / "solutions").glob("*.py")
    reader.run(reader.index_of("Handout("))
    reader.run(reader.index_of("@gpu.kernel"), solution.read_text())
    in_browser = reader.python(f'handout.check("{solution.stem}", seed=5)')
    reader.wait_until_saved()
    assert "as last saved: 10 of 10" in reader.run(reader.index_of("check_file"))

    with reader.page.expect_download() as download:
        reader.command("docmanager:download")
    download.value.save_as(file := tmp_path / "handed in" / "ada.ipynb")
    [declarations] = (built / "drawn").glob("*.py")
    assert in_browser in command("check", file, "--from", declarations, "--seed", 5)
    command("grade", built / "drawn", file.parent, "--out", tmp_path / "graded")
    assert re.search(r"ada,.*\b10\b", (tmp_path / "graded" / "grades.csv").read_text())

    endless = "requestExecute({ code: 'print(1); while_forever = all(iter(lambda: 1, 0))' })"
    kernel = f"{PANEL}.sessionContext.session.kernel"
    reader.page.evaluate(f"new Promise((started) => {kernel}.{endless}.onIOPub = started)")
    reader.page.locator("[data-command='notebook:interrupt-kernel']").click()
    expect(reader.bar).to_contain_text("To end a running one, press Stop Python.")
    reader.bar.get_by_role("button", name="Stop Python").click()
    expect(reader.bar).to_contain_text("Python restarted: run the cells above again.")
    reader.ready()
    assert reader.python("'handout' in dir()") == "False"


def test_a_link_opens_only_its_chapter_and_the_front_page_continues_with_it(host, browser_with):
    reader = Reader(browser_with())
    page = reader.page
    page.route("**/pyodide.mjs", lambda route: None)  # No Python is needed, so none arrives.
    tabs = page.locator("#jp-main-dock-panel .lm-TabBar-tab", has_text=".ipynb")

    def arrive(*names):
        page.wait_for_function(f"window.{PANEL.replace('.', '?.')}?.context?.isReady")
        reader.bar.wait_for()
        expect(tabs).to_have_text([re.compile(name) for name in names], timeout=60_000)

    page.goto(host.site)
    page.get_by_role("link", name="Start chapter 00").click()
    arrive("00_")
    page.evaluate(f"{PANEL}.model.cells.get(1).sharedModel.setSource('mine = 1')")
    reader.bar.get_by_text("Course").click()
    page.get_by_role("link", name="Continue with chapter 00").wait_for()
    page.locator(".cards a[href*='02_']").click()
    arrive("02_")

    page.evaluate(f"{PANEL}.model.cells.get(1).sharedModel.setSource('mine = 2')")
    for path in ("notebooks/03_grass.ipynb", "notebooks/04_images.ipynb"):
        page.evaluate(OPEN, path)
    arrive("03_", "04_")
    for path, text in (
        (CHAPTER, "mine = 1"),
        ("notebooks/02_buffers_and_layout.ipynb", "mine = 2"),
    ):
        assert "".join(page.evaluate(READ, path)["content"]["cells"][1]["source"]) == text
    reader.bar.get_by_text("Course").click()
    page.get_by_role("link", name="Continue with chapter 04").click()
    arrive("04_")
