"""Replays kernels that Taichi has compiled as one CUDA graph.

Taichi makes six calls of the driver for each launch, on the one stream that cannot be captured. So
the graph is built from the PTX that Taichi writes, and each kernel is handed its arguments as
Taichi would hand them. The layouts are those of Taichi 1.7.4, the only version that is allowed:
see its `program/context.h` and `runtime/cuda/kernel_launcher.cpp`.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gpucourse.devices import nvidia
from gpucourse.devices.taichi import ptx
from gpucourse.targets.taichi import Parameter
from gpucourse.targets.taichi.flat_layout import FIXED_BLOCKS

# Any number of blocks is right, as they share out the loop's turns. Few would each take many turns.
_FEWEST_BLOCKS = 512
_ARRAY = [("length", np.int32), ("address", np.uint64)]
_ALIGNMENT = 128  # Of each kernel's arguments, so that they begin a cache line.
# Taichi asks that two blocks fit on a multiprocessor. NVIDIA's compiler takes that as leave to use
# up the registers of two, where four might fit. So it is asked only of a kernel that needs it.
_ROOM_FOR_TWO = ".minnctapersm 2"


@dataclass(frozen=True)
class Ptx:
    text: str
    parameters: Sequence[Parameter]
    workgroup_size: int

    @cached_property
    def function(self) -> ctypes.c_void_p:
        """Loaded when a graph first needs it, and like Taichi's own copy never unloaded."""
        struct = _struct(self.parameters)
        places = zip(self.parameters, (struct.fields or {}).values(), strict=True)
        zeros = [offset for each, (_, offset, *_) in places if each.role == "zero"]
        text = ptx.improved(self.text, struct.itemsize, zeros)
        function = _loaded(text.replace(_ROOM_FOR_TWO, ""))
        return function if _blocks_that_fit(function, self.workgroup_size) >= 2 else _loaded(text)


def _loaded(text: str) -> ctypes.c_void_p:
    module = nvidia.new_handle("cuModuleLoadData", text.encode())
    return nvidia.new_handle("cuModuleGetFunction", module, ptx.entry_points(text)[0].encode())


def _blocks_that_fit(function: ctypes.c_void_p, size: int) -> int:
    """On one multiprocessor at once."""
    blocks = ctypes.c_int()
    arguments = ctypes.byref(blocks), function, size, ctypes.c_size_t(0)
    nvidia.call("cuOccupancyMaxActiveBlocksPerMultiprocessor", *arguments)
    return blocks.value


@dataclass(frozen=True)
class Node:
    """One dispatch."""

    ptx: Ptx
    workgroups: int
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


def packed(parameters: Sequence[Parameter], values: Sequence[Any]) -> bytes:
    """The arguments as a C struct. The value of an array is (its length, its address)."""
    struct = np.zeros(1, _struct(parameters))
    struct[0] = tuple(values)
    return struct.tobytes()


def _struct(parameters: Sequence[Parameter]) -> np.dtype[Any]:
    fields = [("", _ARRAY if each.is_array else each.type.dtype) for each in parameters]
    return np.dtype(fields, align=True)


def graph_of(nodes: Sequence[Node], allocate: Callable[[int], tuple[object, int]]) -> nvidia.Graph:
    """The nodes, one after another. `allocate` gives (an owner of so many bytes, their address)."""
    arguments, offsets = b"", []
    for node in nodes:
        offsets.append(len(arguments))
        arguments += node.arguments + bytes(-len(node.arguments) % _ALIGNMENT)
    owner, address = allocate(len(arguments))
    nvidia.copy(address, np.frombuffer(arguments, np.uint8).ctypes.data, len(arguments))
    graph, last = nvidia.Graph(nvidia.new_handle("cuGraphCreate", 0), owner), None
    for node, offset in zip(nodes, offsets, strict=True):
        # Taichi's RuntimeContext. Its other fields serve features that no kernel of ours uses.
        context = (address + offset).to_bytes(ptx.CONTEXT_BYTES, "little")
        parameter = ctypes.create_string_buffer(context + node.arguments)
        blocks = min(max(node.workgroups, _FEWEST_BLOCKS), FIXED_BLOCKS["cuda"])
        launch = _KernelNodeParameters(
            node.ptx.function,
            (blocks, 1, 1),
            (node.ptx.workgroup_size, 1, 1),
            parameters=(ctypes.c_void_p * 1)(ctypes.addressof(parameter)),
        )
        after = (ctypes.byref(last), ctypes.c_size_t(1)) if last else (None, ctypes.c_size_t(0))
        last = nvidia.new_handle("cuGraphAddKernelNode", graph.handle, *after, ctypes.byref(launch))
    graph.finish()
    return graph
