"""`f32(x)`, `vec3(…)`, `array(…)`, a struct's name as a function, and `bitcast`."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from gpucourse.frontends.wgsl import conversion, types
from gpucourse.frontends.wgsl.builder import Builder
from gpucourse.frontends.wgsl.conversion import cast, computed, convert, held, node_of
from gpucourse.frontends.wgsl.evaluation import converted, evaluated
from gpucourse.frontends.wgsl.operators import library_call, operation
from gpucourse.frontends.wgsl.types import (
    Array,
    Plain,
    Shaped,
    Structure,
    WgslType,
    scalar_of,
    shaped_like,
    spelled,
)
from gpucourse.frontends.wgsl.values import Computed, Constant, Operand
from gpucourse.language import limits, tree
from gpucourse.language.operators import Operator
from gpucourse.language.types import (
    ABSTRACT_FLOAT,
    ABSTRACT_INT,
    BOOL,
    F16,
    F32,
    I32,
    U32,
    Matrix,
    Scalar,
    Vector,
)

INFERRING = re.compile(r"vec([234])|mat([234])x([234])|array")


def inferred(builder: Builder, name: str, arguments: Sequence[Operand]) -> Plain:
    """The type of `vec3(…)`, `mat2x2(…)` or `array(…)`, which the arguments decide."""
    kinds = [argument.type for argument in arguments]
    if name != "array":
        kinds = [scalar_of(x) if isinstance(x, Shaped) else x for x in kinds]
        kinds.append(ABSTRACT_INT if name.startswith("vec") else ABSTRACT_FLOAT)
    element = conversion.common(kinds[:-1] if BOOL in kinds[:1] and name[0] == "v" else kinds)
    if element is None or not (name == "array" or isinstance(element, Scalar)):
        raise _no_such(builder, name, arguments)
    if name == "array":
        return Array(element, len(arguments))
    sizes = [int(digit) for digit in re.findall("[234]", name)]
    scalar = scalar_of(element)
    return Vector(scalar, sizes[0]) if len(sizes) == 1 else Matrix(scalar, sizes[1], sizes[0])


def zero(builder: Builder, kind: Plain) -> Constant:
    conversion.require_small(builder, kind, limits.WGSL_CONSTANT_SCALARS)
    return Constant(kind, tuple(converted(0, scalar) for scalar in conversion.scalars_in(kind)))


def construct(builder: Builder, kind: WgslType, arguments: Sequence[Operand]) -> Operand:
    if not isinstance(kind, Plain) or not types.is_constructible(kind):
        raise builder.error(f"There is no value of the type {spelled(kind)}, only variables.")
    if not arguments:
        return zero(builder, kind)
    if isinstance(kind, Array | Structure):
        return _composite(builder, kind, arguments)
    scalar, kinds = scalar_of(kind), [argument.type for argument in arguments]
    shapes = [shaped_like(each, scalar) for each in kinds if isinstance(each, Shaped)]
    if shapes == [kind] and len(kinds) == 1:
        return _conversion(builder, arguments[0], shapes[0])
    counts = [types.count_of(shape) for shape in shapes if not isinstance(shape, Matrix)]
    if isinstance(kind, Matrix):
        fits = counts in ([1] * kind.rows * kind.columns, [kind.rows] * kind.columns)
    else:
        fits = isinstance(kind, Vector) and (counts == [1] or sum(counts) == kind.length)
    if not fits or len(counts) < len(arguments):
        raise _no_such(builder, spelled(kind), arguments)
    what = f"Each part of a {spelled(kind)}"
    parts = [convert(builder, x, shape, what) for x, shape in zip(arguments, shapes, strict=True)]
    if isinstance(kind, Matrix):
        return computed(builder, kind, parts, partial(_from_columns, kind))
    return computed(
        builder, kind, parts, lambda *x: tree.Construct(builder.at, types.in_tree(kind), x)
    )


def _no_such(builder: Builder, name: str, arguments: Sequence[Operand]) -> Exception:
    given = ", ".join(spelled(argument.type) for argument in arguments[:17])
    return builder.error(f"WGSL cannot make a {name} from ({given}).")


def _composite(builder: Builder, kind: Array | Structure, arguments: Sequence[Operand]) -> Operand:
    count = kind.count if isinstance(kind, Array) else len(kind.members)
    if len(arguments) != count:
        raise builder.error(f"{spelled(kind)} has {count} parts, and is given {len(arguments)}.")
    pairs = enumerate(zip(arguments, types.parts_of(kind), strict=True), 1)
    parts = [convert(builder, *pair, f"Part {k} of {spelled(kind)}") for k, pair in pairs]
    constants = [part for part in parts if isinstance(part, Constant)]
    if len(constants) == len(parts):
        conversion.require_small(builder, kind, limits.WGSL_CONSTANT_SCALARS)
        leaves = tuple(leaf for part in constants for leaf in part.leaves)
        return Constant(kind, leaves, any(part.is_override for part in constants))
    conversion.require_small(builder, kind)
    nodes = tuple(node_of(builder, part) for part in parts)
    return Computed(kind, tree.Construct(builder.at, types.in_tree(kind), nodes))


def _from_columns(kind: Matrix, *parts: tree.Expression) -> tree.Expression:
    """WGSL lists a matrix by columns, and the tree by rows."""
    at, first = parts[0].location, list[tree.Statement]()
    entries = [held(part, first, "column") for part in parts]
    if len(parts) == kind.columns:
        rows = range(kind.rows)
        entries = [tree.Swizzle(at, kind.element, x, (row,)) for x in entries for row in rows]
    by_rows = (entry for row in range(kind.rows) for entry in entries[row :: kind.rows])
    return tree.after(first, tree.Construct(at, kind, tuple(by_rows)))


def _conversion(builder: Builder, value: Operand, kind: Shaped) -> Operand:
    given, wanted = scalar_of(value.type), scalar_of(kind)
    if conversion.converts(value.type, kind):
        return convert(builder, value, kind, "This")
    result = computed(builder, kind, [value], lambda node: cast(node, wanted))
    if not (given.is_float and wanted.is_integer) or given.is_abstract or given == F16:
        return result
    # A float that is too large gives the greatest integer that the float's own type has too.
    highest = int(np.nextafter(given.dtype.type(wanted.highest + 1), given.dtype.type(0)))
    return operation(builder, Operator.MIN, kind, result, Constant(wanted, (highest,)))


def bitcast(builder: Builder, kind: WgslType, value: Operand) -> Operand:
    if isinstance(value, Constant) and isinstance(value.type, Scalar | Vector):
        if scalar_of(value.type) == ABSTRACT_INT and max(value.leaves) > I32.highest:
            value = convert(builder, value, shaped_like(value.type, U32), "This")
    value = conversion.concrete(builder, value)
    given = value.type
    if not (
        isinstance(given, Scalar | Vector)
        and isinstance(kind, Scalar | Vector)
        and BOOL not in (scalar_of(given), scalar_of(kind))
        and types.size_of(given) == types.size_of(kind)
    ):
        reason = f"bitcast keeps every bit, so {spelled(given)} cannot become {spelled(kind)}."
        raise builder.error(reason)
    if {scalar_of(given).bits, scalar_of(kind).bits} in ({16, 64}, {32, 64}):
        raise builder.left_out("a bitcast between 64-bit numbers and narrower ones")
    node = _reinterpreted(builder, kind, node_of(builder, value))
    if not isinstance(value, Constant):
        return Computed(kind, node)
    if not all(map(math.isfinite, leaves := evaluated(node, builder.count_constant))):
        builder.browser_refuses(
            "A constant cannot be infinite or NaN. Put its bits in a `let` first."
        )
        return Computed(kind, node)
    return Constant(kind, leaves, value.is_override)


def bits_as(node: tree.Expression, scalar: Scalar) -> tree.Expression:
    """For a scalar of the same width."""
    assert isinstance(node.type, Shaped)
    kind = shaped_like(node.type, scalar)
    if kind == node.type:
        return node
    return tree.Operation(node.location, kind, Operator.BIT_CAST, (node,))


def _reinterpreted(builder: Builder, kind: Shaped, node: tree.Expression) -> tree.Expression:
    assert isinstance(node.type, Shaped)
    given, wanted = scalar_of(node.type), scalar_of(kind)
    if given.bits == wanted.bits:
        return bits_as(node, wanted)
    at, first = builder.at, list[tree.Statement]()
    whole, parts = held(node, first), list[tree.Expression]()
    if given == F16:
        for k in range(types.count_of(kind)):
            pair = tree.Swizzle(at, Vector(F16, 2), whole, (2 * k, 2 * k + 1))
            parts.append(bits_as(library_call(builder, "pack_two_halves", U32, pair), wanted))
    else:
        is_one = isinstance(node.type, Scalar)
        for word in [whole] if is_one else [tree.Swizzle(at, given, whole, (k,)) for k in (0, 1)]:
            halves = library_call(builder, "unpack_two_halves", F32, bits_as(word, U32))
            parts.append(cast(halves, F16))
    return tree.after(
        first, parts[0] if len(parts) == 1 else tree.Construct(at, kind, tuple(parts))
    )
