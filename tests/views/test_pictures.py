import base64
import html
import io
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import gpucourse as gpu
from gpucourse import ti, views

HOSTILE = "</script><blink a='\"'>&amp;\x00"


def test_the_grids_flat_indices_count_with_x_fastest(items):
    view = views.grid((2, 3, 2), (3, 2, 2), color_by="global_invocation_index", controls=False)
    cells = items(view)
    for (z, y, x), index in np.ndenumerate(np.arange(4 * 6 * 6).reshape(4, 6, 6)):
        assert cells[f"invocation {(x, y, z)}"]["text"] == [str(index)]


def test_a_huge_grid_shows_its_last_workgroup_with_the_spare_invocations(items):
    view = views.grid(15_625, 64, size=999_990, controls=False)
    spare = [key for key, cell in items(view).items() if cell["style"] == "dimmed"]
    assert spare == [f"invocation ({x}, 0, 0)" for x in range(999_990, 1_000_000)]
    assert len(items(view)) <= 1024 and "10 spare" in view.text()


def test_a_struct_has_a_line_for_each_scalar(items):
    blades = gpu.zeros(ti.types.struct(root=ti.math.vec2, height=ti.f32), 3, name="blades")
    array = blades.to_numpy()
    array["root"][1], array["height"][1] = (1, 2), 0.5
    blades.write(array)
    assert items(views.strip(blades))["blades[1]"]["text"] == ["1", "2", "0.5"]


def test_an_overview_keeps_one_odd_element_among_a_million(items):
    values = np.zeros(2**20, np.float32)
    values[10_000], values[-1] = 7, np.nan
    tips = [item["tip"] for item in items(views.strip(values, "v")).values()]
    assert f"v[8192:16384]\nlowest 0, mean {7 / 8192:.6g}, highest 7" in tips
    assert tips[127].endswith("1 NaN or infinite")


def test_a_large_table_shows_block_means(items):
    first = items(views.strip(np.arange(96 * 96).reshape(96, 96), "v"))[0]
    assert first["tip"] == f"v[0:2, 0:2]: mean {(0 + 1 + 96 + 97) / 4}"


