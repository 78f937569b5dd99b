"""`gpu.wgsl`: what `dispatch` takes for each kind of resource."""

import struct

import numpy as np
import pytest

import gpucourse as gpu
from gpucourse import ti
from tests.shader_text import DATA, RACY_SUM, entry, shader

ADD = """
@group(1) @binding(0) var<storage, read_write> out: array<u32>;
@group(0) @binding(7) var<uniform> gain: u32;
@group(0) @binding(2) var<storage> values: array<u32>;
@group(0) @binding(3) var<storage> unused: array<u32>;
""" + entry("out[i] = values[i] + gain;", "4")
TEXTURES = "var t: texture_2d<f32>", "var out: texture_storage_2d<rgba8unorm, write>"


def test_resources_go_by_group_and_binding_or_any_of_them_by_name():
    add, values = gpu.wgsl(ADD), gpu.buffer([1, 2, 3, 4])
    assert add.bindings == {"values": "array<u32>", "gain": "u32", "out": "array<u32>"}
    outs = [gpu.zeros(ti.u32, 4) for _ in range(3)]
    add.dispatch(1, values, 10, outs[0])
    add.dispatch(1, 10, outs[1], values=values)
    add.dispatch(1, out=outs[2], gain=10, unused=None, values=values)
    assert [each.to_numpy().tolist() for each in outs] == [[11, 12, 13, 14]] * 3


def test_a_buffer_of_the_same_bytes_fits_whatever_its_elements(backend):
    text = shader(
        "if i < b.count { b.dots[i].at.y *= 2; b.dots[i].id += 1; }",
        "var<storage, read_write> b: Dots",
        above="struct Dot { at: vec3f, id: u32 } struct Dots { count: u32, dots: array<Dot> }",
    )
    words = np.frombuffer(struct.pack("<I12x3fI3fI", 2, 1, 2, 3, 7, 4, 5, 6, 8), "i4")
    buffer, step = gpu.buffer(words.reshape(3, 4)), gpu.wgsl(text)
    step.dispatch(1, buffer)
    step.dispatch(1, buffer)
    assert buffer.to_bytes() == struct.pack("<I12x3fI3fI", 2, 1, 8, 3, 9, 4, 20, 6, 10)


@pytest.mark.parametrize("rows", [2, 40])
def test_a_uniform_is_a_dictionary_or_bytes_or_a_buffer_and_a_matrix_lists_its_columns(rows):
    text = shader(
        "data[0] = u32((p.turn * vec2f(1, 10)).x) + p.lights[1].at.z + p.last;",
        *(DATA, "var<uniform> p: P"),
        size="1",
        above="struct Light { at: vec3u }"
        f"struct P {{ turn: mat2x2f, lights: array<Light, {rows}>, @align(16) last: u32 }}",
    )
    lights = [{"at": (0, 0, 100 * k)} for k in range(rows)]
    content = struct.pack("<4f", 1, 2, 3, 4)
    content += b"".join(struct.pack("<3I4x", *each["at"]) for each in lights)
    content += struct.pack("<I12x", 5000)
    named = {"turn": [[1, 2], [3, 4]], "lights": lights, "last": 5000}
    for uniform in (named, content, gpu.buffer(content, ti.f32)):
        gpu.wgsl(text).dispatch(1, out := gpu.zeros(ti.u32, 1), uniform)
        assert out.to_numpy()[0] == 1 + 30 + 100 + 5000


@pytest.mark.parametrize("channels", [(), (2,), (4,)])
def test_a_texture_is_a_buffer_of_texels_rounded_as_its_format_says(backend, channels):
    body = "textureStore(out, id.xy, textureLoad(t, id.xy, 0));"
    texels = np.random.default_rng(0).random((2, 3, *channels), "f4")
    out = gpu.zeros(ti.math.vec4, (2, 3))
    gpu.wgsl(shader(body, *TEXTURES, size="3, 2")).dispatch(1, gpu.buffer(texels), out)
    expected = np.tile([0.0, 0, 0, 1], (2, 3, 1))
    expected[..., : texels[0, 0].size] = np.round(texels.reshape(2, 3, -1) * 255) / 255
    np.testing.assert_allclose(out.to_numpy(), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("sampler", "expected"),
    [
        ({}, 8),
        ({"addressModeU": "repeat"}, 0),
        ({"address_mode_u": "repeat", "mag_filter": "linear"}, 2),
    ],
)
def test_a_sampler_is_a_dictionary_of_webgpus_descriptor(sampler, expected):
    body = "data[0] = u32(textureSampleLevel(t, s, vec2f(1.125, 0.5), 0).r);"
    sample = gpu.wgsl(shader(body, DATA, TEXTURES[0], "var s: sampler", size="1"))
    sample.dispatch(1, out := gpu.zeros(ti.u32, 1), gpu.buffer([[0.0, 8.0]]), sampler)
    assert out.to_numpy()[0] == expected


