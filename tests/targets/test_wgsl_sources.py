"""Kernels that were written in WGSL. `test_other_compilers` holds their exports to the simulator.
Here the simulator, and each device, is held to what wgpu makes of the original text."""

import pytest

from gpucourse.language.storage import Storage
from gpucourse.runtime import backends
from gpucourse.targets.export import exported, portability
from tests.targets import compilers, dispatches

# wgpu would need real textures, and does not clear workgroup memory. Chromium does.
FOR_WGPU = sorted(dispatches.SHADERS.keys() - {"textures", "workgroups"})


def bindings_of(dispatch):
    return [
        x.raw.tobytes() if isinstance(x, Storage) else dispatch.value_bytes(k).ljust(16, b"\0")
        for k, x in enumerate(dispatch.arguments)
    ]


@pytest.mark.parametrize("backend", ["webgpu"], indirect=True)
@pytest.mark.parametrize("name", FOR_WGPU)
def test_the_original_gives_the_simulators_results_through_wgpu(backend, name):
    if name == "arithmetic" and backends.backend().is_gpu:
        pytest.skip("wgpu leaves `%` of a negative number to the driver, and NVIDIA's differs.")
    dispatch, text = dispatches.of_shader(name), dispatches.SHADERS[name].read_text("utf-8")
    results = compilers.run_with_wgpu(text, dispatch.groups, bindings_of(dispatch))
    dispatch.assert_same_as_simulated(results[: len(dispatch.buffers)], 32)


def test_the_original_with_zeros_and_active_lanes_gives_them_in_chromium(browser):
    dispatch = dispatches.of_shader("workgroups")
    text = dispatches.SHADERS["workgroups"].read_text("utf-8")
    results = browser.run_text(text, dispatch.groups, bindings_of(dispatch))
    dispatch.assert_same_as_simulated(results, browser.facts["lanes"])


@pytest.mark.parametrize("backend", ["webgpu"], indirect=True)
@pytest.mark.parametrize("name", dispatches.SHADERS)
def test_a_shader_runs_on_the_device_with_its_guards(backend, name):
    dispatch, device = dispatches.of_shader(name), backends.current_device()
    placed = [device.upload(x.copy()) if isinstance(x, Storage) else x for x in dispatch.arguments]
    device.compile(dispatch.kernel).launch(dispatch.groups, placed)
    buffers = (x for x in placed if not isinstance(x, tuple))
    results = [device.read(buffer).raw.tobytes() for buffer in buffers]
    assert device.take_fault() is None
    dispatch.assert_same_as_simulated(results, device.backend.subgroup_size)


@pytest.mark.parametrize("name", dispatches.SHADERS)
def test_no_target_refuses_a_valid_shader(name):
    kernel = dispatches.of_shader(name).kernel
    findings = (x for target in ("webgpu", "hlsl", "cuda") for x in portability(kernel, target))
    assert [finding for finding in findings if finding.severity == "blocks"] == []


HEAD = """
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@group(0) @binding(1) var<storage, read> fixed: array<u32>;
@group(0) @binding(2) var<storage, read_write> unwritten: array<u32>;
var<workgroup> tile: array<u32, 4>;
var<private> own: u32;
struct Ids { @builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) i: u32 }
fn put(into: ptr<function, u32>, value: u32) { *into = value; }
@compute @workgroup_size(4)
fn main(ids: Ids, @builtin(num_workgroups) count: vec3u) {
"""


@pytest.mark.parametrize(
    ("body", "is_taken"),
    [
        ("if count.x > 1 { workgroupBarrier(); }", True),
        ("if ids.group.x > 1 { workgroupBarrier(); }", False),
        ("if fixed[0] > 1 { workgroupBarrier(); }", True),
        ("if unwritten[0] > 1 { workgroupBarrier(); }", False),
        ("if own > 1 { workgroupBarrier(); }", False),
        ("if tile[0] > 1 { workgroupBarrier(); }", False),
        ("if workgroupUniformLoad(&tile[0]) > 1 { workgroupBarrier(); }", True),
        ("out[0] = workgroupUniformLoad(&tile[ids.i]);", False),
        ("var a = array(1u, 2u); if a[count.x] > 1 { storageBarrier(); }", True),
        ("var a = 1u; put(&a, ids.i); if a > 1 { storageBarrier(); }", False),
        ("var a = ids.i; put(&a, 2); if a > 1 { storageBarrier(); }", True),
        ("switch ids.i { case 1: { break; } default: {} } workgroupBarrier();", True),
        ("switch ids.i { case 1: { return; } default: {} } workgroupBarrier();", False),
        ("loop { workgroupBarrier(); continuing { break if ids.i > 1; } }", False),
        ("loop { if ids.i > 1 { break; } } workgroupBarrier();", True),
        ("for (var k = 0; k < 2; k++) { if ids.i > 1 { continue; } workgroupBarrier(); }", False),
        ("out[0] = subgroupAdd(1u);", True),
        ("if ids.i > 1 { out[0] = subgroupAdd(1u); }", False),
        ("if subgroupAny(count.x > 1) { out[0] = subgroupAdd(1u); }", True),
        ("if subgroupAny(ids.i > 1) { out[0] = subgroupAdd(1u); }", False),
        ("if subgroupAny(ids.i > 1) { workgroupBarrier(); }", False),
        ("out[0] = subgroupShuffleXor(1u, ids.i);", False),
        ("out[0] = subgroupShuffleUp(1u, ids.i);", False),
        ("out[0] = subgroupShuffle(1u, ids.i);", True),
    ],
)
def test_portability_judges_a_shader_as_it_stands_as_chromium_does(browser, body, is_taken):
    text = f"enable subgroups;{HEAD}{body}\n}}"
    assert (browser.errors(text) == []) == is_taken
    findings = portability(dispatches.shader_kernel(text), "webgpu")
    lines = {finding.line for finding in findings if finding.severity == "blocks"}
    assert lines == (set() if is_taken else {11})


def test_a_missing_enable_blocks_the_source_but_not_its_export(browser):
    kernel = dispatches.shader_kernel(f"{HEAD}out[0] = subgroupAdd(1u); }}")
    assert [x.line for x in portability(kernel, "webgpu") if x.severity == "blocks"] == [11]
    assert browser.errors(exported(kernel, "wgsl").text) == []
