"""The scalar tree: a kernel as the simulator and Taichi's writer see it.

It is much smaller than the language. Once a kernel has been lowered:

- every value is a scalar. A `vec3` called `p` has become the variables `p.x`, `p.y` and `p.z`;
- helpers are inlined, static loops are unrolled, and a `for` has become a `While`;
- every conversion is written out, so the operands of an operation agree in type;
- expressions change nothing, and all their operands are evaluated. Whatever had an effect, or
  might be skipped by `and`, `or` or a conditional expression, has become a statement.

Nodes compare by identity, so they can be keys of a dictionary.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from gpucourse.language import layout, tree
from gpucourse.language.source import Location
from gpucourse.language.tree import BufferParameter as BufferParameter
from gpucourse.language.tree import Guards
from gpucourse.language.tree import Memory as Memory
from gpucourse.language.types import I32, Scalar, Type

_AnyKernel = TypeVar("_AnyKernel", bound="Kernel")


@dataclass(frozen=True, eq=False)
class Variable:
    """A scalar that each invocation has its own copy of. It starts as zero."""

    name: str  # As the learner would spell it, such as "stride" or "p.x". Not unique.
    type: Scalar
    helper: str = ""  # The helper that it belongs to, if not the kernel itself.
    temporary: bool = False  # Nobody wrote it: a debugger does not show it.


@dataclass(frozen=True, eq=False)
class Place:
    """One scalar in an array: `memory[indices]`, then one leaf of that element."""

    memory: Memory
    indices: tuple[Expression, ...]  # One for each axis, of any integer type.
    leaf: int  # Into `layout.leaves(memory.element)`.
    location: Location
    # Moving a whole vector or struct takes a place for each scalar. Only the first has this set,
    # so that costs can count elements.
    leads: bool = True

    @property
    def type(self) -> Scalar:
        return layout.leaves(self.memory.element)[self.leaf].scalar


# Expressions


@dataclass(frozen=True, eq=False)
class Constant:
    value: int | float  # Within the range of its type.
    type: Scalar


@dataclass(frozen=True, eq=False)
class Read:
    variable: Variable
    # Set where some path reaches this read without passing an assignment.
    maybe_unset: Location | None = None

    @property
    def type(self) -> Scalar:
        return self.variable.type


@dataclass(frozen=True, eq=False)
class BuiltIn:
    """A field of `gpu.Thread`. The workgroup size is not among them: it is a `Constant`.

    With an axis from 0 to 2: local_invocation_id, workgroup_id, global_invocation_id and
    num_workgroups. Without: local_invocation_index, workgroup_index, global_invocation_index,
    subgroup_size, subgroup_invocation_id, subgroup_id and num_subgroups. A subgroup is a run of
    consecutive local indices, and a workgroup's last one may be short.
    """

    name: str
    axis: int | None = None
    type: Scalar = I32


@dataclass(frozen=True, eq=False)
class Extent:
    """`buffer.shape[axis]`."""

    memory: Memory
    axis: int
    type: Scalar = I32


@dataclass(frozen=True, eq=False)
class Load:
    place: Place

    @property
    def type(self) -> Scalar:
        return self.place.type


@dataclass(frozen=True, eq=False)
class Operation:
    """Arithmetic. Operands and result share one type, except where this list says otherwise.

    + - * neg abs min max   numbers. Integers wrap. Float min and max pass over a NaN.
    // %                    numbers, rounding down as Python does. The lowest value // -1 wraps.
                            An integer division by zero is a fault, and gives 0.
    / ** atan2              floats, with C's rules for signs, zeros, infinities and NaN
    & | ^ ~ reverse_bits    integers
    popcnt clz ctz          integers. clz(0) and ctz(0) are the number of bits.
    << >>                   integers. The count is masked to bits - 1; a signed >> keeps the sign.
    < <= > >= == !=         numbers, giving a bool
    and or not              bools
    select                  (bool, value if true, value if false)
    lookup                  (index, constants…). An index outside them gives the nearest.
    floor ceil sqrt exp exp2 log log2 sin cos tan asin acos tanh      floats
    cast                    to `type`. Integers wrap. Float to integer drops the fraction and
                            saturates, and NaN gives 0. From bool gives 0 or 1. Never to bool.
    bit_cast                to a `type` of the same width
    """

    operator: str
    operands: tuple[Expression, ...]
    type: Scalar


Expression = Constant | Read | BuiltIn | Extent | Load | Operation


# Statements


@dataclass(frozen=True, eq=False)
class Assign:
    location: Location
    variable: Variable
    value: Expression


@dataclass(frozen=True, eq=False)
class Store:
    location: Location
    place: Place
    value: Expression


@dataclass(frozen=True, eq=False)
class Clear:
    """Sets a local array to zero, where `gpu.local` declares it."""

    location: Location
    memory: Memory


@dataclass(frozen=True, eq=False)
class CheckIndex:
    """A fault unless 0 <= index < extent: guards a run-time index into a vector or a table."""

    location: Location
    name: str
    index: Expression
    extent: Expression


@dataclass(frozen=True, eq=False)
class Atomic:
    """A relaxed atomic on an i32 or u32 in a buffer or in workgroup memory.

    add, sub, min, max, and, or, xor, exchange and store take one operand, load takes none, and
    compare_exchange takes (expected, new). `result` gets the old value. add, sub, exchange, load
    and store also work on an f32.
    """

    location: Location
    operator: str
    place: Place
    operands: tuple[Expression, ...]
    result: Variable | None


@dataclass(frozen=True, eq=False)
class SubgroupOperation:
    """An exchange that every invocation of a subgroup must reach together. It orders no memory.

    sum, inclusive_sum, exclusive_sum   (value), an i32, u32 or f32
    min, max                            (value), likewise
    any, all                            (bool), giving a bool
    shuffle_xor                         (value, mask as i32): a shuffle from own lane ^ mask
    ballot                              (bool), giving a u64 with bit k set by lane k
    shuffle, broadcast                  (value, lane as i32). The lane is masked to the subgroup
                                        size - 1, and a lane that does not exist gives 0. For
                                        broadcast, the whole subgroup must name the same lane.
    """

    location: Location
    operator: str
    operands: tuple[Expression, ...]
    result: Variable


@dataclass(frozen=True, eq=False)
class Barrier:
    """Waits for the workgroup or the subgroup, and orders its accesses to workgroup memory.

    A storage barrier waits for the workgroup, and orders its accesses to buffers instead.
    """

    location: Location
    scope: Literal["workgroup", "subgroup", "storage"]


@dataclass(frozen=True, eq=False)
class Fence:
    """Releases this invocation's earlier accesses, and acquires what its atomics have seen."""

    location: Location


