"""Replays kernels that Taichi has compiled as one CUDA graph.

Taichi makes six calls of the driver for each launch, on the one stream that cannot be captured. So
the graph is built from the PTX that Taichi writes, and each kernel is handed its arguments as
Taichi would hand them. The layouts are those of Taichi 1.7.4, the only version that is allowed:
see its `program/context.h` and `runtime/cuda/kernel_launcher.cpp`.
"""

from __future__ import annotations

import ctypes
import os
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gpucourse.devices import nvidia
from gpucourse.targets.taichi import Parameter
from gpucourse.targets.taichi.flat_layout import FIXED_BLOCKS

# Any number of blocks is right, as they share out the loop's turns. Few would each take many turns.
_FEWEST_BLOCKS = 512
_ARRAY = [("length", np.int32), ("address", np.uint64)]
_ALIGNMENT = 128  # Of each kernel's arguments, so that they begin a cache line.


@dataclass(frozen=True)
class Ptx:
    text: bytes
    entry_point: bytes

    @cached_property
    def function(self) -> ctypes.c_void_p:
        """Loaded when a graph first needs it, and like Taichi's own copy never unloaded."""
        module = nvidia.new_handle("cuModuleLoadData", self.text)
        return nvidia.new_handle("cuModuleGetFunction", module, self.entry_point)


@dataclass(frozen=True)
class Node:
    """One dispatch."""

    ptx: Ptx
    workgroups: int
    workgroup_size: int
    arguments: bytes
    can_fault: bool


class _KernelNodeParameters(ctypes.Structure):
    _fields_ = (
        ("function", ctypes.c_void_p),
        ("grid", ctypes.c_uint * 3),
        ("block", ctypes.c_uint * 3),
        ("shared_bytes", ctypes.c_uint),
        ("parameters", ctypes.POINTER(ctypes.c_void_p)),
        ("extra", ctypes.c_void_p),
    )


def ptx_of(config: Any, first_launch: Callable[[], None]) -> Ptx | None:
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
        text = b"".join(path.read_bytes() for path in Path(folder).glob("*.ptx"))
    entry_points = re.findall(rb"\.entry (\w+)", text)
    return Ptx(text, entry_points[0]) if len(entry_points) == 1 else None


def packed(parameters: Sequence[Parameter], values: Sequence[Any]) -> bytes:
    """The arguments as a C struct. The value of an array is (its length, its address)."""
    fields = [("", _ARRAY if each.is_array else each.type.dtype) for each in parameters]
    struct = np.zeros(1, np.dtype(fields, align=True))
    struct[0] = tuple(values)
    return struct.tobytes()


def graph_of(nodes: Sequence[Node], allocate: Callable[[int], tuple[object, int]]) -> nvidia.Graph:
    """The nodes, one after another. `allocate` gives (an owner of so many bytes, their address)."""
    arguments, offsets = b"", []
    for node in nodes:
        offsets.append(len(arguments))
        arguments += node.arguments + bytes(-len(node.arguments) % _ALIGNMENT)
    owner, address = allocate(len(arguments))
    nvidia.copy(address, np.frombuffer(arguments, np.uint8).ctypes.data, len(arguments))
    graph, last = nvidia.new_handle("cuGraphCreate", 0), None
    for node, offset in zip(nodes, offsets, strict=True):
        # Taichi's RuntimeContext. Its other fields serve features that no kernel of ours uses.
        context = (ctypes.c_uint64 * 4)(address + offset)
        blocks = min(max(node.workgroups, _FEWEST_BLOCKS), FIXED_BLOCKS["cuda"])
        launch = _KernelNodeParameters(
            node.ptx.function,
            (blocks, 1, 1),
            (node.workgroup_size, 1, 1),
            parameters=(ctypes.c_void_p * 1)(ctypes.addressof(context)),
        )
        after = (ctypes.byref(last), ctypes.c_size_t(1)) if last else (None, ctypes.c_size_t(0))
        last = nvidia.new_handle("cuGraphAddKernelNode", graph, *after, ctypes.byref(launch))
    return nvidia.Graph(graph, owner)
