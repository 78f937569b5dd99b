import io

import numpy as np
import pytest
from matplotlib.path import Path
from PIL import Image

from gpucourse.views import raster

WIDTH, HEIGHT = 60, 40
CENTRES = np.indices((HEIGHT, WIDTH))[::-1].transpose(1, 2, 0) + 0.5


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(raster, "_BATCH", 100)


def distance_to(start, end):
    along = ((CENTRES - start) @ (end - start) / np.sum((end - start) ** 2)).clip(0, 1)
    return np.linalg.norm(CENTRES - start - along[..., None] * (end - start), axis=-1)


def test_each_pixel_shows_the_last_polygon_that_holds_its_centre():
    shapes = np.random.default_rng(1).uniform(-20, 80, (6, 4, 2))
    expected, on_an_edge = np.full((HEIGHT, WIDTH), -1), np.zeros((HEIGHT, WIDTH), bool)
    for index, corners in enumerate(shapes):
        inside = Path(corners).contains_points(CENTRES.reshape(-1, 2))
        expected[inside.reshape(HEIGHT, WIDTH)] = index
        for edge in zip(corners, np.roll(corners, 1, axis=0), strict=True):
            on_an_edge |= distance_to(*edge) < 1
    top = raster.Canvas(WIDTH, HEIGHT).polygons(shapes).top
    assert (top == expected)[~on_an_edge].all() and len(np.unique(expected[~on_an_edge])) > 4


@pytest.mark.parametrize("ends", [[(-1e5, -5e4), (1e5, 5e4)], [(40, 90), (30, -9)]])
def test_a_line_covers_what_is_within_half_its_thickness(ends):
    covered = raster.Canvas(WIDTH, HEIGHT).paths(np.array([ends], float), 5).top == 0
    assert (covered == (distance_to(*np.array(ends)) < 2.5)).all()


@pytest.mark.parametrize("thickness", [3, np.inf])
def test_an_oval_is_a_ring_or_a_disc(thickness):
    top = raster.Canvas(WIDTH, HEIGHT).ovals(np.array([[(40.2, 35), (10.2, 5)]]), thickness).top
    radius = np.linalg.norm(CENTRES - (25.2, 20), axis=-1)
    assert ((top == 0) == ((15 - thickness < radius) & (radius < 15))).all()


@pytest.mark.parametrize("shape", ["paths", "polygons", "ovals"])
def test_a_shape_of_no_size_shows_and_no_shapes_draw_nothing(shape):
    canvas = raster.Canvas(WIDTH, HEIGHT)
    assert getattr(canvas, shape)(np.zeros((0, 2, 2))).top.max() == -1
    assert getattr(canvas, shape)(np.full((1, 2, 2), 7.3)).top[7, 7] == 0


def test_shrinking_averages_the_colours_that_are_not_clear():
    pixels = np.array([[(200, 0, 0, 255), (0, 99, 0, 0)], [(100, 0, 0, 255), (0, 0, 0, 0)]])
    assert raster.shrunk(pixels.astype(np.uint8), 2).tolist() == [[[150, 0, 0, 128]]]


@pytest.mark.parametrize(("colors", "mode"), [(1, "P"), (256, "P"), (257, "RGBA")])
def test_pillow_reads_a_png_back_exactly_and_few_colours_make_a_palette(colors, mode):
    palette = np.random.default_rng(2).integers(0, 256, (colors, 4), np.uint8)
    pixels = palette[np.arange(21 * 15).reshape(21, 15) % colors].transpose(1, 0, 2)
    kind, file = raster.encoded(pixels)
    image = Image.open(io.BytesIO(file))
    assert (kind, image.mode) == ("png", mode)
    assert (np.asarray(image.convert("RGBA")) == pixels).all()
