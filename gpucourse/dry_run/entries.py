"""The entry points of a file, and the inputs that each one takes."""

from __future__ import annotations

import math
from collections.abc import Container, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gpucourse.analyses import accesses
from gpucourse.dry_run.influences import Influences
from gpucourse.frontends import wgsl
from gpucourse.frontends.wgsl.types import size_of, spelled
from gpucourse.language import layout
from gpucourse.language.storage import Storage
from gpucourse.language.types import BufferType, Type
from gpucourse.lowering import scalar_tree
from gpucourse.runtime import fields
from gpucourse.runtime.shader import ShaderTree


@dataclass(frozen=True, eq=False)
class Input:
    """A buffer, a texture, a uniform or a sampler. To make one is to lay out its bytes."""

    parameter: scalar_tree.BufferParameter | scalar_tree.UniformParameter
    resource: wgsl.Resource | None  # In WGSL.

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def kind(self) -> str:
        return self.resource.kind if self.resource else "storage" if self.memory else "uniform"

    @property
    def element(self) -> Type:
        kind = self.parameter.type
        return kind.element if isinstance(kind, BufferType) else kind

    @property
    def memory(self) -> scalar_tree.Memory | None:
        return getattr(self.parameter, "memory", None)

    @property
    def _declared(self) -> Any:
        """Its type in WGSL, if it is a block of memory there."""
        return self.resource.type if self.resource and self.kind in ("storage", "uniform") else None

    @property
    def rank(self) -> int:
        """The number of extents that the source leaves open."""
        if self._declared is not None:
            return int(fields.open_array(self._declared) is not None)
        return self.parameter.type.rank if isinstance(self.parameter.type, BufferType) else 0

    def fields(self, shape: tuple[int, ...] = (1,)) -> list[fields.Field]:
        if self._declared is not None:
            return fields.fields(self._declared, math.prod(shape))
        found = fields.fields(self.element, by_rows=self.resource is None)
        return [x.in_array(math.prod(shape), self._stride) for x in found] if self.rank else found

    def zeros(self, shape: tuple[int, ...]) -> Storage:
        if self._declared is None:
            return Storage.zeros(self.element, shape or (1,))
        return Storage.zeros(self.element, (-(-self.nbytes(shape) // self._stride),))

    def holding(self, content: bytes) -> Storage:
        """As many whole elements as these bytes make."""
        count = len(content) // self._stride
        raw = np.frombuffer(content, np.uint8, count * self._stride).reshape(count, self._stride)
        return Storage(self.element, (count,), raw.copy())

    def nbytes(self, shape: tuple[int, ...]) -> int:
        if self._declared is None:
            return math.prod(shape) * self._stride
        array = fields.open_array(self._declared)
        return array[0] + array[1] * shape[0] if array else size_of(self._declared)

    def shape_of(self, storage: Storage) -> tuple[int, ...]:
        if self.rank and self._declared is not None:
            return (fields.open_count(self._declared, storage.raw.size),)
        return storage.shape if self.rank else ()

    @property
    def _stride(self) -> int:
        return layout.stride(self.element)

    def __str__(self) -> str:
        kind = spelled(self.resource.type) if self.resource else self.parameter.type
        return f"`{self.name}: {kind}`"


@dataclass(frozen=True, eq=False)
class EntryPoint:
    kernel: scalar_tree.Kernel
    made_up_overrides: Mapping[str, int]

    @cached_property
    def inputs(self) -> dict[str, Input]:
        resources = {each.name: each for each in self.declared}
        return {x.name: Input(x, resources.get(x.name)) for x in self.kernel.parameters}

    @property
    def declared(self) -> tuple[wgsl.Resource, ...]:
        return self.kernel.resources if isinstance(self.kernel, ShaderTree) else ()

    @cached_property
    def influences(self) -> Influences:
        return Influences(self.kernel)

    @cached_property
    def read(self) -> set[str]:
        """The inputs whose contents it looks at."""
        return self._among({*accesses.read(self.kernel), None})

    @cached_property
    def written(self) -> set[str]:
        return self._among(accesses.written(self.kernel))

    @cached_property
    def counters(self) -> set[str]:
        return self._among(accesses.atomic(self.kernel))

    def _among(self, memories: Container[scalar_tree.Memory | None]) -> set[str]:
        return {name for name, each in self.inputs.items() if each.memory in memories}
