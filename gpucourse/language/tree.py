"""The structured tree: a kernel as it was written, with every name resolved and every type known.

It keeps functions, calls, structs, vectors, loops, named constants and comments, so that it can be
printed in another language. `lowering` takes it apart for the simulator and for Taichi.

- Operands are evaluated from left to right, and every conversion is written out.
- A helper appears once for each combination of types, arrays and constants that it is called with.
- An expression of an abstract type is known once loops are unrolled and calls are inlined.
- Nodes compare by identity, so they can be keys of a dictionary.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal as Exactly

from gpucourse.language.built_ins import BuiltInFunction
from gpucourse.language.operators import (
    AtomicOperator,
    BarrierScope,
    Id,
    Operator,
    SubgroupOperator,
)
from gpucourse.language.source import Location
from gpucourse.language.types import BufferType, Struct, Type


class Role(Enum):
    """How a variable gets its value."""

    VARIABLE = auto()  # By assignments. It starts as zero.
    CONSTANT = auto()  # By one assignment, of a number that is known before the kernel runs.
    PARAMETER = auto()  # From a call, and never again.
    REFERENCE = auto()  # From a call: it is the caller's own variable or element.
    SNAPSHOT = auto()  # From a `Let`: the value as it was then.
    ALIAS = auto()  # From a `Let`: evaluated once, and used before anything it reads can change.
    TEMPORARY = auto()  # By assignments that nobody wrote.


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    type: Type
    role: Role = Role.VARIABLE
    helper: str = ""  # The function that it belongs to, if not the kernel itself.
    hidden: bool = False  # In a built-in function: a debugger does not show it.


@dataclass(frozen=True, eq=False)
class Memory:
    """An array: a buffer parameter, workgroup memory, or one invocation's local array."""

    name: str
    space: Exactly["buffer", "shared", "local"]
    element: Type
    rank: int
    shape: tuple[int, ...]  # Empty for a buffer, whose shape is known only at the dispatch.
    location: Location
    zeroed: bool = False  # Of workgroup memory: whether it starts as zeros, as WGSL's does.
    # How the source writes an element, where that is not `name[i, j]`.
    spelling: Callable[[tuple[int, ...]], str] | None = field(default=None, repr=False)
    written_shape: tuple[Expression, ...] = field(default=(), repr=False)  # As `TILE + 1`.

    def spelled(self, index: tuple[int, ...]) -> str:
        if self.spelling:
            return self.spelling(index)
        return f"{self.name}[{', '.join(map(str, index))}]"


@dataclass(frozen=True, eq=False)
class Label:
    name: str


# Expressions


@dataclass(frozen=True, eq=False)
class Expression:
    location: Location
    type: Type


@dataclass(frozen=True, eq=False)
class Literal(Expression):
    value: int | float


@dataclass(frozen=True, eq=False)
class Named(Expression):
    """A constant from outside the function."""

    name: str
    value: Expression


@dataclass(frozen=True, eq=False)
class Read(Expression):
    variable: Variable


@dataclass(frozen=True, eq=False)
class ThreadId(Expression):
    id: Id


@dataclass(frozen=True, eq=False)
class Extent(Expression):
    """`array.shape[axis]`."""

    memory: Memory
    axis: int


@dataclass(frozen=True, eq=False)
class Element(Expression):
    memory: Memory
    indices: tuple[Expression, ...]  # An integer for each axis, or one vector of them all.


@dataclass(frozen=True, eq=False)
class Field(Expression):
    owner: Expression
    name: str


@dataclass(frozen=True, eq=False)
class Swizzle(Expression):
    """`v.x` or `v.zyx`."""

    owner: Expression
    positions: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Component(Expression):
    """`v[k]` or `m[row, column]`."""

    owner: Expression
    indices: tuple[Expression, ...]
    spelling: str  # Of the owner, for the message if an index is out of bounds.


@dataclass(frozen=True, eq=False)
class Choose(Expression):
    """`options[index]`, which evaluates that option alone. A `CheckIndex` has guarded the index."""

    index: Expression
    options: tuple[Expression, ...]
    table: str  # The name of the constant table, if the options are one.


@dataclass(frozen=True, eq=False)
class Construct(Expression):
    """A struct from its fields. A vector or matrix from scalars and smaller vectors, row by row,
    or from one scalar for all its components. With no parts, zeros."""

    parts: tuple[Expression, ...]


@dataclass(frozen=True, eq=False)
class Convert(Expression):
    """A cast of each component. To bool, anything but zero is true."""

    value: Expression
    explicit: bool = False


@dataclass(frozen=True, eq=False)
class Operation(Expression):
    operator: Operator
    operands: tuple[Expression, ...]


@dataclass(frozen=True, eq=False)
class Reduce(Expression):
    """Joins the components of a vector or matrix with ADD, MIN, MAX, AND or OR."""

    operator: Operator
    value: Expression


@dataclass(frozen=True, eq=False)
class Conditional(Expression):
    """Evaluates only one of its branches. `a and b` is `b if a else False`."""

    condition: Expression
    if_true: Expression
    if_false: Expression


@dataclass(frozen=True, eq=False)
class Call(Expression):
    function: Function
    arguments: tuple[Expression, ...]  # One for each of its parameters.


@dataclass(frozen=True, eq=False)
class Atomic(Expression):
    """Gives the old value."""

    operator: AtomicOperator
    target: Expression
    operands: tuple[Expression, ...]


@dataclass(frozen=True, eq=False)
class Subgroup(Expression):
    operator: SubgroupOperator
    operands: tuple[Expression, ...]  # The value, and for some a lane or a mask.


@dataclass(frozen=True, eq=False)
class Previous(Expression):
    """Inside an `Update`: what its target holds."""


