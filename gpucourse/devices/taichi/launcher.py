"""Compiles generated source with Taichi, and launches it.

A launch goes straight to Taichi's C++ side. Its Python side would work out again, on every call,
what `Launcher` knows from the start, and that takes longer than many kernels do.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from gpucourse.devices.protocol import Argument, Groups
from gpucourse.devices.taichi import graphs, ptx
from gpucourse.devices.taichi.runtime import Array, Runtime, load, ti
from gpucourse.language.types import I32
from gpucourse.lowering import scalar_tree
from gpucourse.targets.guards import turn_limit
from gpucourse.targets.taichi import Parameter, TaichiKernel, Unsupported


@contextmanager
def _without_quotations() -> Iterator[None]:
    """Taichi typesets a quotation of every expression that it reads, in case of an error. That
    is half of its reading time, and nobody wrote the lines that it would quote."""
    reader = ti.lang.ast.ASTTransformerContext
    quote, reader.get_pos_info = reader.get_pos_info, lambda self, node: ""
    try:
        yield
    finally:
        reader.get_pos_info = quote


class Launcher:
    """One kernel, compiled for one device."""

    def __init__(self, kernel: scalar_tree.Kernel, source: TaichiKernel, runtime: Runtime) -> None:
        self._kernel = kernel
        self._source = source
        self._runtime = runtime
        self._workers = ti.lang.impl.current_cfg().cpu_max_num_threads
        self._own_arrays: dict[str, Array] = {}
        for guard in source.guards:
            runtime.sites.register(kernel, guard)
        for argument in source.arguments:
            if argument.role == "scratch":
                array = runtime.allocate(argument.type, argument.part * self._workers)
                self._own_arrays[argument.name] = array
            elif argument.role == "faults":
                self._own_arrays[argument.name] = runtime.faults
            elif argument.role == "fence":
                self._own_arrays[argument.name] = runtime.allocate(I32, 1)
        context = ti._lib.core.KernelLaunchContext
        setters = {"i": context.set_arg_int, "u": context.set_arg_uint, "f": context.set_arg_float}
        self._slots = [
            (context.set_arg_ndarray if each.is_array else setters[each.type.kind], [slot])
            for slot, each in enumerate(source.arguments)
        ]
        self._getters = [self._getter(each) for each in source.arguments]
        self._buffers = [
            each.parameter for each in source.arguments if each.role in ("buffer", "quads")
        ]
        self._ptx: graphs.Ptx | None = None
        try:
            self._compile()
        except (ti.TaichiCompilationError, RuntimeError, SyntaxError, MemoryError) as error:
            last_line = str(error).strip().rpartition("\n")[2]
            raise Unsupported(
                f"Taichi could not compile it ({last_line})", kernel.location
            ) from error

    def _compile(self) -> None:
        config = ti.lang.impl.current_cfg()
        examples = [self._example(argument) for argument in self._source.arguments]
        is_split = any(argument.role == "workers" for argument in self._source.arguments)
        before = config.default_gpu_block_dim, config.make_cpu_multithreading_loop
        # The first gives workgroups of any size. The second would give one thread all the workers.
        size = config.default_gpu_block_dim = self._kernel.invocations_per_workgroup
        config.make_cpu_multithreading_loop = not is_split
        config.real_matrix_scalarize = all(x.role != "quads" for x in self._source.arguments)
        try:
            with warnings.catch_warnings(), _without_quotations():
                warnings.simplefilter("ignore")  # They speak of source that nobody wrote.
                primal = load(self._source.source, self._source.name)._primal
                self._taichi_kernel = primal.compiled_kernels[primal.ensure_compiled(*examples)]
            taichi = ti.lang.impl.get_runtime().prog
            self._compiled = taichi.compile_kernel(
                config, taichi.get_device_caps(), self._taichi_kernel
            )
        finally:
            config.default_gpu_block_dim, config.make_cpu_multithreading_loop = before
            config.real_matrix_scalarize = True
        if self._runtime.is_cuda:  # With zeros for arguments, no invocation runs.
            values = [getattr(example, "arr", 0) for example in examples]
            saved = self._runtime.saved_ptx
            if self._compiled not in saved:
                saved[self._compiled] = ptx.saved_by(config, partial(self._submit, values))
            if text := saved[self._compiled]:
                self._ptx = graphs.Ptx(text, self._source.arguments, size)

    def _example(self, argument: Parameter) -> Any:
        if argument.role == "quads":
            return ti.Vector.ndarray(4, ti.u32, 1)
        return self._runtime.allocate(argument.type, 1) if argument.is_array else 0

    def _getter(self, argument: Parameter) -> Callable[[Groups, Sequence[Argument]], Any]:
        """What gives one argument of the generated kernel its value, at each launch."""
        number, part = argument.parameter, argument.part
        size, guards = self._kernel.invocations_per_workgroup, self._kernel.guards
        own = self._own_arrays.get(argument.name)
        getters: dict[str, Callable[[Groups, Sequence[Argument]], Any]] = {
            "buffer": lambda groups, given: given[number].array.arr,
            "quads": lambda groups, given: given[number].array.arr,
            "extent": lambda groups, given: given[number].shape[part],
            "uniform": lambda groups, given: given[number][part],
            "groups": lambda groups, given: groups[part],
            "workgroups": lambda groups, given: math.prod(groups),
            "invocations": lambda groups, given: math.prod(groups) * size,
            "workers": lambda groups, given: min(self._workers, math.prod(groups)),
            "turn_limit": lambda groups, given: turn_limit(guards, math.prod(groups) * size),
            "zero": lambda groups, given: 0,
        }
        return getters[argument.role] if own is None else lambda groups, given: own.arr

    def launch(self, groups: Groups, arguments: Sequence[Argument]) -> None:
        values = [get(groups, arguments) for get in self._getters]
        if self._ptx and self._runtime.batch is not None:
            self._runtime.batch.append(self._node(self._ptx, math.prod(groups), values))
        else:
            self._runtime.queue(self._launch, values, arguments)

    def _node(self, code: graphs.Ptx, workgroups: int, values: list[Any]) -> graphs.Node:
        parameters = self._source.arguments
        numbers = [
            (value.shape[0], self._runtime.address(value)) if parameter.is_array else value
            for parameter, value in zip(parameters, values, strict=True)
        ]
        can_fault = bool(self._source.guards)
        return graphs.Node(code, workgroups, graphs.packed(parameters, numbers), can_fault)

    def _submit(self, values: list[Any]) -> None:
        context = self._taichi_kernel.make_launch_context()  # Taichi spoils one by using it.
        for (set_argument, slot), value in zip(self._slots, values, strict=True):
            set_argument(context, slot, value)
        self._runtime.launch(self._compiled, context)

    def _launch(self, values: list[Any], arguments: Sequence[Argument]) -> None:
        self._submit(values)
        if self._runtime.leaks_in_flight:
            self._runtime.hold([arguments[number].array for number in self._buffers])
        if self._source.guards:
            self._runtime.may_have_fault = True
