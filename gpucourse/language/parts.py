"""The parts of a value in the structured tree: fields, components and swizzles."""

from __future__ import annotations

from dataclasses import replace

from gpucourse.language import tree
from gpucourse.language.types import I32, Matrix, Scalar, Vector

Part = tree.Field | tree.Swizzle | tree.Component


def root(place: tree.Expression) -> tree.Expression:
    """What it is a part of, or itself if it is none."""
    return root(place.owner) if isinstance(place, Part) else place


def root_variable(place: tree.Expression) -> tree.Variable | None:
    found = root(place)
    return found.variable if isinstance(found, tree.Read) else None


def parts_of(value: tree.Expression) -> list[tree.Expression]:
    """In the order in which a `Construct` takes them. Each evaluates the value again."""
    at, kind = value.location, value.type
    assert not isinstance(kind, Scalar)
    if isinstance(kind, Vector):
        return [tree.Swizzle(at, kind.element, value, (k,)) for k in range(kind.length)]
    if isinstance(kind, Matrix):
        pairs = ((row, column) for row in range(kind.rows) for column in range(kind.columns))
        indices = (tuple(tree.Literal(at, I32, k) for k in pair) for pair in pairs)
        return [tree.Component(at, kind.element, value, each, "") for each in indices]
    return [tree.Field(at, member, value, name) for name, member in kind.fields]


def unnested(place: tree.Expression) -> tree.Expression:
    """`v.zyx.x` as `v.z`: only the second can be assigned to."""
    if isinstance(place, tree.Swizzle) and isinstance(place.owner, tree.Swizzle):
        positions = tuple(place.owner.positions[k] for k in place.positions)
        return unnested(replace(place, owner=place.owner.owner, positions=positions))
    return place
