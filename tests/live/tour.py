"""What is too slow for every run of the tests. SITE is a site built with --offline.

python -m tests.live.tour figures SITE [--every 4]
python -m tests.live.tour cases SITE
python -m tests.live.tour chapters SITE SCREENSHOTS [--device simulator] [--only 03,14]
"""

import json
import shutil
import statistics
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
import typer
from playwright.sync_api import sync_playwright

from tests.conftest import BROWSERS
from tests.live.reader import (
    NO_OTHER_HOST,
    PANEL,
    PLAIN_PAINTING,
    WITH_WEBGPU,
    WITHOUT_WEBGPU,
    Reader,
    hosting,
)
from tests.live.test_in_a_browser import ANSWER

app = typer.Typer()

# It runs both here and there: every solution, and one variant of every family.
_CHECKS = """
import json, time
from gpucourse.curriculum import catalogue, families
from gpucourse.grading import Submission, judge
answers = [(each, each.solution().code) for each in catalogue.exercises().values()]
for name, family in families.FAMILIES.items():
    variant = family.variants[len(family.variants) // 2]
    answers.append((family.declare(name, **variant), family.solution(name, variant)))
results = dict()
for exercise, code in answers[::{every}]:
    start = time.perf_counter()
    verdict = judge(exercise, Submission.from_text(code), 7)
    results[exercise.name] = verdict.feedback, time.perf_counter() - start
"""
# A checksum of every input and expected value, of every exercise and variant. Floats may round
# differently there, so it is a weighted sum.
_CASES = """
import json, numpy as np
from gpucourse.curriculum import catalogue, families
from gpucourse.grading.cases import cases_for
def sums(value):
    if isinstance(value, dict):
        return [x for each in value.values() for x in sums(each)]
    if (array := np.asarray(value)).dtype.names:
        return sums({name: array[name] for name in array.dtype.names})
    if array.dtype.kind not in "biuf":
        return []
    if array.dtype.kind in "iu":
        array = array.astype(np.uint32)  # It wraps on its way into a buffer in any case.
    flat = np.abs(np.nan_to_num(array.astype(float).ravel(), posinf=7, neginf=9))
    return [float(flat @ np.linspace(1, 2, len(flat)))]
exercises = dict(catalogue.exercises())
for name, family in families.FAMILIES.items():
    exercises |= {f"{name} {x}": family.declare(name, **x) for x in family.variants}
results = {}
for name, exercise in exercises.items():
    for number, case in enumerate(cases_for(exercise, 7)):
        try:
            expected = {output: x.values for output, x in case.expected.items()}
            found = sums(case.inputs) + sums(expected)
        except OverflowError:
            found = [np.nan]
        results[f"{name}, case {number}"] = found
"""
# An emulated GPU passes for a real one, so that a chapter takes the sizes and cells of that.
_AS_IF_REAL = "import gpucourse.devices.webgpu as w; w.adapter().info['adapter_type'] = 'GPU'"
_ONLY_OUTPUTS = (
    ".jp-MarkdownCell, .jp-Cell-inputWrapper, .jp-mod-noOutputs { display: none !important }"
)
_SMALL = {"width": 890, "height": 300}  # Less to paint.
_ALL_CELLS = f"""() => {{
    const {{ content }} = {PANEL};
    jupyterapp.shell.collapseLeft();
    content.notebookConfig = {{ ...content.notebookConfig, windowingMode: "none" }};
}}"""
_HEAP = "import pyodide_js; pyodide_js._module.HEAP8.length"


@contextmanager
def visit(site, flag=WITH_WEBGPU):
    with sync_playwright() as playwright, hosting(site) as host:
        path = next(filter(None, map(shutil.which, BROWSERS)))
        browser = playwright.chromium.launch(
            executable_path=path, args=[NO_OTHER_HOST, flag, PLAIN_PAINTING]
        )
        yield Reader(browser), host
        browser.close()


def browser_processes():
    return [x for x in psutil.Process().children(recursive=True) if "chrom" in x.name()]


def cpu_seconds(processes):
    return sum(sum(each.cpu_times()[:2]) for each in processes)


