"""Operators and casts, with the kernel language's meaning in each target."""

from __future__ import annotations

import functools
from dataclasses import replace

from gpucourse.language import traversal, tree
from gpucourse.language.operators import (
    BIT_FUNCTIONS,
    COMPARISONS,
    DIVISIONS,
    LONGEST_POWER,
    SHIFTS,
    Operator,
)
from gpucourse.language.types import (
    BOOL,
    F16,
    F32,
    I32,
    U32,
    U64,
    Matrix,
    Scalar,
    Struct,
    Vector,
    element_of,
    with_element,
)
from gpucourse.targets.c_like import (
    composites,
    constants,
    exact,
    helpers,
    ids,
    memory,
    types,
    word_pairs,
)
from gpucourse.targets.c_like.module import Module
from gpucourse.targets.c_like.nodes import Infix, Rough, apply, cast, literal, sharing

_RING = (Operator.ADD, Operator.SUBTRACT, Operator.MULTIPLY, Operator.NEGATE)
_BITWISE = (Operator.BIT_AND, Operator.BIT_OR, Operator.BIT_XOR)
_ARITHMETIC = (*_RING[:3], Operator.DIVIDE)
_ONLY_F32 = frozenset(map(Operator, "exp exp2 log log2 sin cos tan asin acos atan2 tanh".split()))
_PREFIXES = {Operator.NEGATE: "-", Operator.INVERT: "~", Operator.NOT: "!"}
_SATURATING = {
    "i32": helpers.to_i32,
    "u32": helpers.to_u32,
    "i64": helpers.to_i64,
    "u64": helpers.to_u64,
}


def operation(module: Module, node: tree.Operation) -> tree.Expression:
    if node.operator in (Operator.MATRIX_PRODUCT, Operator.TRANSPOSE):
        return _of_matrices(module, node)
    if isinstance(node.type, Scalar):
        return constants.folded(module, node) or _elementwise(module, node)
    if _works_on_whole(module, node):
        return _elementwise(module, _with_splats(module, node))
    is_symbol = (
        node.operator in (*_RING, Operator.DIVIDE) and not module.dialect.has_vector_operators
    )
    symbol = "-" if node.operator is Operator.NEGATE else node.operator.value
    name = f"operator{symbol}" if is_symbol else node.operator.name.lower()
    return composites.by_components(module, name, node, node.operands)


def convert(module: Module, node: tree.Convert) -> tree.Expression:
    at, value, dialect = node.location, node.value, module.dialect
    if isinstance(value.type, Scalar) and value.type.is_abstract:
        return constants.as_type(module, value, element_of(node.type))
    if isinstance(node.type, Struct):
        return composites.by_components(module, "convert", node, [value])
    given, wanted = element_of(value.type), element_of(node.type)
    if wanted == U32 and isinstance(value, tree.Extent):
        value = memory.extent(module, value)
    if wanted == U32 and isinstance(value, tree.ThreadId) and not ids.derived(module, value):
        value = ids.thread_id(module, value)
    if isinstance(value, tree.Convert) and (given, value.value.type) == (I32, node.type):
        if wanted == U32:  # There and back.
            return value.value
    if (unsigned := ids.unsigned(module, value)).type == node.type:
        return unsigned
    saturates = given.is_float and wanted.is_integer
    if isinstance(value, tree.Construct) and all(isinstance(x.type, Scalar) for x in value.parts):
        return replace(value, type=node.type, parts=tuple(cast(x, wanted) for x in value.parts))
    if not isinstance(node.type, Scalar):
        is_whole = isinstance(node.type, Vector) and dialect.has_vector_operators and not saturates
        if not (
            is_whole and types.is_native(module, node.type) and types.is_native(module, value.type)
        ):
            name = types.name_of(module, node.type, at)
            return composites.by_components(module, f"to_{name}", node, [value])
    elif constant := constants.folded(module, node):
        return constant
    if wanted == BOOL:
        return apply(Operator.NOT_EQUAL, value, 0)
    if U64 in (given, wanted) and dialect.pairs_u64:
        return word_pairs.convert(module, node)
    if given == F16 != wanted != F32 or (wanted == F16 and given != F32):
        return cast(cast(value, F32), wanted)
    if saturates and (given, wanted) in dialect.saturating_casts:
        return module.native(at, wanted, dialect.saturating_casts[given, wanted], value)
    if saturates:
        return module.helper(_SATURATING[str(wanted)], value)
    return _plain_cast(module, value, node.type)


