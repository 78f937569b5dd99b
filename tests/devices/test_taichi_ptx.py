"""The rewrites of Taichi's PTX, as text. `tests/runtime/test_replay.py` runs them on a GPU."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest

START = """.visible .entry k(
.param .align 8 .b8 k_param_0[32]
)
{
mov.b64 %rd9, k_param_0;
mov.u64 %rd1, %rd9;
ld.param.u64 %rd2, [%rd1];
cvta.to.global.u64 %rd3, %rd2;
"""


@pytest.fixture
def ptx(taichi):
    from gpucourse.devices.taichi import ptx

    return ptx


def last_line(ptx, *lines):
    """After the rewrites, for 24 bytes of arguments with a zero at 20."""
    return ptx.improved(START + "\n".join(lines), 24, [20]).splitlines()[-1]


def test_arguments_are_read_from_behind_the_context(ptx):
    assert ".param .align 16 .b8 k_param_0[56]" in ptx.improved(START, 24, [])
    assert last_line(ptx, "ld.global.u32 %r1, [%rd3];") == "ld.param.u32 %r1, [k_param_0+32];"
    in_a_loop = "mov.u64 %rd4, %rd3;", "mov.u64 %rd3, %rd4;"
    pair = last_line(ptx, *in_a_loop, "@%p1 ld.global.v2.u32 {%r1, %r2}, [%rd4+16];")
    assert pair == "@%p1 ld.param.v2.u32 {%r1, %r2}, [k_param_0+48];"


@pytest.mark.parametrize(
    "other",
    [
        "add.s64 %rd3, %rd3, 8;",
        "@%p1 mov.u64 %rd2, table;",
        "ld.param.u64 %rd2, [%rd1+8];",
        "ld.shared.v2.u64 {%rd7, %rd3}, [%rd8];",
        "mov.b64 %rd3, {%r1, %r2};",
        "add.s64 %rd1, %rd9, 8;",
    ],
)
def test_a_load_stays_if_its_register_may_point_elsewhere(ptx, other):
    load = "ld.global.u64 %rd5, [%rd3+8];"
    assert last_line(ptx, other, load) == load


@pytest.mark.parametrize(
    ("before", "is_a_load"),
    [
        (["ld.global.u32 %r1, [%rd3+20];"], True),
        (["ld.global.u32 %r7, [%rd3+20];", "mov.u32 %r1, %r7;"], True),
        (["ld.global.u32 %r1, [%rd3+16];"], False),
        (["ld.global.u32 %r1, [%rd3+20];", "@%p1 mov.u32 %r1, 4;"], False),
        (["ld.global.u32 %r1, [%rd3+20];", "shfl.sync.up.b32 %r1|%p2, %r3, 1, 0, -1;"], False),
    ],
)
def test_only_an_or_with_the_zero_becomes_a_load(ptx, before, is_a_load):
    load, update = "ld.volatile.global.b32 %r2, [%rd5];", "atom.global.or.b32 %r2, [%rd5], %r1;"
    assert last_line(ptx, *before, "atom.or.b32 %r2, [%rd5], %r1;") == (
        load if is_a_load else update
    )


@pytest.mark.parametrize(
    "access",
    [
        "ld{}.f32 %f1, [%rd5+4];",
        "st{}.v4.u32 [%rd5], {{%r1, %r2, %r3, %r4}};",
        "atom{}.cas.b32 %r1, [%rd5], %r2, %r3;",
        "atom.shared.add.u32 %r1, [%rd5], 1;",
        "st.local.u32 [%rd5], %r1;",
    ],
)
def test_generic_accesses_are_global_unless_another_kind_of_address_is_made(ptx, access):
    assert last_line(ptx, access.format("")) == access.format(".global")
    for other in ("cvta.local.u64 %SP, %SPL;", "cvta.shared.u64 %rd5, %rd6;"):
        assert last_line(ptx, other, access.format("")) == access.format("")


@pytest.mark.parametrize(("more", "size"), [(".func body()", 24), ("", 4096)])
def test_a_kernel_with_a_function_or_too_many_arguments_stays_whole(ptx, more, size):
    text = START + "ld.global.u64 %rd5, [%rd3+8];\nst.u32 [%rd5], %r1;\n" + more
    assert ptx.improved(text, size, []) == text


@pytest.mark.parametrize("names", [[], ["only"], ["bounds", "loop"], None])
def test_ptx_is_taken_if_it_is_one_kernel_and_no_file_is_left(ptx, tmp_path, monkeypatch, names):
    monkeypatch.chdir(tmp_path)
    config = SimpleNamespace(print_kernel_asm=False)

    def launch():
        assert config.print_kernel_asm
        Path("0007.ptx").write_text("".join(f".visible .entry {name}(\n" for name in names))

    if names is None:
        with pytest.raises(TypeError):
            ptx.saved_by(config, launch)
    else:
        expected = ".visible .entry only(\n" if len(names) == 1 else None
        assert ptx.saved_by(config, launch) == expected
    assert os.getcwd() == str(tmp_path) and not os.listdir() and not config.print_kernel_asm
