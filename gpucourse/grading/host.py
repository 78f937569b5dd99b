"""The host side of an exercise: it allocates and dispatches, so that an answer never has to."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucourse.grading import limits
from gpucourse.grading.cases import Case
from gpucourse.grading.expected import leaves_of
from gpucourse.grading.signature import Signature, element_type
from gpucourse.language import layout
from gpucourse.language.axes import three_axes
from gpucourse.language.reinterpret import leaves_in
from gpucourse.language.source import CourseError
from gpucourse.language.storage import Storage
from gpucourse.language.types import NUMBERS, BufferType, Type
from gpucourse.lowering import scalar_tree
from gpucourse.runtime.shader import ShaderTree


@dataclass(frozen=True, eq=False)
class HostBuffer:
    """A buffer of the host's. Its storage may go on past `shape`, as padding."""

    name: str
    shape: tuple[int, ...]
    storage: Storage

    def first(self, count: int) -> HostBuffer:
        """Only the start of the buffer, for a result whose length a kernel decides."""
        return replace(self, shape=(max(0, min(int(count), self.shape[0])), *self.shape[1:]))


class Host(ABC):
    """What an exercise's host function is given. The same function drives simulator and GPU."""

    def __init__(self, kernels: Mapping[str, scalar_tree.Kernel], case: Case) -> None:
        self._kernels = kernels
        self._case = case
        self._arrays: list[HostBuffer] = []
        self._constant: list[tuple[HostBuffer, bytes]] = []  # With what it started as.

    def input(
        self, name: str, values: Any, element: object = None, *, padded: bool = False
    ) -> HostBuffer:
        """A buffer that kernels must leave as it is. By default its type is that of `values`."""
        array = self.in_place(name, values, element, padded=padded)
        self._constant.append((array, array.storage.raw.tobytes()))
        return array

    def in_place(
        self, name: str, values: Any, element: object = None, *, padded: bool = False
    ) -> HostBuffer:
        """A buffer that starts with `values`, and that kernels may change."""
        kind = _type_of(name, np.asarray(values)) if element is None else element_type(element)
        parts = leaves_of(values, kind)
        array = self.output(name, kind, parts[0].shape, padded=padded)
        storage, count = array.storage, parts[0].size
        storage.raw[:count] = 0
        for number, part in enumerate(parts):
            leaf = storage.leaf(number)
            if part.dtype.kind == "f" and leaf.dtype.kind != "f" and (part % 1).any():
                raise CourseError(f"{name} holds {kind}, but is given values with fractions.")
            leaf[:count] = part.ravel()
        if storage.written is not None and count < len(storage.raw):
            storage.written[:count] = True
        else:
            storage.written = None  # All of it, which the simulator need not look up.
        return array

    def output(
        self, name: str, element: object, shape: int | Sequence[int], *, padded: bool = False
    ) -> HostBuffer:
        """A poisoned buffer. A padded one is sometimes longer than `shape` along its first axis."""
        extents = tuple(map(int, shape if isinstance(shape, Sequence) else [shape]))
        if min(extents) < 0 or math.prod(extents) > self._most_elements:
            raise CourseError(f"{name} cannot have the shape {extents}.")
        padding = self._case.padding if padded else 0
        storage = Storage.empty(element_type(element), (extents[0] + padding, *extents[1:]))
        self._arrays.append(HostBuffer(name, extents, storage))
        return self._arrays[-1]

    def groups(self, kernel: str, size: int | Sequence[int]) -> tuple[int, int, int]:
        """The fewest workgroups of the answer's own size that cover `size`, which is (x, y, z)."""
        pairs = zip(three_axes(size), self._kernel(kernel).workgroup_size, strict=True)
        return three_axes([-(-count // width) for count, width in pairs])

    def dispatch(self, kernel: str, groups: int | Sequence[int], *arguments: Any) -> None:
        """Dispatches one of the answer's kernels, with this host's buffers and plain uniforms."""
        answer = self._kernel(kernel)
        signature = next(each for each in self._case.exercise.kernels if each.name == kernel)
        if len(arguments) != len(signature.parameters):
            raise CourseError(f"{kernel} takes {len(signature.parameters)} arguments after groups.")
        for (name, kind), argument in zip(signature.parameters.items(), arguments, strict=True):
            if isinstance(kind, BufferType) and not (
                isinstance(argument, HostBuffer)
                and argument.storage.element == kind.element
                and len(argument.shape) == kind.rank
            ):
                given = (
                    f"{argument.name} holds {argument.storage.element}, shaped {argument.shape}"
                    if isinstance(argument, HostBuffer)
                    else "make it with host.input, host.in_place or host.output"
                )
                raise CourseError(f"{name} of {kernel} must be given a {kind}; {given}.")
        if isinstance(answer, ShaderTree):
            arguments = _bound(answer, signature, arguments)
        self._launch(answer, three_axes(groups), arguments)

    def read(self, array: HostBuffer) -> NDArray[Any]:
        """What the buffer holds now, for a host that decides by it what to do next."""
        return self._contents(array).to_numpy()

    _most_elements = limits.BUFFER_ELEMENTS

    @abstractmethod
    def _launch(
        self, kernel: scalar_tree.Kernel, groups: tuple[int, int, int], arguments: Sequence[Any]
    ) -> None: ...

    def _contents(self, array: HostBuffer) -> Storage:
        """The buffer without its padding."""
        whole, count = array.storage, math.prod(array.shape)
        written = None if whole.written is None else whole.written[:count]
        return Storage(whole.element, array.shape, whole.raw[:count], written)

    def _kernel(self, name: str) -> scalar_tree.Kernel:
        if name not in self._kernels:
            raise CourseError(f"The exercise has no kernel called {name}.")
        return self._kernels[name]

    def _drive(self) -> Mapping[str, HostBuffer]:
        """Runs the exercise's host side, and gives the outputs that the reference also names."""
        case = self._case
        host = case.exercise.host
        outputs = case.call("host", host, self, **case.inputs) if host else self._once()
        if not case.expected or set(outputs) != set(case.expected):
            raise CourseError(
                f"The reference gives {list(case.expected)}, but the outputs are {list(outputs)}."
            )
        return outputs

    def _once(self) -> dict[str, HostBuffer]:
        """Matches parameters by name: the inputs fill them, and the reference names the outputs."""
        case, (signature,) = self._case, self._case.exercise.kernels
        arguments: dict[str, Any] = {}
        for name, kind in signature.parameters.items():
            padded = name in case.exercise.padded
            if isinstance(kind, BufferType) and name in case.inputs:
                make = self.in_place if name in case.expected else self.input
                arguments[name] = make(name, case.inputs[name], kind.element, padded=padded)
            elif isinstance(kind, BufferType) and name in case.expected:
                shape = leaves_of(case.expected[name].values, kind.element)[0].shape
                arguments[name] = self.output(name, kind.element, shape, padded=padded)
            elif name in case.inputs:
                arguments[name] = case.inputs[name]
            else:
                raise CourseError(f"Neither the inputs nor the reference give {name}.")
        self.dispatch(signature.name, self.groups(signature.name, case.size), *arguments.values())
        return {name: arguments[name] for name in case.expected if name in arguments}


def _bound(answer: ShaderTree, signature: Signature, arguments: Sequence[Any]) -> tuple[Any, ...]:
    """For each resource that the answer uses: its buffer, or the bytes of the uniform struct."""
    from gpucourse.grading.bindings import Bindings

    pairs = list(zip(signature.parameters.values(), arguments, strict=True))
    buffers = [value for kind, value in pairs if isinstance(kind, BufferType)]
    uniforms = [leaf_values(x, kind) for kind, x in pairs if not isinstance(kind, BufferType)]
    slots = Bindings(signature).slots(answer, uniforms, [each.storage for each in buffers])
    return tuple(buffers[slot] if isinstance(slot, int) else slot for slot in slots)


def leaf_values(value: Any, kind: Type) -> list[int | float]:
    """The scalars of a uniform. A struct is a dict of its fields, or its bytes."""
    if isinstance(value, bytes):
        return leaves_in(value, kind)
    pairs = zip(leaves_of(value, kind), layout.leaves(kind), strict=True)
    return [part.astype(leaf.scalar.dtype).item() for part, leaf in pairs]


def _type_of(name: str, values: NDArray[Any]) -> Type:
    for scalar in NUMBERS:
        if scalar.dtype == values.dtype:
            return scalar
    raise CourseError(f"Say what the elements of {name} are, such as ti.i32 or a struct.")