def _plain_cast(module: Module, value: tree.Expression, kind: object) -> tree.Expression:
    assert isinstance(kind, Scalar | Vector)
    name = types.name_of(module, kind, value.location)
    template = f"({name}){{0}}" if " " in name else f"{name}({{0}})"
    return replace(module.native(value.location, kind, "", value), template=template)


def _works_on_whole(module: Module, node: tree.Operation) -> bool:
    dialect, operator = module.dialect, node.operator
    kinds = [node.type, *(operand.type for operand in node.operands)]
    element = element_of(node.operands[-1].type)
    if not dialect.has_vector_operators or not all(types.is_native(module, kind) for kind in kinds):
        return False
    if isinstance(node.type, Matrix):
        is_scaled = operator is Operator.MULTIPLY and any(
            isinstance(kind, Scalar) for kind in kinds
        )
        is_sum = operator in _RING[:2] and len(set(kinds)) == 1
        return is_scaled or is_sum
    if operator in (
        Operator.SELECT,
        Operator.AND,
        Operator.OR,
    ):  # HLSL 2021 has them on scalars only.
        return dialect.is_wgsl
    if operator in DIVISIONS:
        return _division_is_plain(module, node)
    if element.is_float and _needs_exact(module, operator):
        return False
    return operator is not Operator.POWER and not (operator in BIT_FUNCTIONS and element.bits == 64)


def _needs_exact(module: Module, operator: Operator) -> bool:
    choices = module.choices
    return choices.exact_maths and operator in exact.FUNCTIONS.keys() - choices.already_exact


def _with_splats(module: Module, node: tree.Operation) -> tree.Operation:
    """Only plain arithmetic may mix a scalar with a vector."""
    if node.operator in _ARITHMETIC or isinstance(node.type, Matrix):
        return node
    operands = list(node.operands)
    for number, operand in enumerate(operands):
        is_condition = node.operator is Operator.SELECT and number == 0
        is_count = node.operator in (*SHIFTS, *DIVISIONS) and number == 1
        if isinstance(operand.type, Scalar) and not is_condition and not is_count:
            operands[number] = _splat(operand, node)
    return replace(node, operands=tuple(operands))


def _splat(scalar: tree.Expression, like: tree.Expression) -> tree.Expression:
    kind = with_element(like.type, element_of(scalar.type))
    return scalar if kind == scalar.type else tree.Construct(scalar.location, kind, (scalar,))


def _elementwise(module: Module, node: tree.Operation) -> tree.Expression:
    at, operator, operands, dialect = node.location, node.operator, node.operands, module.dialect
    element, result = element_of(operands[-1].type), element_of(node.type)
    if operator is Operator.SELECT:
        return _select(module, node)
    flags = [x.value for x in operands if isinstance(x, tree.Convert) and x.value.type == BOOL]
    if operator in (Operator.EQUAL, Operator.NOT_EQUAL) and len(flags) == 2:
        return Infix(at, node.type, operator.value, *flags)
    if operator is Operator.TRUNCATE:
        return _plain_cast(module, operands[0], node.type)
    if operator is Operator.BIT_CAST:
        return _bit_cast(module, node)
    if (
        operator in BIT_FUNCTIONS
        and element.bits == 64
        and (operator, element) not in dialect.operators
    ):
        return cast(module.helper(helpers.ON_64_BITS[operator], cast(operands[0], U64)), result)
    if element == U64 and dialect.pairs_u64:
        return word_pairs.operation(module, node)
    is_exact = element.is_float and _needs_exact(module, operator)
    is_exact &= not isinstance(node, Rough) and element.bits < 64
    if element == F16 and (is_exact or not dialect.has_vector_operators or operator in DIVISIONS):
        widened = tuple(cast(operand, F32) for operand in operands)
        return cast(replace(node, type=BOOL if result == BOOL else F32, operands=widened), result)
    if operator is Operator.POWER:
        return _power(module, node)
    if is_exact:
        return module.helper(exact.FUNCTIONS[operator], *operands, rough=operator)
    if operator in DIVISIONS:
        return _division(module, node)
    if element.is_float and element.bits == 64 and dialect.is_wgsl and operator in _ONLY_F32:
        module.note("blocks", at, f"WGSL has no {operator.value} of an f64. Use f32.")
    if operator in SHIFTS:
        return _shift(module, node)
    if operator in _RING and _must_be_unsigned(module, node):
        module.features.add("wrapping")
        return _plain_cast(module, _in_unsigned(node), node.type)
    if template := dialect.operators.get((operator, element), dialect.operators.get(operator)):
        name = types.name_of(module, node.type, at)
        unsigned = with_element(node.type, Scalar("u", element.bits))
        if result == F16 and not dialect.is_wgsl:  # A compiler may have only the f32 function.
            template = f"{{T}}({template})"
        if "{U}" in template:
            template = template.replace("{U}", types.name_of(module, unsigned, at))
        return module.native(at, node.type, template.replace("{T}", name), *operands)
    if operator is Operator.NEGATE and element.kind == "u":
        return Infix(at, node.type, "-", literal(at, 0, element), operands[0])
    if operator in _PREFIXES:
        return module.native(at, node.type, _PREFIXES[operator] + "{0}", *operands)
    if operator in (Operator.AND, Operator.OR):
        is_lazy = isinstance(node.type, Scalar) and not module.has_effects(operands)
        symbol = ("&" if operator is Operator.AND else "|") * (2 if is_lazy else 1)
        return Infix(at, node.type, symbol, *operands)
    if operator is Operator.NOT_EQUAL and element.is_float and module.choices.exact_maths:
        # wgpu's own says that NaN != NaN is false.
        return apply(Operator.NOT, Infix(at, node.type, "==", *operands))
    assert operator in (*_ARITHMETIC, *_BITWISE, *COMPARISONS), operator
    return Infix(at, node.type, operator.value, *operands)


