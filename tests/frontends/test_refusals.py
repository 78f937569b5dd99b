"""What the language does not have is refused with its line and what to write instead."""

import numpy as np
import pytest

import gpucourse as gpu
from gpucourse import ti
from gpucourse.language import LimitError
from tests.kernel_text import define, with_body

PARAMETERS = "out: gpu.Buffer[ti.i32], u: gpu.Buffer[ti.u32], r: gpu.ReadOnly[ti.f32, 2], n: ti.i32"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("x = 0.5", "ti.cast(…, ti.i32)"),
        ("x += r[0, 0]", "start it with one like 0.0"),
        ("x += ti.math.vec2(1)", "ti.math.vec3(0)"),
        ("for v in u: pass", "range(len(array))"),
        ("x += u[0]", "ti.u32(0)"),
        ("x = n / 2", "ti.cast(…, ti.i32)"),
        ("out[0] = u[0]", "ti.cast(…, ti.i32)"),
        ("y = u[0] < n", "ti.cast(…, ti.u32)"),
        ("y = u[0] > -1", "signed and unsigned"),
        ("y = min(u[0], n)", "signed and unsigned"),
        ("u[0] = 1 << 32", "does not fit"),
        ("out[n / 2] = 1", "must be an integer"),
        ("out[0, 0] = 1", "`out` is 1-D"),
        ("y = r[0] + 1", "Write `r[i, j]`"),
        ("r[0, 0] = 1", "read-only"),
        ("out = 3", "`out[i] = …`"),
        ("out[1:] = 3", "slices"),
        ("out[:n] = 2 * out[:n]", "index with its ID"),
        ("y = [k for k in range(3)]", "`for` loop"),
        ("y = lambda: 1", "@gpu.func"),
        ("y = {1: 2}", "dictionary"),
        ("y = n in (1, 2)", "`in`"),
        ("import os", "Move it above"),
        ("assert (n, 'text')", "without brackets"),
        ("assert n, f'{n}'", "plain text"),
        ("y = sum(u)", "sum(x[k] for k in range(4))"),
        ("y = sum(u[k] for k in range(n))", "known before the kernel runs"),
        ("y = ti.random()", "Hash the invocation's index"),
        ("return 3", "Write it to a buffer"),
        ("gpu.barrier", "add `()`"),
        ("gpu.barrier(1)", "called wrongly"),
        ("gpu.atomic_add(out[0])", "called wrongly"),
        ("gpu.atomic_add(x, 1)", "element of a buffer"),
        ("gpu.atomic_min(r[0, 0], 1)", "i32 and u32"),
        ("gpu.atomic_add(r[0, 0], 1)", "read-only"),
        ("ti.atomic_add(out[0], 1)", "gpu.atomic_add"),
        ("ti.simt.block.sync()", "gpu.barrier()"),
        ("y = np.sum(out)", "NumPy runs on the host"),
        ("y = math.sqrt(n)", "ti.sqrt"),
        ("y = open('f')", "cannot call `open`"),
        ("y = gpu.__dict__", "There is no"),
        ("y = t.thread_id", "global_invocation_id"),
        ("y = t.global_invocation_id < n and 1", ".all()"),
        ("y = gpu.shared(ti.u32, n)", "known before the kernel runs"),
        ("y = gpu.shared(ti.u8, 4)", "ti.u8 is not a type"),
        ("y = ti.math.vec3(1, 2)", "3 components"),
        ("y = ti.math.vec2(0)[2]", "out of bounds"),
        ("y = y + 1", "no value yet"),
        ("y = xx", "Did you mean `x`?"),
        ("y = ...", "Replace the `...`"),
        ("for v in out: pass", "over a range"),
        ("t.workgroup_id.x = 1", "cannot be assigned"),
    ],
)
@pytest.mark.filterwarnings("ignore:assertion is always true:SyntaxWarning")  # Python sees it too.
def test_a_slip_is_refused_on_its_line_with_the_fix(line, words):
    with pytest.raises(gpu.KernelError) as error:
        with_body(f"x = 0\n{line}", PARAMETERS)
    assert words in error.value.reason
    assert error.value.line == 4 and line in str(error.value)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("x = 9**9**9", "256 bits"),
        ("x = 1 << 10**9", "256 bits"),
        ("x = [0] * 10**9", "256 items"),
        ("x = gpu.shared(ti.f32, 12289)", "49,156 bytes"),
        ("x = gpu.shared(ti.f32, 8192)\ny = gpu.shared(ti.math.vec3, 1025)", "49,168 bytes"),
        ("x = gpu.local(ti.f32, 257)", "256 numbers"),
        ("x = ti.Matrix.zero(ti.f32, 10**6, 10**6)", "256 numbers"),
        ("x = BIG[0]", "Put it in a buffer"),
        ("for i in ti.static(range(10**18)): pass", "1,024 turns"),
        (
            "for i in ti.static(range(999)):\n for j in ti.static(range(999)): out[i] = j",
            "too long",
        ),
        ("x = " + "+".join(["out[0]"] * 150), "nested"),
    ],
    ids=range(11),
)
def test_source_past_a_limit_is_refused(body, words):
    with pytest.raises(LimitError, match=words):
        with_body(body, BIG=np.zeros(10**6))


@pytest.mark.parametrize(
    ("size", "signature", "words"),
    [
        ("1", "a: gpu.Buffer[ti.i32]", "`t: gpu.Thread`"),
        ("1", "t: gpu.Thread, a", "`a` needs a type"),
        ("1", "t: gpu.Thread, a: gpu.Buffer", "`a` needs a type"),
        ("1", "t: gpu.Thread, a: gpu.Buffer[ti.i32, 256]", "1, 2 or 3 dimensions"),
        ("1", "t: gpu.Thread, n: ti.i32 = 3", "without defaults"),
        ("0", "t: gpu.Thread", "whole number"),
        ("(33, 32)", "t: gpu.Thread", "at most 1,024"),
    ],
)
def test_a_wrong_signature_is_refused(size, signature, words):
    with pytest.raises(gpu.KernelError, match=words):
        define(f"@gpu.kernel(workgroup_size={size})\ndef k({signature}): pass")


@pytest.mark.parametrize(
    ("helper", "words"),
    [
        ("@gpu.func\ndef f(n): return f(n - 1)", "calls itself"),
        ("@gpu.func\ndef f(n):\n if n: return 1", "every path must give one"),
        ("@gpu.func\ndef f(a, b): return a", r"takes \(a, b\)"),
        ("def f(n): return n", "put @gpu.func above it"),
    ],
)
def test_a_wrong_helper_is_refused(helper, words):
    kernel = "@gpu.kernel(1)\ndef k(t: gpu.Thread, o: gpu.Buffer[ti.i32]): o[0] = f(o[0])"
    with pytest.raises(gpu.KernelError, match=words):
        define(f"{helper}\n{kernel}")


def test_a_helper_that_is_never_defined_is_reported_at_the_dispatch():
    kernel = with_body("out[0] = missing(1)")
    with pytest.raises(gpu.KernelError, match="`missing` is not defined"):
        kernel.dispatch(1, gpu.zeros(int, 1))


def test_infinity_may_be_spelled_as_in_python():
    out = gpu.zeros(ti.f32, 2)
    body = "out[0], out[1] = float('inf'), ti.f32('-inf')"
    with_body(body, "out: gpu.Buffer[ti.f32]").dispatch(1, out)
    assert out.to_numpy().tolist() == [np.inf, -np.inf]
