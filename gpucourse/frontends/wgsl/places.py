"""Follows a reference to its variable's home, and loads or stores there."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce

from gpucourse.frontends.wgsl import conversion, types, variables
from gpucourse.frontends.wgsl.builder import Builder
from gpucourse.frontends.wgsl.constructors import bits_as
from gpucourse.frontends.wgsl.conversion import cast, held, node_of
from gpucourse.frontends.wgsl.operators import library_call
from gpucourse.frontends.wgsl.types import Array, Plain, Shaped, Structure
from gpucourse.frontends.wgsl.values import Computed, Constant, Operand, Reference, Root, Step
from gpucourse.language import layout, tree
from gpucourse.language.operators import Operator
from gpucourse.language.parts import parts_of
from gpucourse.language.types import BOOL, F16, F32, I32, U32, Matrix, Scalar, Vector

Statements = list[tree.Statement]


def step_type(kind: Plain, step: Step) -> Plain:
    match kind:
        case Structure():
            return next(member.type for member in kind.members if member.name == step)
        case Matrix():
            return Vector(kind.element, kind.rows)
    assert isinstance(kind, Array | Vector)
    return kind.element


def extended(place: Reference, step: Step) -> Reference:
    is_component = isinstance(place.type, Vector)
    return Reference(step_type(place.type, step), place.root, (*place.steps, step), is_component)


def pinned(place: Reference, first: Statements) -> Reference:
    """The place with its indices as they are now."""
    steps = (
        Computed(step.type, held(step.node, first, "index")) if isinstance(step, Computed) else step
        for step in place.steps
    )
    return replace(place, steps=tuple(steps))


def as_place(builder: Builder, value: Operand, first: Statements, name: str) -> Reference:
    """A value in a variable of its own, so that an index can be followed into it."""
    node = node_of(builder, value)
    node = held(node.value if isinstance(node, tree.Named) else node, first)
    assert isinstance(node, tree.Read)
    return Reference(value.type, Root(name, "function", "read", value.type, node.variable))


def direct(builder: Builder, place: Reference) -> tree.Expression | None:
    """The one node that is this place, if there is one, and it needs no statement before it."""
    walk = _Walk(builder, place)
    is_whole = walk.node is not None and walk.node.type == types.in_tree(place.type)
    return walk.node if is_whole and not walk.checks else None


def checked(builder: Builder, place: Reference, first: Statements) -> Reference:
    """Pins the indices, and checks those that the tree's own nodes would not."""
    place = pinned(place, first)
    first += _Walk(builder, place).checks
    return place


def cell(builder: Builder, place: Reference) -> tree.Expression:
    """Of a checked scalar. It may be a word of another type."""
    node = _Walk(builder, place).node
    assert node is not None
    return node


def load(builder: Builder, place: Reference) -> Computed:
    conversion.require_small(builder, place.type)
    if node := direct(builder, place):
        return Computed(place.type, node)
    first: Statements = []
    return Computed(place.type, tree.after(first, loaded(builder, checked(builder, place, first))))


def store(builder: Builder, place: Reference, value: Operand) -> Statements:
    conversion.require_small(builder, place.type)
    node = node_of(builder, value)
    if target := direct(builder, place):
        return [tree.Assign(builder.at, target, node)]
    statements: Statements = []
    place = checked(builder, place, statements)
    return statements + stored(builder, place, _taken_apart(node, statements))


def loaded(builder: Builder, place: Reference) -> tree.Expression:
    """From a checked place, part by part if need be."""
    walk, kind = _Walk(builder, place), types.in_tree(place.type)
    if walk.node is None:
        parts = (loaded(builder, part) for part in _parts(builder, place))
        return tree.Construct(builder.at, kind, tuple(parts))
    if walk.node.type == kind:
        return walk.node
    if not isinstance(kind, Scalar) or kind == BOOL:
        return cast(walk.node, BOOL)
    if kind != F16:
        return bits_as(walk.node, kind)
    halves = library_call(builder, "unpack_two_halves", F32, walk.node)
    return cast(tree.Component(builder.at, F32, halves, (walk.half(),), place.root.name), F16)


