import numpy as np
import pytest

import gpucourse as gpu
from gpucourse import ti

SHARED = "s = gpu.shared(ti.i32, 64)\n"

# Each fault, with exactly the findings that it must give: (kind, line).
FAULTY = {
    "missing barrier": (SHARED + "s[i] = g\nx[g] = s[63 - i]", [("race", 3)]),
    "within a subgroup": (SHARED + "s[i] = g\nx[g] = s[i ^ 1]", [("race", 3)]),
    "lost update": ("x[0] += 1", [("race", 1)]),
    "lost update over two lines": ("v = x[0]\nx[0] = v + 1", [("race", 2)]),
    "equal values": ("x[0] = 1", [("race", 1)]),
    "between workgroups": ("x[i] = 1", [("race", 1)]),
    "write after many readers": ("v = x[0]\nif g == 127:\n    x[0] = v", [("race", 3)]),
    "write after its own first read": ("v = x[0]\nif g == 0:\n    x[0] = v", [("race", 3)]),
    "plain against atomic": ("gpu.atomic_add(x[0], 1)\nx[g + 1] = x[0]", [("race", 2)]),
    "buffer across a barrier": ("x[g] = 1\ngpu.barrier()\nx[g + 128] = x[g ^ 1]", [("race", 3)]),
    "subgroup barrier between subgroups": (
        SHARED + "s[i] = g\ngpu.subgroup_barrier()\nx[g] = s[63 - i]",
        [("race", 4)],
    ),
    "subgroup operation as a barrier": (
        SHARED + "s[i] = g\nv = gpu.subgroup_sum(i)\nx[g] = s[i ^ 1] + v",
        [("race", 4)],
    ),
    "round a loop": (
        SHARED + "s[i] = g\ngpu.barrier()\nfor k in range(3):\n"
        "    v = s[i ^ 32]\n    gpu.barrier()\n    s[i] += v",
        [("race", 5)],
    ),
    "past the end": ("x[g + 129] = 1", [("out-of-bounds", 1)]),
    "negative index": ("x[g - 1] += 1", [("out-of-bounds", 1)]),
    "second axis": ("s = gpu.shared(ti.i32, (65, 4))\ns[i, 4] = 1", [("out-of-bounds", 2)]),
    "local array": ("a = gpu.local(ti.i32, 4)\nx[g] = a[i]", [("out-of-bounds", 2)]),
    "vector index": ("v = ti.math.ivec3(i)\nx[g] = v[i]", [("out-of-bounds", 2)]),
    "atomic index": ("gpu.atomic_add(x[256], 1)", [("out-of-bounds", 1)]),
    "unwritten workgroup memory": (
        SHARED + "if i < 63:\n    s[i] = 1\ngpu.barrier()\nx[g] = s[i]",
        [("uninitialized", 5)],
    ),
    "atomic on unwritten memory": (SHARED + "gpu.atomic_add(s[0], 1)", [("uninitialized", 2)]),
    "atomic clear with no barrier": (
        SHARED + "gpu.atomic_store(s[i], 0)\ngpu.atomic_add(s[63 - i], 1)",
        [("uninitialized", 3)],
    ),
    "unset variable": ("if i < 3:\n    v = 1\nx[g] = v", [("uninitialized", 3)]),
    "return before barriers": (
        "if g >= 100:\n    return\ngpu.barrier()\ngpu.barrier()",
        [("divergent-barrier", 3)],
    ),
    "barrier in each branch": (
        "if i < 32:\n    gpu.barrier()\nelse:\n    gpu.barrier()",
        [("divergent-barrier", 2)],
    ),
    "barrier in a branch": (
        "if i < 5:\n    gpu.barrier()\ngpu.barrier()",
        [("divergent-barrier", 2)],
    ),
    "barrier in different turns": (
        "for k in range(2):\n    if k == i % 2:\n        gpu.barrier()",
        [("divergent-barrier", 3)],
    ),
    "part of a subgroup": (
        "if i % 4 == 0:\n    x[g] = gpu.subgroup_sum(i)\ngpu.barrier()",
        [("divergent-barrier", 2)],
    ),
    "broadcast from two lanes": (
        "x[g] = gpu.subgroup_broadcast(i, i % 2)",
        [("divergent-barrier", 1)],
    ),
    "flag that nobody sets": (
        "tries = 0\nwhile gpu.atomic_load(x[0]) == 0:\n    tries += 1",
        [("no-progress", 2)],
    ),
    "flag set after a barrier": (
        "if i == 0:\n    while gpu.atomic_load(x[0]) == 0:\n        pass\n"
        "gpu.barrier()\ngpu.atomic_store(x[0], 1)",
        [("no-progress", 2)],
    ),
    "counter that never moves": (
        "k = i\nwhile k < 9:\n    gpu.atomic_add(x[g], 1)",
        [("no-progress", 2)],
    ),
    "endless loop with a barrier": ("while True:\n    gpu.barrier()", [("no-progress", 1)]),
    "endless loop in a scan": (
        SHARED
        + "reach = 1\nwhile reach < 64:\n    s[i] = reach\n    gpu.barrier()\n    reach *= 1",
        [("no-progress", 3)],
    ),
    "assertion": ('assert g != 70, "not 70"\nx[g] = 1', [("assertion", 1)]),
    "division": ("x[g] = 5 // i", [("division-by-zero", 1)]),
    "remainder": ("x[g] = 5 % x.shape[0] % (x.shape[0] - 256)", [("division-by-zero", 1)]),
}