@pytest.mark.parametrize(
    "draw",
    [
        lambda n: views.strip(np.random.default_rng(0).random(n)),
        lambda n: views.strip(np.random.default_rng(0).random((1000, n // 1000))),
        lambda n: views.Scene().points(np.random.default_rng(0).random((n, 2)), 1),
        lambda n: views.tree(np.arange(1, n // 10 + 1).reshape(-1, 2)),
    ],
)
def test_a_large_array_is_never_sent_whole(draw):
    assert len(draw(1_000_000).page()) < 1_000_000


def test_a_point_lies_in_the_same_place_alone_or_in_a_crowd(items):
    def scene(count):
        return views.Scene(x=(0, 4), y=(0, 2), width=400).points([(1, 1.5)] * count, name="p")

    alone = items(scene(1))["p[0]"]["shape"]
    assert (float(alone["cx"]), float(alone["cy"])) == (100, 50)
    data = re.search(r'base64,([^"]*)', scene(5000).html())[1]
    painted = np.asarray(Image.open(io.BytesIO(base64.b64decode(data))))[..., 3] > 128
    assert np.argwhere(painted).mean(axis=0) == pytest.approx((50, 100), abs=1)


def test_no_two_nodes_of_a_graph_overlap_and_children_lie_below(items):
    children = [[2, 3], [2, 3], [4], [4], [], [4]]
    boxes = [items(views.tree(children))[f"node[{k}]"]["shape"] for k in range(6)]
    places = [(float(box["x"]), float(box["y"])) for box in boxes]
    assert all(places[child][1] > places[k][1] for k in range(6) for child in children[k])
    for k, (x, y) in enumerate(places):
        assert all(y != v or abs(x - u) >= float(boxes[k]["width"]) for u, v in places[:k])


def test_a_shorter_view_waits_beside_a_longer_one():
    def counting(letter, count):
        return views.frames(views.text(f"{letter}{k}") for k in range(count))

    both = views.row(counting("a", 2), counting("b", 3))
    assert [both.text(k) for k in range(both.frame_count)] == ["a0 b0", "a1 b1", "a1 b2"]


def test_nothing_to_draw_is_not_an_error():
    scene = views.Scene("empty").points([]).lines([], []).boxes([], []).path([]).labels([], [])
    view = views.column(scene, views.strip([]), views.tree([]))
    assert view.text() == "empty 0 elements No elements. No nodes."


def test_names_and_labels_stay_text(tags):
    scene = views.Scene(HOSTILE).points([0, 0], name=HOSTILE, hover=HOSTILE, legend=HOSTILE)
    parts = views.column(
        scene.labels([0, 0], [HOSTILE]).handle(HOSTILE, (0, 0)),
        views.pipeline({HOSTILE: np.arange(600)}, links={HOSTILE: {HOSTILE: range(600)}}),
        views.strip([HOSTILE], HOSTILE, pick=HOSTILE),
        views.tree([[1]], [HOSTILE] * 2, name=HOSTILE, title=HOSTILE),
        views.table([[HOSTILE]], [HOSTILE], HOSTILE),
        views.code(HOSTILE, HOSTILE),
        views.text(HOSTILE, HOSTILE),
        views.Plot(HOSTILE, xlabel=HOSTILE[:-1]),
    )
    view = views.frames([parts], [HOSTILE])
    assert "blink" not in tags(view.html()) | tags(view.page())
    stills = re.findall(r'svg\+xml;base64,([^"]*)', view.page())
    assert len([ElementTree.fromstring(base64.b64decode(still)) for still in stills]) == 6


@pytest.mark.parametrize(
    ("draw", "cause"),
    [
        (lambda: views.grid(0), "groups must be"),
        (lambda: views.grid(1, (64, 64)), "at most 1,024"),
        (lambda: views.grid(color_by="thread"), "workgroup_index"),
        (lambda: views.strip([1, 2], color="mauve"), "not a colour"),
        (lambda: views.strip([1, 2], hover=["a"]), "hover has 1 entries"),
        (lambda: views.strip([1, 2], mark=[2]), "below 2"),
        (lambda: views.Scene().points(np.zeros((4, 3))), r"\(n, 2\)"),
        (lambda: views.image(np.zeros(5)), "An image is"),
        (lambda: views.tree([[1], [0]]), "cycle"),
        (lambda: views.pipeline({"a": [1]}, links={"b": {}}), "called 'b'"),
        (lambda: views.row("words"), "views.text"),
        (lambda: views.interact(lambda n: None, n=(0, 3)), "must return a view"),
        (lambda: views.interact(views.text, words=object()), "not a control"),
    ],
)
def test_a_wrong_argument_is_named(draw, cause):
    with pytest.raises(gpu.CourseError, match=cause):
        draw()


def test_every_example_in_the_manual_draws(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "views.md").read_text("utf-8")
    examples = [text.strip() for text in re.findall(r"```python\n(.*?)```", manual, re.DOTALL)]
    script = tmp_path / "manual.py"  # A kernel's source is read from its file.
    script.write_text("\n".join(examples), "utf-8")
    scope = {}
    exec(compile(script.read_text("utf-8"), script, "exec"), scope)
    assert "Hillis–Steele" in scope["plot"].text() and "offsets" in scope["scene"].text()


def test_what_is_wrong_is_crossed_and_not_merely_coloured(items):
    cells = items(views.strip([5, 6], "v", mark=[0], wrong=[1]))
    assert [cells[key]["text"] for key in cells] == [["5"], ["6", "✗"]]
    assert views.table([["a"], ["b"], ["c"]], mark=[0], wrong=[1]).text() == "a b ✗ c"


def test_a_compact_strip_numbers_only_the_first_cell_of_each_row():
    assert views.strip(list("abcde"), "v", columns=3, compact=True).text() == "v a b c 0 d e 3"


def test_a_scenes_axes_have_round_numbers():
    scene = views.Scene(x=(-0.13, 0.47), y=(0, 900), width=420, height=210, axes=True)
    assert scene.text() == "-0.1 0 0.1 0.2 0.3 0.4 500"


def test_every_view_and_every_chapters_helpers_load_without_pillow_and_matplotlib():
    program = """
import importlib, pkgutil, sys
sys.modules.update(dict.fromkeys(["PIL", "matplotlib", "babel", "psutil", "filelock"]))
import numpy as np
from gpucourse import views
from gpucourse.curriculum import demos
for module in pkgutil.iter_modules(demos.__path__):
    importlib.import_module(f"{demos.__name__}.{module.name}")
crowd = views.Scene(axes=True).points(np.ones((3000, 2))).image(demos.images.sunset())
plot = views.Plot()
plot.axes.plot([1, 2])
parts = crowd, views.strip(range(999)), views.tree([[1]]), views.code("a"), views.grid(), plot
assert "needs matplotlib" in views.row(*parts).text() and crowd.html().count("image/png") == 2
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=Path(__file__).parents[2])


def test_a_stored_view_is_ascii_and_keeps_every_sign():
    stored = views.text("Große → 𝄞").page()
    assert stored.isascii() and "Große → 𝄞" in html.unescape(stored)