def stored(builder: Builder, place: Reference, value: tree.Expression) -> Statements:
    """To a checked place, of a value that can be used again."""
    at, target = builder.at, _Walk(builder, place).node
    if target is None:
        pairs = zip(_parts(builder, place), _pieces(value), strict=True)
        return [statement for part, piece in pairs for statement in stored(builder, part, piece)]
    if target.type != value.type and not types.is_host_shareable(place.type):
        value = cast(value, U32)
    elif target.type != value.type:
        if value.type == F16:
            raise builder.left_out("writing an f16 beside wider numbers, in a struct with an array")
        assert isinstance(target.type, Scalar)
        value = bits_as(value, target.type)
    return [tree.Assign(at, target, value)]


def runtime_length(builder: Builder, place: Reference) -> tree.Expression:
    """As an i32: the elements that fit in what is left of the binding."""
    memory, kind = place.root.home, place.root.type
    assert isinstance(memory, tree.Memory)
    offset = kind.members[-1].offset if isinstance(kind, Structure) else 0
    array = kind.members[-1].type if isinstance(kind, Structure) else kind
    assert isinstance(array, Array)
    size = layout.stride(memory.element)
    length: tree.Expression = tree.Extent(builder.at, I32, memory, 0)
    length = _applied(Operator.SUBTRACT, length, offset // size, 0)
    if F16 in types.contents(kind).scalars and types.stride_of(array.element) % size:
        length, size = _applied(Operator.MULTIPLY, length, 2), 2
    return _applied(Operator.FLOOR_DIVIDE, length, types.stride_of(array.element) // size)


def _applied(
    operator: Operator, node: tree.Expression, number: int, idle: int = 1
) -> tree.Expression:
    if number == idle:
        return node
    literal = tree.Literal(node.location, node.type, number)
    return tree.Operation(node.location, node.type, operator, (node, literal))


def _parts(builder: Builder, place: Reference) -> list[Reference]:
    """In the order in which the tree constructs it."""
    kind = place.type

    def indexed(owner: Reference, number: int) -> Reference:
        builder.count(8)  # Each part is an access of its own, with its indices.
        return extended(owner, Constant(I32, (number,)))

    if isinstance(kind, Structure):
        return [extended(place, member.name) for member in kind.members]
    if isinstance(kind, Matrix):
        columns = [indexed(place, column) for column in range(kind.columns)]
        return [indexed(column, row) for row in range(kind.rows) for column in columns]
    count = kind.count if isinstance(kind, Array) else types.count_of(kind)
    return [indexed(place, number) for number in range(count or 0)]


def _taken_apart(node: tree.Expression, first: Statements) -> tree.Expression:
    """As `held`, but an array that is written out item by item stays so."""
    if isinstance(node, tree.Construct) and node.parts and not isinstance(node.type, Shaped):
        return replace(node, parts=tuple(_taken_apart(part, first) for part in node.parts))
    return held(node, first)


def _pieces(node: tree.Expression) -> list[tree.Expression]:
    if isinstance(node, tree.Construct) and not isinstance(node.type, Shaped):
        return list(node.parts)
    return parts_of(node)


class _Walk:
    """Takes the steps of a place. `node` is where they end, or None if no one node is that."""

    def __init__(self, builder: Builder, place: Reference) -> None:
        self.checks: Statements = []
        self._builder, self._place, self._at = builder, place, builder.at
        self._kind, self._steps = place.root.type, list(place.steps)
        self._name = place.root.name
        self._terms: list[tuple[tree.Expression, int]] = []  # Indices, with their strides in bytes.
        self._offset = 0
        home = place.root.home
        self.node: tree.Expression | None
        if isinstance(home, tree.Variable):
            self.node = tree.Read(self._at, home.type, home)
        else:
            self.node = self._in_arrays(home) if isinstance(home, dict) else self._in_buffer(home)
        while self.node and self._steps:
            self.node = self._inside(self.node)

    def half(self) -> tree.Expression:
        """Which half of its word an f16 is."""
        return _applied(Operator.BIT_AND, self._position(2), 1, 0)

    def _take(self) -> Step:
        step = self._steps.pop(0)
        self._kind = step_type(self._kind, step)
        self._name += f".{step}" if isinstance(step, str) else "[…]"
        return step

    def _take_index(self, is_checked: bool = False) -> tree.Expression:
        kind, name, index = self._kind, self._name, self._take()
        assert not isinstance(index, str)
        node = node_of(self._builder, index)
        if is_checked and isinstance(kind, Array) and kind.count is None:
            length = runtime_length(self._builder, self._place)
            self.checks.append(tree.CheckIndex(self._at, name, node, length))
        elif is_checked and isinstance(index, Computed):
            self.checks.append(tree.CheckIndex(self._at, name, node, extent_of(kind) or 0))
        return node

    def _has_arrays(self) -> bool:
        return not isinstance(self._kind, Shaped) and "array" in types.contents(self._kind).features

    def _in_arrays(self, arrays: dict[tuple[str, ...], tree.Memory]) -> tree.Expression | None:
        path, indices = list[str](), list[tree.Expression]()
        while variables.is_split(self._kind):
            if not self._steps:
                return None
            if isinstance(self._kind, Array):
                indices.append(self._take_index())
            else:
                path.append(str(self._take()))
        memory = arrays[tuple(path)]
        indices = indices or [tree.Literal(self._at, I32, 0)]
        return tree.Element(self._at, memory.element, memory, tuple(indices))

    def _in_buffer(self, memory: tree.Memory) -> tree.Expression | None:
        size, is_words = layout.stride(memory.element), isinstance(memory.element, Scalar)
        while self._has_arrays() or (
            is_words and not isinstance(self._kind, Scalar | types.Atomic)
        ):
            kind = self._kind
            if not self._steps:
                return None
            if isinstance(kind, Structure):
                member = kind.member(str(self._take()))
                self._offset += member.offset if member else 0
                continue
            stride = types.stride_of(step_type(kind, self._steps[0]))
            is_own = extent_of(kind) is None and stride == size and not self._offset
            self._terms.append((self._take_index(is_checked=not is_own), stride))
        if self._kind == F16 and size == 4:
            index = _applied(Operator.SHIFT_RIGHT, self._position(2), 1, 0)
        else:
            index = self._position(size)
        return tree.Element(self._at, memory.element, memory, (index,))

    def _position(self, unit: int) -> tree.Expression:
        """In so many bytes from the start of the buffer."""
        offset, moving = self._offset, []
        for index, stride in self._terms:
            if isinstance(index, tree.Literal):
                offset += int(index.value) * stride
            else:
                moving.append((index, stride // unit))
        if not moving:
            return tree.Literal(self._at, U32, min(offset // unit, U32.highest))
        kind = types.scalar_of(moving[0][0].type)  # type: ignore[arg-type]
        terms = (_applied(Operator.MULTIPLY, cast(x, kind), kind.wrap(n)) for x, n in moving)
        total = reduce(lambda a, b: tree.Operation(self._at, kind, Operator.ADD, (a, b)), terms)
        return _applied(Operator.ADD, total, kind.wrap(offset // unit), 0)

    def _inside(self, owner: tree.Expression) -> tree.Expression | None:
        at, kind, name, step = self._at, self._kind, self._name, self._steps[0]
        part = types.in_tree(step_type(kind, step))
        part = owner.type.element if isinstance(owner.type, Vector) else part
        if isinstance(kind, Matrix):
            column = self._take_index()
            if not self._steps:
                return None
            return tree.Component(at, kind.element, owner, (self._take_index(), column), name)
        if isinstance(step, Computed) and isinstance(kind, Vector):
            return tree.Component(at, part, owner, (self._take_index(),), name)
        if isinstance(step, Computed):
            self._builder.count(types.count_of(kind))
            items = (tree.Field(at, part, owner, f"item{k}") for k in range(extent_of(kind) or 0))
            return tree.Choose(at, part, self._take_index(is_checked=True), tuple(items), "")
        self._take()
        if isinstance(step, str):
            return tree.Field(at, part, owner, step)
        if isinstance(kind, Vector):
            return tree.Swizzle(at, part, owner, (int(step.leaves[0]),))
        return tree.Field(at, part, owner, f"item{step.leaves[0]}")


def extent_of(kind: Plain) -> int | None:
    """How many values an index into it may take."""
    if isinstance(kind, Matrix):
        return kind.columns
    return kind.count if isinstance(kind, Array) else types.count_of(kind)