CORRECT = {
    "own element": "x[g] += 1\nx[g] *= 2",
    "many readers": "x[g + 1] = x[0]",
    "atomics only": "gpu.atomic_add(x[0], 1)\nx[g + 1] = gpu.atomic_load(x[0])",
    "barrier": SHARED + "s[i] = g\ngpu.barrier()\nx[g] = s[63 - i]",
    "subgroup barrier": SHARED + "s[i] = g\ngpu.subgroup_barrier()\nx[g] = s[i ^ 3]",
    "barrier in some workgroups": SHARED
    + "s[i] = g\nfor k in range(t.workgroup_index):\n    gpu.barrier()\n    x[g] = s[63 - i]",
    "whole workgroup returns": "if t.workgroup_index == 0:\n    return\ngpu.barrier()",
    "return after the last barrier": "gpu.barrier()\nif i > 3:\n    return\nx[g] = 1",
    "whole subgroup branches": "if t.subgroup_id == 1:\n    x[g] = gpu.subgroup_sum(i)",
    "uneven loop before a barrier": "for k in range(i):\n    x[g] += k\ngpu.barrier()",
    "assertion that holds": "assert g < 128",
    "short circuit": "if g > 0 and x[g - 1] == 0 and 8 // g > 0:\n    x[g + 128] = 1",
    "loop entered again": "for a in range(40):\n    k = 0\n    while k != 15:\n        k += 1",
    "loop steered by memory": "while x[g] < 50:\n    x[g] += 1",
    "float division by zero": "x[g] = ti.cast(1.0 / ti.cast(i, ti.f32), ti.i32)",
}


def summary(trace):
    return [(finding.kind, finding.line) for finding in trace.findings]


@pytest.mark.parametrize("name", FAULTY)
def test_each_fault_gives_its_one_finding_under_any_schedule(simulate, any_schedule, name):
    body, expected = FAULTY[name]
    assert summary(simulate(body, groups=2, **any_schedule)) == expected


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_kernel_gives_no_finding_under_any_schedule(simulate, any_schedule, name):
    trace = simulate(CORRECT[name], groups=2, **any_schedule)
    assert trace.findings == []
    assert trace.dispatches[0].finished


@pytest.mark.parametrize("seed", range(4))
def test_a_race_names_both_invocations_both_lines_and_the_fix(simulate, seed):
    body = """
        scratch = gpu.shared(ti.i32, 256)
        scratch[i] = x[g]
        if i < 128:
            scratch[i] += scratch[i + 128]
    """
    (finding,) = simulate(body, size=256, seed=seed).findings
    assert finding.message == (
        "Race on scratch[128] in k, workgroup 0\n"
        "  invocation 128 writes it   line 2   scratch[i] = x[g]\n"
        "  invocation 0 reads it      line 4   scratch[i] += scratch[i + 128]\n"
        "No barrier separates the two, so the read may come first."
        " Put gpu.barrier() after line 2.\n"
        "127 more invocations race the same way."
    )
    assert (finding.invocations, finding.index, finding.count) == ((128, 0), (128,), 128)


@pytest.mark.parametrize(
    ("loop", "advice"),
    [
        (
            "if i < 32 >> k:\n        s[i] += s[i + (32 >> k)]",
            "Put gpu.barrier() after line 6, outside the if on line 5.",
        ),
        (
            "if i >= 1 << k:\n        s[i] += s[i - (1 << k)]\n    gpu.barrier()",
            "Read into a variable, call gpu.barrier(), and then write.",
        ),
        ("s[0] += 1", "Use an atomic"),
    ],
)
def test_a_line_that_races_with_itself_gets_the_fix_that_suits_it(
    simulate, any_schedule, loop, advice
):
    body = f"{SHARED}s[i] = 1\ngpu.barrier()\nfor k in range(6):\n    {loop}"
    (finding,) = simulate(body, **any_schedule).findings
    assert advice in finding.message


def test_a_failed_assertion_gives_its_text_and_its_invocations(simulate):
    (finding,) = simulate('assert i < 60, "too far"').findings
    assert (finding.invocations, finding.count) == ((60,), 4)
    assert finding.message.count("too far") == 1
    (wrapped,) = simulate('assert i < 60, (\n    "too far")').findings
    assert "\ntoo far\n" in wrapped.message
    assert str(gpu.KernelFault(finding.message, finding.location)).count("assert i < 60") == 1


