"""Takes the PTX that Taichi writes for a kernel, and tells NVIDIA's compiler what Taichi cannot.

Each rewrite changes only instructions of which it has proven enough, and leaves all others.
"""

from __future__ import annotations

import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

CONTEXT_BYTES = 32  # Taichi's one parameter, whose first word points at the arguments.
_MOST_PARAMETER_BYTES = 4096  # CUDA's limit for a kernel, on every GPU.

_CONTEXT = re.compile(rf"\.param \.align 8 \.b8 (\w+_param_0)\[{CONTEXT_BYTES}\]")
_ASSIGNMENT = re.compile(r"^\s*(?:@\S+ )?([a-z][\w.]+)\s+(%[\w|%]+|\{.*?\}), (.*);", re.MULTILINE)
_COPIES = ("mov.b32", "mov.u32", "mov.b64", "mov.u64", "cvta.to.global.u64")
_GLOBAL_LOAD = re.compile(r"ld\.global\.((?:v\d\.)?[bfsu]\d+\s.*), \[(%rd\d+)(\+\d+)?\];")
_ATOMIC_OR = re.compile(r"atom\.or\.b32(\s+%r\d+, \[.*\]), (%r\d+);")
_GENERIC_ACCESS = re.compile(
    r"\b(ld\.volatile|ld|st|atom)(?=\.(?:v\d|[bfsu]\d+|add|and|or|xor|min|max|cas)\b)"
)
_OTHER_ADDRESS = re.compile(r"\bcvta\.(?:local|shared|const|param)\b")


def saved_by(config: Any, first_launch: Callable[[], None]) -> str | None:
    """Taichi makes a kernel's PTX in its first launch, and can only save it to the working folder.

    None if it made several kernels of one, since those pass values through Taichi's own memory.
    """
    before = os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        config.print_kernel_asm = True
        try:
            first_launch()
        finally:
            config.print_kernel_asm = False
            os.chdir(before)
        text = "".join(path.read_text("utf-8") for path in Path(folder).glob("*.ptx"))
    return text if len(entry_points(text)) == 1 else None


def entry_points(text: str) -> list[str]:
    return re.findall(r"\.entry (\w+)", text)


def improved(text: str, argument_bytes: int, zeros: Iterable[int]) -> str:
    """The same kernel, for a context that is followed by a copy of the arguments. `zeros` are the
    offsets of those arguments that are always 0."""
    size, context = CONTEXT_BYTES + argument_bytes, _CONTEXT.search(text)
    if ".func" in text or context is None or size > _MOST_PARAMETER_BYTES:
        return text  # A function has registers of the same names, and cannot see the parameter.
    name = context[1]
    text = text.replace(context[0], f".param .align 16 .b8 {name}[{size}]")
    text = _reading_the_copy(text, name)
    text = _with_atomic_loads(text, {f"[{name}+{CONTEXT_BYTES + offset}]" for offset in zeros})
    return _with_global_accesses(text)


def _reading_the_copy(text: str, context: str) -> str:
    """For all that LLVM knows, any store could change the arguments in the GPU's memory. So after
    each one it fetches the buffer's address again, and waits. A parameter is constant."""
    sources = _sources(text)
    addresses = {context} | _only_copies_of({context}, sources)
    pointers = _only_copies_of({f"ld.param.u64 [{each}]" for each in addresses}, sources)

    def from_the_copy(load: re.Match[str]) -> str:
        offset = CONTEXT_BYTES + int(load[3] or 0)
        return f"ld.param.{load[1]}, [{context}+{offset}];" if load[2] in pointers else load[0]

    return _GLOBAL_LOAD.sub(from_the_copy, text)


def _with_atomic_loads(text: str, places_of_zeros: set[str]) -> str:
    """Taichi has no atomic load, so ours is an atomic OR with an argument that is 0."""
    zeros = _only_copies_of({f"ld.param.u32 {each}" for each in places_of_zeros}, _sources(text))
    return _ATOMIC_OR.sub(lambda x: f"ld.volatile.b32{x[1]};" if x[2] in zeros else x[0], text)


def _with_global_accesses(text: str) -> str:
    """Taichi reaches a buffer by a generic address, which could be one of workgroup memory. So no
    read of workgroup memory may overtake a store to a buffer, unless the store says `.global`. All
    can, if the kernel never makes a generic address of anything else."""
    return text if _OTHER_ADDRESS.search(text) else _GENERIC_ACCESS.sub(r"\1.global", text)


def _sources(text: str) -> dict[str, set[str]]:
    """For each register, everything that is ever put into it: what is copied, or an instruction."""
    sources = defaultdict(set)
    for operator, targets, operands in _ASSIGNMENT.findall(text):
        is_copy = operator in _COPIES and "{" not in targets
        for target in re.findall(r"%\w+", targets):
            sources[target].add(operands if is_copy else f"{operator} {operands}")
    return sources


def _only_copies_of(origins: set[str], sources: dict[str, set[str]]) -> set[str]:
    """Strikes out registers until none that is left gets a value from anywhere else."""
    registers = set(sources)
    while True:
        allowed = registers | origins
        left = {register for register in registers if sources[register] <= allowed}
        if left == registers:
            return registers
        registers = left
