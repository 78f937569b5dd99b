"""What an exercise requires of a kernel before it runs: its parameters, and what it may use."""

from __future__ import annotations

from collections.abc import Iterator

from gpucourse.language.axes import leading_axes, three_axes
from gpucourse.language.intrinsics import Thread
from gpucourse.language.source import CourseError, KernelError, Location
from gpucourse.language.taichi_types import to_stored_type
from gpucourse.language.types import BufferType, Type
from gpucourse.lowering import scalar_tree

_SUBGROUP_BUILT_INS = ("subgroup_size", "subgroup_invocation_id", "subgroup_id", "num_subgroups")
# The atomics by which invocations hand something over, and which may be seen late.
_SIGNALS = ("load", "store", "exchange", "compare_exchange")
BARRABLE = (
    *("local_invocation_id", "workgroup_id", "global_invocation_id", "num_workgroups"),
    *("local_invocation_index", "workgroup_index", "global_invocation_index"),
    *_SUBGROUP_BUILT_INS,
    *("atomics", "subgroup operations", "memory fences"),
)


class Signature:
    """A kernel's name, workgroup size, and parameters after `t`, typed as in the kernel itself.

    An answer may name its parameters as it likes, and may declare an input read-only.
    """

    def __init__(
        self,
        name: str,
        workgroup_size: int | tuple[int, ...],
        /,
        *,
        any_size: bool = False,  # Whether an answer may choose its own extents along the same axes.
        **parameters: object,
    ) -> None:
        if any(kind is Thread for kind in parameters.values()):
            raise CourseError(f"Leave gpu.Thread out of the signature of {name}. It is implied.")
        self.name = name
        self.workgroup_size = three_axes(workgroup_size)
        self.any_size = any_size
        self.parameters: dict[str, BufferType | Type] = {
            parameter: kind if isinstance(kind, BufferType) else element_type(kind)
            for parameter, kind in parameters.items()
        }

    def __str__(self) -> str:
        listed = "".join(f", {name}: {kind}" for name, kind in self.parameters.items())
        return f"{self.name}(t: Thread{listed})"

    def require(self, kernel: scalar_tree.Kernel) -> None:
        """Raises `KernelError` if the exercise could not dispatch this kernel."""
        given = [parameter.name for parameter in kernel.parameters]
        call = f"The exercise dispatches {self}."
        if len(given) != len(self.parameters):
            raise KernelError(
                f"After t, the parameters number {len(given)}, not {len(self.parameters)}. {call}",
                kernel.location,
            )
        if given != list(self.parameters) and set(given) == set(self.parameters):
            raise KernelError(f"The parameters are in another order. {call}", kernel.location)
        for parameter, wanted in zip(kernel.parameters, self.parameters.values(), strict=True):
            if _writable(parameter.type) != _writable(wanted):
                raise KernelError(
                    f"{parameter.name} has the type {parameter.type}, not {wanted}. {call}",
                    kernel.location,
                )
        self.require_size(kernel)

    def require_size(self, kernel: scalar_tree.Kernel) -> None:
        pairs = zip(kernel.workgroup_size, self.workgroup_size, strict=True)
        if any(mine != asked and not (self.any_size and asked > 1) for mine, asked in pairs):
            axes = sum(extent > 1 for extent in self.workgroup_size)
            asked = f"{axes}-D" if self.any_size else _shown(self.workgroup_size)
            raise KernelError(
                f"The workgroup size is {_shown(kernel.workgroup_size)}, "
                f"but this exercise needs it to be {asked}.",
                kernel.location,
            )


def element_type(declared: object) -> Type:
    """The course's own form of a type such as `ti.u32`."""
    try:
        return to_stored_type(declared)
    except KernelError as error:  # That would blame the answer, and this slip is the exercise's.
        raise CourseError(f"{declared!r}: {error}") from None


def features(kernel: scalar_tree.Kernel) -> Iterator[tuple[str, Location]]:
    """Each use of something that an exercise can bar, or that calls for another run."""
    for statement in scalar_tree.statements(kernel.body):
        if isinstance(statement, scalar_tree.Atomic):
            yield "atomics", statement.location
            if statement.place.memory.space == "buffer" and statement.operator in _SIGNALS:
                yield "signals", statement.location
        if isinstance(statement, scalar_tree.Fence):
            yield "memory fences", statement.location
        is_subgroup_barrier = (
            isinstance(statement, scalar_tree.Barrier) and statement.scope == "subgroup"
        )
        if is_subgroup_barrier or isinstance(statement, scalar_tree.SubgroupOperation):
            yield "subgroup operations", statement.location
        for expression in scalar_tree.expressions(*scalar_tree.operands(statement)):
            if isinstance(expression, scalar_tree.BuiltIn):
                yield expression.name, statement.location


def _writable(kind: BufferType | Type) -> BufferType | Type:
    return BufferType(kind.element, kind.rank) if isinstance(kind, BufferType) else kind


def _shown(size: tuple[int, int, int]) -> str:
    axes = leading_axes(size)
    return str(axes if len(axes) > 1 else axes[0])