def test_a_lock_that_is_never_freed_waits_for_its_own_word_alone(simulate):
    body = "while gpu.atomic_compare_exchange(x[0], 0, y[0] + 1) != 0:\n    pass"
    two = "x: gpu.Buffer[ti.i32], y: gpu.Buffer[ti.i32]"
    (finding,) = simulate(body, gpu.zeros(ti.i32, 1), gpu.zeros(ti.i32, 1), parameters=two).findings
    assert "It waits for x to change" in finding.message


def test_a_cause_is_listed_before_what_it_led_to(simulate):
    garbage = SHARED + "if i == 0:\n    s[0] = gpu.atomic_add(x[64], 1)\nx[s[0] + g] = 1"
    assert summary(simulate(garbage, schedule="reversed")) == [("race", 4), ("out-of-bounds", 4)]
    skipped = SHARED + "s[i] = i\nif i < 32:\n    gpu.barrier()\nx[i] = s[63 - i]"
    assert summary(simulate(skipped)) == [("divergent-barrier", 4), ("race", 5)]


def test_a_buffer_passed_twice_is_one_buffer(simulate):
    two = "x: gpu.Buffer[ti.i32], y: gpu.Buffer[ti.i32]"
    x, y = gpu.zeros(ti.i32, 64), gpu.zeros(ti.i32, 64)
    assert simulate("y[i] = x[63 - i]", x, y, parameters=two).findings == []
    assert simulate("y[i] = x[i]", x, x, parameters=two).findings == []
    (finding,) = simulate("y[i] = x[63 - i]", x, x, parameters=two).findings
    assert "x and y are the same buffer" in finding.message


def test_fields_and_components_race_only_with_themselves(simulate):
    setting = {"size": 3, "parameters": "x: gpu.Buffer[Pair]"}
    pairs = gpu.zeros(ti.types.struct(a=ti.i32, b=ti.math.vec3), 1)
    body = "if i == 0:\n    x[0].a = 1\nif i == 1:\n    x[0].b.y = 1.0\nif i == 2:\n    "
    assert simulate(body + "x[0].b.z = 1.0", pairs, **setting).findings == []
    (finding,) = simulate(body + "x[0].b = ti.math.vec3(0)", pairs, **setting).findings
    assert finding.message.startswith("Race on x[0].b.y")


def test_an_empty_buffer_remembers_what_earlier_dispatches_wrote(simulate):
    x = gpu.empty(ti.i32, 64)
    assert simulate("if i != 9:\n    x[i] = 1", x).findings == []
    (finding,) = simulate("x[i] += 1", x).findings
    assert (finding.kind, finding.index, finding.count) == ("uninitialized", (9,), 1)


def test_a_race_between_the_first_and_last_of_many_workgroups_is_found(simulate):
    body = "if g == 0:\n    x[0] = 1\nif g == 99_999:\n    x[1] = x[0]"
    (finding,) = simulate(body, groups=400, size=250).findings
    assert finding.invocations == (0, 99_999)
    assert "invocation 249 of workgroup 399 reads it" in finding.message


def test_an_access_out_of_bounds_reads_zero_and_writes_nothing(simulate):
    x = gpu.buffer(np.array([5, 6, 7, 8], np.int32))
    trace = simulate("v = x[i + 2]\nx[i - 2] = v", x, size=4, schedule="lockstep")
    assert x.to_numpy().tolist() == [0, 0, 7, 8]
    assert [(finding.index, finding.count) for finding in trace.findings] == [((4,), 2), ((-2,), 2)]


def test_a_fault_repeated_in_many_dispatches_is_listed_once():
    @gpu.kernel(workgroup_size=2)
    def collide(t: gpu.Thread, x: gpu.Buffer[ti.i32]):
        x[0] = 1

    with gpu.simulate() as trace:
        for _ in range(3):
            collide.dispatch(1, gpu.zeros(ti.i32, 1))
    assert len(trace.findings) == 1
    assert [len(dispatch.findings) for dispatch in trace.dispatches] == [1, 1, 1]


@pytest.mark.parametrize("use", ["x[i] = s[63 - i]", "gpu.atomic_add(s[63 - i], 1)"])
def test_a_barrier_is_advised_after_a_loading_loop_and_not_inside_it(simulate, use):
    body = f"{SHARED}for k in range(i, 64, 64):\n    s[k] = 1\n{use}"
    messages = [finding.message for finding in simulate(body).findings]
    assert messages and all("after line 3, outside the loop on line 2." in m for m in messages)


def test_a_local_array_that_overflows_is_first_advised_to_grow(simulate):
    (finding,) = simulate("stack = gpu.local(ti.i32, 4)\nstack[i] = 1").findings
    assert "Make the array larger" in finding.message
