"""Pictures in a plain page, at a phone's width and a laptop's height."""

import contextlib

import numpy as np
import pytest

from gpucourse import views

with contextlib.suppress(ImportError):  # The `chromium` fixture reports that it is missing.
    from playwright.sync_api import expect

TEXT_SIZES = """all => all.map(
    text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a)"""


@pytest.fixture
def show(chromium):
    page = chromium.new_page()

    def show(view, width=390):
        page.set_viewport_size({"width": width, "height": 650})
        page.set_content(f"<!doctype html>{view.page()}")
        expect(page.locator(".stage > *")).to_be_visible()
        return page

    yield show
    page.close()


def test_on_a_phone_a_strip_wraps_and_every_cell_is_in_sight(show):
    page = show(views.strip(np.arange(32), "v"))
    boxes = page.locator(".item").evaluate_all("all => all.map(i => i.getBoundingClientRect())")
    assert len({(box["x"], box["y"]) for box in boxes}) == 32
    assert sorted(boxes, key=lambda box: (box["y"], box["x"])) == boxes
    assert max(box["right"] for box in boxes) < 390
    assert min(page.locator("text").evaluate_all(TEXT_SIZES)) >= 10
    page.set_viewport_size({"width": 1000, "height": 650})
    expect(page.locator(".drawing")).to_have_attribute("height", "41")  # One row again.


def test_on_a_phone_a_wide_drawing_scrolls_and_says_so(show):
    wide = views.tree([range(1, 30)]), views.table([["column"] * 12])
    page = show(views.row(*wide, views.image(np.eye(4), width=700)))
    expect(page.locator(".more-beside")).to_have_count(2)
    assert min(page.locator("text").evaluate_all(TEXT_SIZES)) >= 8
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_in_a_notebook_on_a_phone_nothing_leaves_the_card(show):
    scene = views.Scene(width=320).labels((0.5, 0.5), ["here"]).handle("camera", (0, 0))
    page = show(views.column(views.code("x = 1"), views.text("Words"), scene), width=262)
    card = page.locator(".card").bounding_box()
    for part in page.locator(".scroller:visible, .prose").all():
        box = part.bounding_box()
        assert card["x"] < box["x"] and box["x"] + box["width"] < card["x"] + card["width"]


def test_what_a_click_tells_is_in_sight_under_a_tall_picture(show):
    page = show(views.strip(np.arange(60), "v", columns=2), width=900)
    for key in ("v[0]", "v[29]"):  # At the top of the pane, and at its foot.
        cell = page.locator(f'[data-key="{key}"]')
        cell.click()
        expect(page.locator(".details")).to_contain_text(key)
        expect(page.locator(".details")).to_be_in_viewport(ratio=1)
        told, clicked = page.locator(".details").bounding_box(), cell.bounding_box()
        assert not clicked["y"] - told["height"] < told["y"] < clicked["y"] + clicked["height"]


def test_a_grip_in_a_corner_is_whole(show):
    page = show(views.Scene(width=200).handle("camera", (0, 0)))
    drawing = page.locator(".drawing").bounding_box()
    for part in page.locator("[data-handle] > *").all():
        box = part.bounding_box()
        assert box["x"] >= drawing["x"]
        assert box["y"] + box["height"] <= drawing["y"] + drawing["height"]


def test_a_label_at_the_edge_is_whole(show):
    scene = views.Scene(width=200).labels([(0, 0.2), (0.98, 0.8)], ["west", "east"], anchor="start")
    page = show(scene.labels((0, 0.5), ["middle"]))
    drawing = page.locator(".drawing").bounding_box()
    for text in page.locator("text").all():
        box = text.evaluate("text => text.getBoundingClientRect()")
        assert 0 <= box["x"] - drawing["x"] <= drawing["width"] - box["width"]


def test_a_scene_with_a_grip_lines_up_with_one_without(show):
    scenes = views.Scene("a", width=200).handle("camera", (0, 0)), views.Scene("b", width=200)
    page = show(views.row(*scenes), width=900)
    assert len({ground.bounding_box()["y"] for ground in page.locator(".ground").all()}) == 1


def test_on_a_phone_the_powers_of_a_logarithmic_axis_can_be_read(show):
    plot = views.Plot(width=420)
    plot.axes.loglog([100, 1e7], [1e-5, 0.1])
    page = show(plot)
    assert {"100", "1e6", "1e-5", "1e-4", "0.01"} <= set(page.locator("text").all_text_contents())
    assert min(page.locator("text, tspan").evaluate_all(TEXT_SIZES)) >= 8


def test_on_a_phone_a_tables_short_entries_stay_on_one_line(show):
    page = show(views.table([["0 reads 5"] * 8, ["7"] * 8]))
    worded, plain = (row.bounding_box()["height"] for row in page.locator("tr").all())
    assert worded == pytest.approx(plain, abs=1)


def test_the_chosen_item_has_no_tip_to_cover_its_details(show):
    page = show(views.strip(np.arange(4), "v"))
    chosen, other = (page.locator(f'[data-key="v[{k}]"]') for k in (0, 3))
    chosen.click()
    other.hover()
    expect(page.locator(".tip")).to_be_visible()
    chosen.hover()
    expect(page.locator(".tip")).to_be_hidden()
