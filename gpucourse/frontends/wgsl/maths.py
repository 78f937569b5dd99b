"""The built-in functions that one invocation computes alone, from values."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from gpucourse.frontends.wgsl import types
from gpucourse.frontends.wgsl.builder import Builder
from gpucourse.frontends.wgsl.conversion import cast, computed, held
from gpucourse.frontends.wgsl.operators import library_call, operation, widened
from gpucourse.frontends.wgsl.signatures import Signature, resolve, signature
from gpucourse.frontends.wgsl.types import Shaped, Structure
from gpucourse.frontends.wgsl.values import Argument, Constant, Operand
from gpucourse.language import traversal, tree
from gpucourse.language.built_ins import BUILT_INS, BuiltInFunction
from gpucourse.language.operators import Operator
from gpucourse.language.types import BOOL, Matrix, Struct

_OVERLOADS: dict[str, dict[Signature, BuiltInFunction]] = defaultdict(dict)
for _row in BUILT_INS:
    for _each in map(signature, _row.wgsl):
        _OVERLOADS[_each.name][_each] = _row
# These are the tree's own, in another form than a call's.
_OTHERS = {
    "select": ("select(T, T, bool) -> T", "select(T, T, B) -> T"),
    "all": ("all(T) -> bool for bools",),
    "any": ("any(T) -> bool for bools",),
    "transpose": ("transpose(T) -> T for matrices",),
}
NAMES = frozenset((*_OVERLOADS, *_OTHERS))


def call(builder: Builder, name: str, arguments: Sequence[Argument]) -> Operand:
    if name in _OTHERS:
        return _other(builder, name, arguments)
    overloads = list(_OVERLOADS[name])
    number, given, kind = resolve(builder, overloads, arguments)
    row = _OVERLOADS[name][overloads[number]]
    _check_constants(builder, name, given)
    if isinstance(kind, Structure):
        return computed(builder, kind, given, partial(_as_structure, builder, row, kind))
    assert isinstance(kind, Shaped)
    if row.operator:
        return operation(builder, row.operator, kind, *given)
    return computed(builder, kind, given, partial(library_call, builder, row.name, kind))


def _other(builder: Builder, name: str, arguments: Sequence[Argument]) -> Operand:
    _, given, kind = resolve(builder, [*map(signature, _OTHERS[name])], arguments)
    assert isinstance(kind, Shaped)
    if isinstance(kind, Matrix):
        flipped = Matrix(kind.element, kind.columns, kind.rows)
        return operation(builder, Operator.TRANSPOSE, flipped, *given)
    if name == "select":
        return computed(builder, kind, given, partial(_selected, kind))
    if given[0].type == BOOL:
        return given[0]
    operator = Operator.AND if name == "all" else Operator.OR
    return computed(builder, BOOL, given, lambda x: tree.Reduce(builder.at, BOOL, operator, x))


def _selected(kind: Shaped, *nodes: tree.Expression) -> tree.Expression:
    """The tree takes the operands the other way round, which shows if one has an effect."""
    first: list[tree.Statement] = []
    operands = [held(node, first) for node in nodes] if traversal.has_effects(nodes) else nodes
    at = nodes[0].location
    return tree.after(first, tree.Operation(at, kind, Operator.SELECT, tuple(reversed(operands))))


def _as_structure(
    builder: Builder, row: BuiltInFunction, kind: Structure, *nodes: tree.Expression
) -> tree.Expression:
    first: list[tree.Statement] = []
    pair = held(builder.library_call(row, widened(nodes)), first, row.name)
    assert isinstance(pair.type, Struct)
    parts = (
        cast(tree.Field(builder.at, given, pair, name), types.scalar_of(member.type))
        for (name, given), member in zip(pair.type.fields, kind.members, strict=True)
    )
    return tree.after(first, tree.Construct(builder.at, types.in_tree(kind), tuple(parts)))


def _check_constants(builder: Builder, name: str, given: list[Operand]) -> None:
    """What WGSL rules out as soon as the bounds are known, whatever the value is."""
    bounds = given[:2] if name == "smoothstep" else given[-2:]
    if len(bounds) < 2 or not (isinstance(bounds[0], Constant) and isinstance(bounds[1], Constant)):
        return
    for low, high in zip(bounds[0].leaves, bounds[1].leaves, strict=False):
        if name == "pow" and (low < 0 or low == 0 >= high):
            builder.browser_refuses("A constant pow needs a base above 0.")
        elif name == "clamp" and low > high:
            builder.browser_refuses(f"The lower bound of this clamp, {low}, is above its upper.")
        elif name == "smoothstep" and low == high:
            builder.browser_refuses("The two edges of a smoothstep must differ.")
        elif name in ("extractBits", "insertBits") and low + high > 32:
            builder.browser_refuses(f"{high} bits from bit {low} go past the end of 32.")