def test_an_entry_point_and_overrides_are_chosen_and_counts_may_come_from_a_buffer():
    text = shader("data[i] = A + B;", size="2", above="override A = 1u; @id(7) override B: u32;")
    text += entry("data[i] = 0;", name="other")
    fill, out = gpu.wgsl(text, "main", {"A": 20, 7: 3}), gpu.zeros(ti.i32, 5)
    fill.dispatch_indirect(gpu.buffer([2, 1, 1]), data=out)
    assert (fill.name, out.to_numpy().tolist()) == ("main", [23, 23, 23, 23, 0])


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda b: gpu.wgsl(ADD).dispatch(1, b, 1), "`out` is missing"),
        (lambda b: gpu.wgsl(ADD).dispatch(1, b, 1, b, b), "values, gain, out"),
        (lambda b: gpu.wgsl(ADD).dispatch(1, b, 1, uot=b), "no resource called `uot`"),
        (lambda b: gpu.wgsl(ADD).dispatch(1, [1], 1, b), "gpu.buffer"),
        (lambda b: gpu.wgsl(ADD).dispatch(1, b, {"a": 1}, b), "takes numbers"),
        (lambda b: gpu.wgsl(ADD).dispatch(1, b, b"\0", b), "at least 4 bytes"),
        (
            lambda b: gpu.wgsl(shader("_ = m;", "var<storage> m: mat4x4f")).dispatch(1, b),
            "64 bytes",
        ),
        (lambda b: gpu.wgsl(shader("_ = t;", *TEXTURES)).dispatch(1, b), "are f32"),
        (
            lambda b: gpu.wgsl(shader("_ = s;", "var s: sampler")).dispatch(
                1, {"magFilter": "cubic"}
            ),
            "'linear'",
        ),
        (lambda b: gpu.wgsl("blur.wgsl"), "the text itself"),
    ],
)
def test_a_wrong_argument_is_named(call, said):
    with pytest.raises(gpu.CourseError, match=said):
        call(gpu.zeros(ti.u32, 4))


def test_one_buffer_cannot_be_written_under_one_type_and_read_under_another():
    copy = gpu.wgsl(shader("data[i] = u32(f[i]);", DATA, "var<storage> f: array<f32>", size="1"))
    with pytest.raises(gpu.CourseError, match="WebGPU refuses"):
        copy.dispatch(1, both := gpu.zeros(ti.u32, 1), both)


def test_the_step_through_shows_the_wgsl_with_its_race():
    with gpu.simulate() as trace:
        gpu.wgsl(RACY_SUM).dispatch(1, gpu.zeros(ti.u32, 64), gpu.zeros(ti.u32, 1))
    view = gpu.views.step_through(trace)
    assert "<strong>if</strong>" in view.html() and "<strong>var</strong>" in view.html()
    assert "10 tile[i] += tile[i + stride]; ! race" in view.text()


def test_the_step_through_opens_at_a_race_in_a_helper_and_shows_a_structs_floats_as_floats():
    text = shader(
        "b.items[i] = next(i) + 0.5;",
        "var<storage, read_write> b: B",
        size="2",
        above="struct B { n: u32, items: array<f32> }"
        "fn next(i: u32) -> f32 { return b.items[1 - i]; }",
    )
    with gpu.simulate() as trace:
        gpu.wgsl(text).dispatch(1, gpu.buffer(struct.pack("<I2f", 7, 1.25, 1.25), ti.u32))
    view = gpu.views.step_through(trace)
    assert view.text().startswith("Line") and view.text(0).count("1.25") == 2


def test_an_unchecked_shader_has_no_guards_and_takes_the_same_resources():
    add, out = gpu.wgsl(ADD), gpu.zeros(ti.u32, 4)
    bare = add.unchecked()
    assert bare.tree.guards.name == bare.tree.structured.guards.name == "NONE"
    assert add.tree.guards.name == "ALL"
    bare.dispatch(1, gpu.buffer([1, 2, 3, 4]), 10, out)
    assert out.to_numpy().tolist() == [11, 12, 13, 14]