@dataclass(frozen=True, eq=False)
class Assert:
    """A fault unless the condition holds. The invocation goes on either way."""

    location: Location
    condition: Expression
    text: str  # The learner's message, or empty.


@dataclass(frozen=True, eq=False)
class Print:
    """Pieces to join with nothing between them. An expression comes with its format, as ".2f"."""

    location: Location
    pieces: tuple[str | tuple[Expression, str], ...]


@dataclass(frozen=True, eq=False)
class If:
    location: Location
    condition: Expression
    then: Body
    otherwise: Body = ()


@dataclass(frozen=True, eq=False)
class While:
    location: Location
    condition: Expression
    body: Body
    trips: int | None = None  # An upper bound, if it was a `for` over a constant range.


@dataclass(frozen=True, eq=False)
class Break:
    """Ends the innermost `While`."""

    location: Location


@dataclass(frozen=True, eq=False)
class Continue:
    """Goes on with the next turn of the innermost `While`."""

    location: Location


@dataclass(frozen=True, eq=False)
class Label:
    name: str


@dataclass(frozen=True, eq=False)
class Block:
    """Statements that a `Leave` can jump to the end of, such as a helper with an early return."""

    location: Location
    label: Label
    body: Body


@dataclass(frozen=True, eq=False)
class Leave:
    """Jumps to the end of the enclosing `Block` with this label, out of loops if need be."""

    location: Location
    label: Label


@dataclass(frozen=True, eq=False)
class Return:
    """Ends the invocation."""

    location: Location


Statement = (
    Assign | Store | Clear | CheckIndex | Atomic | SubgroupOperation | Barrier | Fence | Assert
    | Print     | If | While | Break | Continue | Block | Leave | Return
)  # fmt: skip
Body = tuple[Statement, ...]
Jump = Break | Continue | Leave | Return


@dataclass(frozen=True, eq=False)
class UniformParameter:
    """A value that is the same for every invocation: a variable for each of its leaves."""

    name: str
    type: Type
    variables: tuple[Variable, ...]


@dataclass(frozen=True, eq=False)
class Kernel:
    name: str
    location: Location  # The `def` line.
    last_line: int
    workgroup_size: tuple[int, int, int]
    parameters: tuple[BufferParameter | UniformParameter, ...]  # After `t`.
    arrays: tuple[Memory, ...]  # Shared and local.
    body: Body = field(repr=False)
    structured: tree.Kernel = field(repr=False)  # What it was lowered from.
    guards: Guards = Guards.ALL

    @property
    def invocations_per_workgroup(self) -> int:
        return math.prod(self.workgroup_size)

    def workgroup_bytes(self, granule: int = 1) -> int:
        """Of workgroup memory, with each array rounded up. WebGPU counts in granules of 16."""
        shared = (array for array in self.arrays if array.space == "shared")
        sizes = (math.prod(array.shape) * layout.stride(array.element) for array in shared)
        return sum(-(-size // granule) * granule for size in sizes)

    def unguarded(self: _AnyKernel) -> _AnyKernel:
        """With no check of an index or of a loop, in either of its trees."""
        structured = replace(self.structured, guards=Guards.NONE)
        return replace(self, structured=structured, guards=Guards.NONE)


def statements(body: Body) -> Iterator[Statement]:
    """Every statement of a body, nested ones included, in source order."""
    for statement in body:
        yield statement
        match statement:
            case If():
                yield from statements(statement.then + statement.otherwise)
            case While() | Block():
                yield from statements(statement.body)


def operands(statement: Statement) -> tuple[Expression, ...]:
    """The expressions that a statement itself evaluates, without those of nested statements."""
    match statement:
        case Assign():
            return (statement.value,)
        case Store():
            return (statement.value, *statement.place.indices)
        case CheckIndex():
            return statement.index, statement.extent
        case Atomic():
            return statement.place.indices + statement.operands
        case SubgroupOperation():
            return statement.operands
        case Print():
            return tuple(piece[0] for piece in statement.pieces if not isinstance(piece, str))
        case If() | While() | Assert():
            return (statement.condition,)
    return ()


def expressions(*roots: Expression) -> Iterator[Expression]:
    """The given expressions and all that they are made of."""
    pending = list(roots)
    while pending:
        expression = pending.pop()
        yield expression
        if isinstance(expression, Operation):
            pending += expression.operands
        elif isinstance(expression, Load):
            pending += expression.place.indices


def expressions_in(body: Body) -> Iterator[Expression]:
    """Every expression of a body, those of nested statements included."""
    for statement in statements(body):
        yield from expressions(*operands(statement))


def assigned(statement: Statement) -> Variable | None:
    """The variable that a statement gives a value to."""
    if isinstance(statement, Assign):
        return statement.variable
    return statement.result if isinstance(statement, Atomic | SubgroupOperation) else None
