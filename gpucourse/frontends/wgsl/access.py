"""`x[i]`, `x.member` and `v.xyz`, of a variable or of a value."""

from __future__ import annotations

from gpucourse.frontends.wgsl import conversion, memory_calls, places, types
from gpucourse.frontends.wgsl.builder import Builder
from gpucourse.frontends.wgsl.conversion import computed, held, node_of
from gpucourse.frontends.wgsl.types import Array, Structure, spelled
from gpucourse.frontends.wgsl.values import (
    Address,
    Argument,
    Computed,
    Constant,
    Handle,
    Meaning,
    Operand,
    Reference,
)
from gpucourse.language import tree
from gpucourse.language.types import I32, Matrix, Scalar, Vector


def value_of(builder: Builder, meaning: Meaning) -> Argument:
    """WGSL's load rule: where a value is wanted, a reference gives what it holds."""
    if not isinstance(meaning, Reference):
        return meaning
    builder.touch(meaning.root)
    if isinstance(meaning.type, types.Atomic):
        builder.browser_refuses("An atomic cannot be read plainly. Write atomicLoad(&…).")
        loaded = memory_calls.call(builder, "atomicLoad", [Address(meaning)])
        assert isinstance(loaded, Computed)
        return loaded
    if not types.is_constructible(meaning.type):
        raise builder.error(f"A whole {spelled(meaning.type)} cannot be read. Read its parts.")
    return places.load(builder, meaning)


def element(builder: Builder, owner: Meaning, index: Operand, name: str) -> Meaning:
    owner = owner.target if isinstance(owner, Address) else owner
    kind = owner.type
    if isinstance(owner, Handle) or not isinstance(kind, Array | Vector | Matrix):
        raise builder.error(f"{spelled(kind)} cannot be indexed.")
    if not (isinstance(index.type, Scalar) and index.type.is_integer):
        raise builder.error(f"An index is an i32 or a u32, and this is {spelled(index.type)}.")
    if isinstance(index, Constant):
        index = _within(builder, index, kind)
    if isinstance(owner, Reference):
        return places.extended(owner, conversion.concrete(builder, index))
    if isinstance(owner, Constant):
        owner = owner if conversion.is_const(index) else conversion.concrete(builder, owner)
    if isinstance(owner, Constant) and isinstance(index, Constant):
        return _constant_element(owner, index)
    first: places.Statements = []
    if isinstance(owner, Constant) and isinstance(owner.type, Array):
        return Computed(owner.type.element, _from_table(builder, owner, index, name))
    place = places.extended(
        places.as_place(builder, owner, first, name), conversion.concrete(builder, index)
    )
    return Computed(place.type, tree.after(first, places.load(builder, place).node))


def member(builder: Builder, owner: Meaning, name: str) -> Meaning:
    owner = owner.target if isinstance(owner, Address) else owner
    at, kind = builder.at, owner.type
    if isinstance(owner, Handle) or not isinstance(kind, Structure | Vector):
        raise builder.error(f"{spelled(kind)} has no members, so there is no `.{name}`.")
    if isinstance(kind, Vector):
        return _swizzle(builder, owner, kind, name)
    if (found := kind.member(name)) is None:
        names = ", ".join(each.name for each in kind.members[:20])
        raise builder.error(f"{kind.name} has no member `{name}`. It has {names}.")
    if isinstance(owner, Reference):
        return places.extended(owner, name)
    if isinstance(owner, Constant):
        builder.count(len(kind.members))
        return conversion.constant_parts(owner)[kind.members.index(found)]
    return Computed(found.type, tree.Field(at, types.in_tree(found.type), owner.node, name))


def _within(builder: Builder, index: Constant, kind: Array | Vector | Matrix) -> Constant:
    number, extent = index.leaves[0], places.extent_of(kind)
    if number < 0 or (extent is not None and number >= extent):
        builder.miscomputed(f"The constant index {number} is outside {spelled(kind)}.")
        return Constant(index.type, (0,))
    return index


def _constant_element(owner: Constant, index: Constant) -> Constant:
    number, kind = int(index.leaves[0]), places.step_type(owner.type, index)
    count = types.count_of(kind)
    leaves = (
        owner.leaves[number :: owner.type.columns]
        if isinstance(owner.type, Matrix)
        else owner.leaves[number * count : (number + 1) * count]
    )
    return Constant(kind, leaves, owner.is_override or index.is_override)


def _from_table(builder: Builder, table: Constant, index: Operand, name: str) -> tree.Expression:
    at, first = builder.at, list[tree.Statement]()
    builder.count(len(table.leaves))
    options = tuple(node_of(builder, part) for part in conversion.constant_parts(table))
    position = held(node_of(builder, index), first, "index")
    first.append(tree.CheckIndex(at, name, position, len(options)))
    return tree.after(
        first, tree.Choose(at, options[0].type, position, options, table.name or "TABLE")
    )


def _swizzle(builder: Builder, owner: Operand | Reference, kind: Vector, name: str) -> Meaning:
    letters = ("xyzw" if name[0] in "xyzw" else "rgba")[: kind.length]
    if len(name) > 4 or not set(name) <= set(letters):
        raise builder.error(
            f"{spelled(kind)} has no `.{name}`. Take up to four of {'xyzw'[: kind.length]}, or of "
            f"{'rgba'[: kind.length]}."
        )
    at, positions = builder.at, tuple(map(letters.index, name))
    result = kind.element if len(name) == 1 else Vector(kind.element, len(name))
    if isinstance(owner, Reference):
        if len(name) == 1:
            return places.extended(owner, Constant(I32, positions))
        builder.touch(owner.root)
        owner = places.load(builder, owner)
    return computed(builder, result, [owner], lambda x: tree.Swizzle(at, result, x, positions))