def _select(module: Module, node: tree.Operation) -> tree.Expression:
    def chosen(*operands: tree.Expression) -> tree.Expression:
        template = module.dialect.operators[Operator.SELECT]
        return module.native(node.location, node.type, template, *operands)

    has_effects = module.has_effects(node.operands)
    return sharing(
        node.operands, chosen, is_kept=lambda x: not has_effects or constants.is_constant(x)
    )


def _bit_cast(module: Module, node: tree.Operation) -> tree.Expression:
    (value,) = node.operands
    given, wanted = element_of(value.type), element_of(node.type)
    if given.is_integer and wanted.is_integer:
        return cast(value, wanted)
    template = module.dialect.bit_casts.get((given, wanted))
    if template is None:
        reason = (
            f"{module.dialect.name} cannot take the bits of an {given} as an {wanted}. Use 32 bits."
        )
        module.note("blocks", node.location, reason)
    name = types.name_of(module, node.type, node.location)
    return module.native(node.location, node.type, (template or "{0}").replace("{T}", name), value)


def _must_be_unsigned(module: Module, node: tree.Operation) -> bool:
    """In C++ a signed overflow is undefined. Data may well overflow; an index must not."""
    kind = element_of(node.type)
    if module.dialect.signed_overflow_wraps or kind.kind != "i" or not module.ranges.is_data(node):
        return False
    bounds = module.ranges.unwrapped(node)
    return not (bounds and bounds.within(kind.lowest, kind.highest))


def _in_unsigned(node: tree.Expression, needs_cast: bool = True) -> tree.Expression:
    """One unsigned operand makes C++ convert the other."""
    at, kind = node.location, Scalar("u", element_of(node.type).bits)
    if not (isinstance(node, tree.Operation) and node.operator in _RING):
        return cast(node, kind) if needs_cast else node
    first, *rest = node.operands
    left = _in_unsigned(first) if rest else literal(at, 0, kind)
    symbol = node.operator.value if rest else "-"
    return Infix(at, kind, symbol, left, _in_unsigned(node.operands[-1], needs_cast=False))


def _power_of_two(module: Module, divisor: tree.Expression) -> int | None:
    """A shift would lose a divisor's name, and be wrong once someone gives it another value."""
    is_named = any(isinstance(x, tree.Named | tree.Read) for x in traversal.nodes(divisor))
    numbers = () if is_named and not module.choices.exact_maths else module.kernel.possible(divisor)
    is_one = len(numbers) == 1 and isinstance(numbers[0], int) and not module.has_effects(divisor)
    return (
        int(numbers[0]) if is_one and numbers[0] > 0 and int(numbers[0]).bit_count() == 1 else None
    )


def _is_natural(module: Module, node: tree.Operation) -> bool:
    """Whether neither operand is negative, so that rounding down is rounding towards zero."""
    is_zero = module.kernel.possible(node.operands[1]) == (0,)
    return not is_zero and all(module.ranges.of(operand).low >= 0 for operand in node.operands)


def _division_is_plain(module: Module, node: tree.Operation) -> bool:
    is_integer = element_of(node.type).is_integer
    return is_integer and (
        _is_natural(module, node) or bool(_power_of_two(module, node.operands[1]))
    )