def peak_of(tab):
    """Resident bytes, as Linux counts them. It forgets some peaks, so ask it often."""
    return int(Path(f"/proc/{tab.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


@contextmanager
def watching_the_tab():
    """Gives a list, which fills with its peaks."""
    tabs = (x for x in browser_processes() if "--type=renderer" in " ".join(x.cmdline()))
    tab, peaks, done = max(tabs, key=peak_of), [], threading.Event()

    def watch():
        while not done.wait(0.05):
            peaks.append(peak_of(tab))

    threading.Thread(target=watch).start()
    try:
        yield peaks
    finally:
        done.set()


@app.command()
def figures(site: Path, every: int = 1):
    """`every` 4 times only every fourth check."""
    checks = _CHECKS.format(every=every)
    with visit(site) as (reader, host):
        start, before = time.monotonic(), cpu_seconds(browser_processes())
        reader.page.goto(host.url)
        reader.page.get_by_role("link", name="Start chapter 00").click()
        reader.ready()
        reader.run(reader.index_of("gpu.backend()"))
        reader.run(reader.index_of("def double"), ANSWER.format(2))
        assert "passed" in reader.run(reader.index_of('gpu.check("double")'))
        print(
            f"First verdict: {time.monotonic() - start:.1f} s, "
            f"{cpu_seconds(browser_processes()) - before:.1f} CPU s in all of the browser, "
            f"{sum(size for _, size in host.served) / 1e6:.1f} MB, uncompressed",
            flush=True,
        )
        before = cpu_seconds(browser_processes())
        there = json.loads(reader.python(f"{checks}print(json.dumps(results))"))
        spent = cpu_seconds(browser_processes()) - before
    before, scope = time.process_time(), {}
    exec(checks, scope)
    here, native = scope["results"], time.process_time() - before
    ratios = sorted(there[name][1] / here[name][1] for name in here)
    print(
        f"{len(here)} checks: {spent:.1f} CPU s against {native:.1f}, or {spent / native:.2f}×. "
        f"By the clock, the median is {statistics.median(ratios):.2f}×, the most "
        f"{ratios[-1]:.2f}×, and {sum(ratio > 3 for ratio in ratios)} are above 3×."
    )
    differing = [name for name in here if here[name][0] != there[name][0]]
    print("Verdicts that differ:", differing)
    raise typer.Exit(bool(differing))


@app.command()
def cases(site: Path):
    """NumPy's default integer has 32 bits there, and may wrap without a word."""
    with visit(site) as (reader, host):
        reader.open(host.url, "notebooks/00_start_here.ipynb")
        there = json.loads(reader.python(f"{_CASES}print(json.dumps(results))"))
    exec(_CASES, scope := {})
    here = scope["results"]
    differing = [name for name in here if there[name] != pytest.approx(here[name], rel=1e-6)]
    print(f"Of {len(here):,} cases, these differ:", *differing, sep="\n")
    raise typer.Exit(bool(differing))


@app.command()
def chapters(site: Path, screenshots: Path, device: str = "gpu", only: str = ""):
    """`device` is gpu, emulated or simulator. `only` is a list of chapters, such as 03,14."""
    folder = site / "files" / "notebooks"
    paths = [x for number in only.split(",") for x in sorted(folder.glob(f"{number}*.ipynb"))]
    failed = [path for path in paths if not runs_well(site, path, device, screenshots)]
    raise typer.Exit(bool(failed))


def runs_well(site, path, device, screenshots):
    """In a browser of its own, so that the figures are this chapter's."""
    with visit(site, WITHOUT_WEBGPU if device == "simulator" else WITH_WEBGPU) as (reader, host):
        reader.page.set_viewport_size(_SMALL)
        reader.open(host.url, f"notebooks/{path.name}")
        reader.page.add_style_tag(content=_ONLY_OUTPUTS)
        reader.page.evaluate(_ALL_CELLS)
        reader.python(_AS_IF_REAL if device == "gpu" else "")
        with watching_the_tab() as peaks:
            start = cpu_seconds(browser_processes())
            reader.command("notebook:run-all-cells")
            spent = cpu_seconds(browser_processes()) - start
            reader.page.set_viewport_size({**_SMALL, "height": 9000})  # Every picture is painted.
            reader.page.wait_for_timeout(3000)
        reader.page.screenshot(path=screenshots / f"{path.stem}.png")
        print(
            f"{path.stem}: {spent:.0f} CPU s, Python's memory "
            f"{int(reader.python(_HEAP)) / 1e6:.0f} MB, the tab's {max(peaks) / 1e6:.0f} MB",
            *reader.problems(),
            sep="\n",
            flush=True,
        )
        return not any("ename" in x for cell in reader.model() for x in cell.get("outputs", ()))


if __name__ == "__main__":
    app()
