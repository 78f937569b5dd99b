"""Abstract numbers meeting concrete types, and constants becoming nodes of the tree."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

from gpucourse.frontends.wgsl import evaluation, types
from gpucourse.frontends.wgsl.builder import Builder
from gpucourse.frontends.wgsl.types import Array, Plain, Shaped, Structure, WgslType, spelled
from gpucourse.frontends.wgsl.values import Argument, Computed, Constant, Operand
from gpucourse.language import limits, tree
from gpucourse.language.folding import Number
from gpucourse.language.types import ABSTRACT_INT, I64, Scalar

_NEVER_CHANGED = (tree.Role.SNAPSHOT, tree.Role.PARAMETER)


def converts(given: WgslType, wanted: WgslType) -> bool:
    """Whether WGSL converts by itself, which it does only from an abstract type."""
    if given == wanted:
        return True
    if isinstance(given, Array) and isinstance(wanted, Array):
        return given.count == wanted.count and converts(given.element, wanted.element)
    if isinstance(given, Structure):
        return types.concrete(given) is wanted
    if not (isinstance(given, Shaped) and isinstance(wanted, Shaped)):
        return False
    scalar, target = types.scalar_of(given), types.scalar_of(wanted)
    is_wider = target.is_float or (scalar == ABSTRACT_INT and target.is_integer)
    return scalar.is_abstract and is_wider and types.shaped_like(given, target) == wanted


def common(kinds: Sequence[Plain]) -> Plain | None:
    """The one of them that all convert to."""
    distinct = list(dict.fromkeys(kinds))
    return next((kind for kind in distinct if all(converts(x, kind) for x in distinct)), None)


def is_const(*values: Argument) -> bool:
    """Whether they are const-expressions. Only those may stay abstract."""
    return all(isinstance(value, Constant) and not value.is_override for value in values)


def is_zero(value: Operand) -> bool:
    return isinstance(value, Constant) and set(map(repr, value.leaves)) <= {"0", "0.0", "False"}


def convert(builder: Builder, value: Argument, wanted: Plain, what: str) -> Operand:
    if isinstance(value, Operand) and value.type == wanted:
        return value
    if not (isinstance(value, Constant) and converts(value.type, wanted)):
        given, name = value.type, spelled(wanted)
        reason = f"{what} must be {name}, and is {spelled(given)}."
        if isinstance(wanted, Shaped) and isinstance(given, Shaped):
            if types.shaped_like(given, types.scalar_of(wanted)) == wanted:
                reason += f" WGSL does not convert it by itself: write {name}(…)."
        raise builder.error(reason)
    pairs = zip(value.leaves, scalars_in(wanted), strict=True)
    leaves = tuple(fitted(builder, number, kind) for number, kind in pairs)
    return Constant(wanted, leaves, value.is_override, value.name)


def concrete(builder: Builder, value: Operand) -> Operand:
    return convert(builder, value, types.concrete(value.type), "This")


def fitted(builder: Builder, number: Number, kind: Scalar) -> Number:
    """The number in that type, where a constant may neither wrap nor overflow."""
    result = evaluation.converted(number, kind)
    bounds = I64 if kind.is_abstract else kind
    if not math.isfinite(result) or (kind.is_integer and bounds.wrap(int(result)) != number):
        builder.miscomputed(
            f"The constant {number} does not fit in {spelled(kind)}."
            if math.isfinite(number)
            else f"This constant is {number}: in WGSL a constant must be a finite number."
        )
        return evaluation.converted(0, kind)
    return result


def scalars_in(kind: Plain) -> Iterator[Scalar]:
    if isinstance(kind, Array | Structure):
        for part in types.parts_of(kind):
            yield from scalars_in(part)
    else:
        yield from [types.scalar_of(kind)] * types.count_of(kind)


def constant_parts(value: Constant) -> list[Constant]:
    """The elements of an array, or the members of a struct."""
    assert isinstance(value.type, Array | Structure)
    parts, first = [], 0
    for kind in types.parts_of(value.type):
        end = first + types.count_of(kind)
        parts.append(Constant(kind, value.leaves[first:end], value.is_override))
        first = end
    return parts


def require_small(builder: Builder, kind: Plain, limit: int = limits.WGSL_VALUE_SCALARS) -> None:
    """For a value that is about to be written out, scalar by scalar."""
    count = types.count_of(kind)
    if count > limit:
        raise builder.limit(
            f"One {spelled(kind)} has {count:,} scalars, and such a value may have {limit:,}. "
            "Work on its elements in a loop."
        )
    builder.count(count)


def node_of(builder: Builder, value: Operand) -> tree.Expression:
    if isinstance(value, Computed):
        return value.node
    at, kind, leaves = builder.at, value.type, value.leaves
    node: tree.Expression
    if isinstance(kind, Scalar):
        node = tree.Literal(at, kind, leaves[0])
    elif isinstance(kind, Shaped):
        is_splat = len(set(map(repr, leaves))) == 1
        parts = (tree.Literal(at, kind.element, x) for x in (leaves[:1] if is_splat else leaves))
        node = tree.Construct(at, kind, tuple(parts))
    else:
        require_small(builder, kind)
        items = (node_of(builder, part) for part in constant_parts(value))
        return tree.Construct(at, types.in_tree(kind), tuple(items))
    return tree.Named(at, kind, value.name, node) if value.name else node


def computed(
    builder: Builder,
    kind: Plain,
    operands: Sequence[Operand],
    make: Callable[..., tree.Expression],
) -> Operand:
    """`make` is given the operands' nodes. If they are all constants, so is the result."""
    node = make(*(node_of(builder, operand) for operand in operands))
    builder.count(types.count_of(kind))
    constants = [operand for operand in operands if isinstance(operand, Constant)]
    if len(constants) < len(operands):
        return Computed(kind, node)
    pairs = zip(evaluation.evaluated(node, builder.count_constant), scalars_in(kind), strict=True)
    leaves = tuple(fitted(builder, number, scalar) for number, scalar in pairs)
    return Constant(kind, leaves, any(each.is_override for each in constants))


def cast(node: tree.Expression, scalar: Scalar) -> tree.Expression:
    """Each component as that scalar, by the tree's rules."""
    assert isinstance(node.type, Shaped)
    kind = types.shaped_like(node.type, scalar)
    if isinstance(node, tree.Literal):
        return tree.Literal(node.location, kind, evaluation.converted(node.value, scalar))
    return node if kind == node.type else tree.Convert(node.location, kind, node, explicit=True)


def held(
    node: tree.Expression, statements: list[tree.Statement], name: str = "value"
) -> tree.Expression:
    """The value as it is now, in a form that can be used again. It may add a statement."""
    if isinstance(node, tree.Literal | tree.Named):
        return node
    if isinstance(node, tree.Read) and node.variable.role in _NEVER_CHANGED:
        return node
    variable = tree.Variable(name, node.type, tree.Role.SNAPSHOT)
    statements.append(tree.Let(node.location, (variable,), (node,)))
    return tree.Read(node.location, node.type, variable)
