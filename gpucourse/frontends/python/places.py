"""Which expressions can be written to."""

from __future__ import annotations

from collections.abc import Collection

from gpucourse.frontends.python.builder import Builder
from gpucourse.frontends.python.values import Value, is_literal
from gpucourse.language import tree
from gpucourse.language.parts import Part
from gpucourse.language.types import Scalar


def roots(place: tree.Expression) -> list[tree.Expression]:
    """The variables or elements that a place is a part of. A `Choose` has several."""
    if isinstance(place, Part):
        return roots(place.owner)
    if isinstance(place, tree.Sequence):
        return roots(place.value)
    if isinstance(place, tree.Choose):
        return [root for option in place.options for root in roots(option)]
    return [place]


def is_assignable(builder: Builder, place: tree.Expression, own: Collection[tree.Variable]) -> bool:
    return all(
        root.memory not in builder.read_only
        if isinstance(root, tree.Element)
        else isinstance(root, tree.Read) and root.variable in own
        for root in roots(place)
    )


def require_assignable(
    builder: Builder, place: Value, own: Collection[tree.Variable], spelling: str
) -> None:
    """`own` holds the variables that the function may assign to."""
    if not isinstance(place, tree.Expression) or is_literal(place):
        what = "a constant" if is_literal(place) else builder.describe(place)
        raise builder.error(f"{spelling} cannot be assigned to: it is {what}.")
    for root in roots(place):
        if isinstance(root, tree.Element):
            require_writable(builder, root.memory)
    if not is_assignable(builder, place, own):
        raise builder.error(f"{spelling} cannot be assigned to. Copy it to a variable first.")


def require_writable(builder: Builder, memory: tree.Memory) -> None:
    if memory in builder.read_only:
        raise builder.error(
            f"`{memory.name}` is read-only. Declare it as gpu.Buffer[…] to write to it, or to use "
            "atomics on it."
        )


def atomic_memory(builder: Builder, place: Value) -> tree.Memory | None:
    """The array, if the place is one scalar of one element."""
    if not isinstance(place, tree.Expression) or not isinstance(place.type, Scalar):
        return None
    while isinstance(place, Part | tree.Sequence):
        if isinstance(place, tree.Component):
            if not all(map(builder.constants.possible, place.indices)):
                return None
        place = place.value if isinstance(place, tree.Sequence) else place.owner
    return place.memory if isinstance(place, tree.Element) else None