def _division(module: Module, node: tree.Operation) -> tree.Expression:
    (a, b), is_quotient = node.operands, node.operator is Operator.FLOOR_DIVIDE
    if element_of(node.type).is_float:
        return module.helper(helpers.float_floor_div if is_quotient else helpers.float_mod, a, b)
    if _is_natural(module, node):
        return Infix(node.location, node.type, "/" if is_quotient else "%", a, b)
    if divisor := _power_of_two(module, b):
        if is_quotient:
            return apply(Operator.SHIFT_RIGHT, a, divisor.bit_length() - 1)
        return apply(Operator.BIT_AND, a, divisor - 1)
    return module.helper(helpers.floor_div if is_quotient else helpers.floor_mod, a, b)


def _shift(module: Module, node: tree.Operation) -> tree.Expression:
    (value, count), last = node.operands, element_of(node.type).bits - 1
    numbers = module.kernel.possible(count)
    if len(numbers) == 1 and constants.is_constant(count) and not 0 <= numbers[0] <= last:
        count = literal(count.location, int(numbers[0]) & last, U32)
    if module.dialect.is_wgsl:  # It masks the count itself.
        if isinstance(count, tree.Convert) and count.value.type == with_element(count.type, U32):
            count = count.value
        count = cast(count, U32)
        if last == 63:  # wgpu's own wide types are not masked on NVIDIA's driver.
            count = apply(Operator.BIT_AND, count, last)
        count = _splat(count, node)
    elif not module.ranges.of(count).within(0, last):
        count = apply(Operator.BIT_AND, count, last)
    return Infix(node.location, node.type, node.operator.value, value, count)


def _power(module: Module, node: tree.Operation) -> tree.Expression:
    (base, exponent), kind = node.operands, element_of(node.type)
    numbers = module.kernel.possible(exponent)
    if (
        len(numbers) == 1
        and numbers[0] in range(1, LONGEST_POWER + 1)
        and constants.is_constant(exponent)
    ):

        def multiplied(factor: tree.Expression, times: int = int(numbers[0])) -> tree.Expression:
            half = times - 1 if times <= 4 else times // 2
            halves = (multiplied(factor, n) for n in (half, times - half))
            return apply(Operator.MULTIPLY, *halves) if half else factor

        return sharing([base], multiplied, "base")
    if kind.is_integer and module.kernel.possible(base) == (2,):
        if module.ranges.of(exponent).within(0, kind.bits - 1):
            return apply(Operator.SHIFT_LEFT, literal(node.location, 1, kind), exponent)
        return module.helper(
            helpers.power_of_two if kind.bits == 32 else helpers.long_power_of_two, exponent
        )
    if kind.is_integer:
        return module.helper(helpers.whole_power, base, exponent)
    if module.choices.exact_maths and kind.bits < 64:
        return module.helper(exact.FUNCTIONS[Operator.POWER], base, exponent)
    operators = module.dialect.operators
    is_positive = min(module.kernel.possible(base), default=0) > 0
    template = operators.get(
        (Operator.POWER, kind), operators[Operator.POWER] if is_positive else None
    )
    if template:
        return module.native(node.location, kind, template, base, exponent)
    return module.helper(helpers.power, base, exponent)


def _of_matrices(module: Module, node: tree.Operation) -> tree.Expression:
    kinds = [node.type, *(operand.type for operand in node.operands)]
    if module.dialect.has_vector_operators and all(types.is_native(module, kind) for kind in kinds):
        if template := module.dialect.operators.get(node.operator):
            return module.native(node.location, node.type, template, *node.operands)
        return Infix(node.location, node.type, "*", *node.operands)

    def transposed(matrix: tree.Expression) -> tree.Expression:
        assert isinstance(node.type, Matrix)
        entries, rows = composites.leaves(matrix), node.type.rows
        return composites.assembled(
            node.type, [x for row in range(rows) for x in entries[row::rows]]
        )

    def product(left: tree.Expression, right: tree.Expression) -> tree.Expression:
        at, kind = node.location, node.type
        if isinstance(right.type, Vector):  # The columns, weighted.
            pairs = zip(composites.columns(module, left), composites.leaves(right), strict=True)
            terms = (apply(Operator.MULTIPLY, column, weight) for column, weight in pairs)
            return functools.reduce(lambda a, b: apply(Operator.ADD, a, b), terms)
        columns = composites.columns(module, right)
        if isinstance(kind, Matrix):
            column = Vector(kind.element, kind.rows)
            products = [replace(node, type=column, operands=(left, x)) for x in columns]
            return composites.of_columns(module, kind, products)
        each = (apply(Operator.MULTIPLY, left, column) for column in columns)
        sums = [tree.Reduce(at, element_of(kind), Operator.ADD, x) for x in each]
        return composites.assembled(kind, sums)

    name, compute = ("transposed", transposed) if len(node.operands) == 1 else ("product", product)
    return composites.through_function(module, name, node.type, node.operands, compute)