@dataclass(frozen=True, eq=False)
class Sequence(Expression):
    """Statements, and then a value."""

    body: Body
    value: Expression


def after(statements: Iterable[Statement], value: Expression) -> Expression:
    """A `Sequence`, or with no statements the value itself."""
    body = tuple(statements)
    return Sequence(value.location, value.type, body, value) if body else value


NOTHING = Struct(())  # The type of a call that gives no value.


# Statements


@dataclass(frozen=True, eq=False)
class Statement:
    location: Location


@dataclass(frozen=True, eq=False)
class Comment(Statement):
    text: str  # Without the mark that starts it. Empty for a blank line.
    trailing: bool = False  # Whether it stands at the end of the next statement's first line.


@dataclass(frozen=True, eq=False)
class Assign(Statement):
    """The value is evaluated first. The target is a `Read` or an `Element`, or a `Field`,
    `Swizzle`, `Component` or `Choose` of such targets."""

    target: Expression
    value: Expression


@dataclass(frozen=True, eq=False)
class Update(Statement):
    """`target += …` and its like: a plain read and then a plain write, of a target that is
    evaluated once. The value starts from `Previous`."""

    target: Expression
    value: Expression


@dataclass(frozen=True, eq=False)
class Let(Statement):
    """Evaluates all the values, and then gives each variable its own."""

    variables: tuple[Variable, ...]
    values: tuple[Expression, ...]


@dataclass(frozen=True, eq=False)
class Evaluate(Statement):
    value: Expression


@dataclass(frozen=True, eq=False)
class Declare(Statement):
    """Where an array was declared. A local one is set to zero here."""

    memory: Memory


@dataclass(frozen=True, eq=False)
class CheckIndex(Statement):
    """A fault unless 0 <= index < extent."""

    name: str
    index: Expression
    extent: int | Expression  # An i32.


@dataclass(frozen=True, eq=False)
class Barrier(Statement):
    scope: BarrierScope


@dataclass(frozen=True, eq=False)
class Fence(Statement):
    pass


@dataclass(frozen=True, eq=False)
class Assert(Statement):
    condition: Expression
    text: str


@dataclass(frozen=True, eq=False)
class Print(Statement):
    pieces: tuple[str | tuple[Expression, str], ...]  # An expression comes with its format.


@dataclass(frozen=True, eq=False)
class If(Statement):
    condition: Expression
    then: Body
    otherwise: Body = ()


@dataclass(frozen=True, eq=False)
class While(Statement):
    condition: Expression
    body: Body
    continuing: Body = ()  # Ends every turn, even one that a `Continue` cut short.


@dataclass(frozen=True, eq=False)
class For(Statement):
    """Python's loop over a range: the bounds are evaluated once, it never wraps around, and
    assigning to the variable does not steer it. `start` and `stop` have one type."""

    variable: Variable
    start: Expression
    stop: Expression
    step: Expression
    body: Body


@dataclass(frozen=True, eq=False)
class StaticFor(Statement):
    """A loop over constants, which is unrolled. Its variables are abstract, and fit an i32 or f32.

    One whose turns differ in their types or arrays is not a `StaticFor`: it is written out.
    """

    variables: tuple[Variable, ...]
    turns: tuple[tuple[Expression, ...], ...]  # For each turn, a constant for each variable.
    bounds: tuple[Expression, ...]  # The start, stop and step, if the constants are a range.
    body: Body


@dataclass(frozen=True, eq=False)
class Break(Statement):
    pass


@dataclass(frozen=True, eq=False)
class Continue(Statement):
    pass


@dataclass(frozen=True, eq=False)
class Block(Statement):
    """Statements that a `Leave` can jump to the end of."""

    label: Label
    body: Body


@dataclass(frozen=True, eq=False)
class Leave(Statement):
    label: Label


@dataclass(frozen=True, eq=False)
class Return(Statement):
    value: Expression | None = None


Body = tuple[Statement, ...]


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    location: Location
    documentation: str
    parameters: tuple[Variable, ...]
    arrays: tuple[tuple[str, Memory], ...]  # Those it was given, by the parameter's name.
    result: Type
    body: Body = field(repr=False)
    built_in: BuiltInFunction | None = None  # A target that has its own may use that instead.


@dataclass(frozen=True, eq=False)
class BufferParameter:
    name: str
    type: BufferType
    memory: Memory


class Guards(Enum):
    """Which of a kernel's slips a device contains."""

    ALL = auto()
    HANGS = auto()  # Endless loops and divergent barriers: enough to keep a notebook answering.
    NONE = auto()


@dataclass(frozen=True)
class BrowserRules:
    """What a browser would ask of the kernel's own WGSL, beyond what wgpu asks."""

    refusals: tuple[tuple[Location, str], ...]  # All but those that uniformity decides.
    uniform_loads: frozenset[tuple[Memory, Location]]  # By `workgroupUniformLoad`.
    excused_lines: frozenset[int]  # Where a `diagnostic` allows subgroups to diverge.


@dataclass(frozen=True, eq=False)
class Kernel:
    name: str
    location: Location  # The line that defines it.
    last_line: int
    documentation: str
    workgroup_size: tuple[int, int, int]
    parameters: tuple[BufferParameter | Variable, ...]  # A variable is a uniform.
    arrays: tuple[Memory, ...]  # Shared and local, those of its helpers too.
    struct_names: Mapping[Struct, str]  # As the source calls them.
    body: Body = field(repr=False)
    # The values that a constant takes, over the turns of the static loops around it. Else empty.
    possible: Callable[[Expression], tuple[int | float, ...]] = field(repr=False)
    guards: Guards = Guards.ALL
    browser: BrowserRules | None = None  # Set if its source is WGSL.
    written_workgroup_size: tuple[Expression | None, ...] = ()  # Where a constant names an extent.
