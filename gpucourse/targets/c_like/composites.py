"""Making vectors, matrices and structs, and picking their parts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from gpucourse.language import layout, tree
from gpucourse.language.operators import Operator
from gpucourse.language.parts import parts_of
from gpucourse.language.types import BOOL, I32, FixedArray, Matrix, Scalar, Struct, Type, Vector
from gpucourse.targets.c_like import types
from gpucourse.targets.c_like.module import Line, Module
from gpucourse.targets.c_like.nodes import apply, is_cheap, literal, read, sharing
from gpucourse.targets.c_like.wrapping import WIDTH


def leaves(value: tree.Expression) -> list[tree.Expression]:
    """Each scalar of a value that is cheap to repeat, in the order of `layout.leaves`."""
    if isinstance(value.type, Scalar):
        return [value]
    return [leaf for part in parts_of(value) for leaf in leaves(part)]


def assembled(kind: Type, scalars: Sequence[tree.Expression]) -> tree.Expression:
    """Undoes `leaves`."""
    if isinstance(kind, Scalar):
        return scalars[0]
    parts = tuple(scalars)
    if isinstance(kind, Struct):
        fields = ((member, layout.field_leaves(kind, name)) for name, member in kind.fields)
        parts = tuple(assembled(member, scalars[own.start : own.stop]) for member, own in fields)
    return tree.Construct(scalars[0].location, kind, parts)


def columns(module: Module, matrix: tree.Expression) -> list[tree.Expression]:
    """Of a matrix that is cheap to repeat."""
    assert isinstance(matrix.type, Matrix)
    numbers = (literal(matrix.location, k, I32) for k in range(matrix.type.columns))
    return [_column(module, matrix, number) for number in numbers]


def of_columns(module: Module, kind: Matrix, parts: Sequence[tree.Expression]) -> tree.Expression:
    node = tree.Construct(parts[0].location, kind, ())
    if module.dialect.is_wgsl:
        return _call(module, node, types.name_of(module, kind, node.location), parts)
    if not types.is_native(module, kind):
        return _call(module, node, _maker(module, kind, node), parts)
    rows = _call(module, node, f"float{kind.columns}x{kind.rows}", parts)
    return module.native(node.location, kind, "transpose({0})", rows)


def _column(module: Module, matrix: tree.Expression, index: tree.Expression) -> tree.Expression:
    assert isinstance(matrix.type, Matrix)
    vector = Vector(matrix.type.element, matrix.type.rows)
    path = "{0}.column[{1}]" + ".value" * types.is_padded(module, vector)
    if module.dialect.is_wgsl or types.is_native(module, matrix.type):
        path = "{0}[{1}]" if module.dialect.is_wgsl else "transpose({0})[{1}]"
    return module.native(matrix.location, vector, path, matrix, index)


def through_function(
    module: Module,
    name: str,
    result: Type,
    operands: Sequence[tree.Expression],
    compute: Callable[..., tree.Expression],
    key: object = None,
    names: Sequence[str] = "abc",
    documentation: str = "",
) -> tree.Call:
    """A call of a one-line function that returns `compute(*parameters)`."""
    at, kinds = operands[0].location, tuple(operand.type for operand in operands)

    def make() -> tree.Function:
        parameters = [
            tree.Variable(letter, kind, tree.Role.PARAMETER, hidden=True)
            for letter, kind in zip(names, kinds, strict=False)
        ]
        module.ranges.data.update(parameters)
        body = tree.Return(at, compute(*(read(at, parameter) for parameter in parameters)))
        return tree.Function(name, at, documentation, tuple(parameters), (), result, (body,))

    return tree.Call(at, result, module.made((name, kinds, result, key), make), tuple(operands))


def by_components(
    module: Module,
    name: str,
    node: tree.Operation | tree.Convert,
    operands: Sequence[tree.Expression],
) -> tree.Expression:
    """For an operation or a cast that the target has only on scalars."""

    def compute(*parameters: tree.Expression) -> tree.Expression:
        kind = node.type
        if isinstance(kind, Matrix):
            kinds: Sequence[Type] = [Vector(kind.element, kind.rows)] * kind.columns
        else:
            kinds = layout.scalars(kind)
        split = partial(columns, module) if isinstance(kind, Matrix) else leaves
        pieces = [[x] * len(kinds) if isinstance(x.type, Scalar) else split(x) for x in parameters]
        results = [
            replace(node, type=own, operands=row)
            if isinstance(node, tree.Operation)
            else (row[0] if row[0].type == own else replace(node, type=own, value=row[0]))
            for own, row in zip(kinds, zip(*pieces, strict=True), strict=True)
        ]
        if isinstance(kind, Matrix):
            return of_columns(module, kind, results)
        return assembled(kind, results)

    return through_function(
        module, name, node.type, operands, compute, getattr(node, "operator", None)
    )


def construct(module: Module, node: tree.Construct) -> tree.Expression:
    dialect, at, kind, parts = module.dialect, node.location, node.type, node.parts
    name = types.name_of(module, kind, at)
    if not parts and isinstance(kind, Scalar):
        return literal(at, 0, kind)
    if not parts:
        return module.native(at, kind, dialect.zero.replace("{T}", name))
    if isinstance(kind, Struct):
        return _call(module, node, name if dialect.is_wgsl else _maker(module, kind, node), parts)
    assert isinstance(kind, Vector | Matrix)
    count, is_native = len(layout.leaves(kind)), types.is_native(module, kind)
    if isinstance(kind, Vector) and is_native and dialect.has_vector_operators:
        is_splat = len(parts) == 1 and isinstance(parts[0].type, Scalar)
        if is_splat and not dialect.is_wgsl:
            return module.native(at, kind, f"({name}){{0}}", *parts)
        if all(
            isinstance(x.type, Scalar | Vector) and types.is_native(module, x.type) for x in parts
        ):
            return _call(module, node, name, parts)
    if len(parts) < count:

        def flat(*shared: tree.Expression) -> tree.Expression:
            scalars = [leaf for part in shared for leaf in leaves(part)]
            return replace(node, parts=tuple(scalars * (count // len(scalars))))

        return sharing(parts, flat)
    if any(not isinstance(part.type, Scalar) for part in parts):  # Vectors of one component.
        return replace(node, parts=tuple(leaves(part)[0] for part in parts))
    if isinstance(kind, Vector):
        maker = dialect.make_vector.replace("{T}", name) if is_native else name
        is_plain = is_native or dialect.is_wgsl
        return _call(module, node, maker if is_plain else _maker(module, kind, node), parts)
    if is_native and not dialect.is_wgsl:
        return _call(module, node, name, parts)

    def by_columns(*entries: tree.Expression) -> tree.Expression:
        column = Vector(kind.element, kind.rows)
        made = [tree.Construct(at, column, entries[c :: kind.columns]) for c in range(kind.columns)]
        return of_columns(module, kind, made)

    has_effects = module.has_effects(parts)
    return sharing(parts, by_columns, is_kept=lambda part: not has_effects or is_cheap(part))


def field(module: Module, node: tree.Field) -> tree.Expression:
    assert isinstance(node.owner.type, Struct)
    if isinstance(node.owner.type, FixedArray):
        index = literal(node.location, int(node.name.removeprefix("item")), I32)
        return tree.Component(node.location, node.type, node.owner, (index,), "")
    name = types.field_names(module, node.owner.type)[node.name]
    return module.native(node.location, node.type, f"{{0}}.{name}", node.owner)


def swizzle(module: Module, node: tree.Swizzle) -> tree.Expression:
    at, owner, positions = node.location, node.owner, node.positions
    if isinstance(owner, tree.Swizzle) and not isinstance(owner.owner, tree.ThreadId):
        inner = tuple(owner.positions[k] for k in positions)
        return replace(node, owner=owner.owner, positions=inner)
    is_native = types.is_native(module, owner.type)
    if is_native and (len(positions) == 1 or module.dialect.has_vector_operators):
        letters = "".join("xyzw"[position] for position in positions)
        return module.native(at, node.type, f"{{0}}.{letters}", owner)
    if len(positions) == 1:
        return _item(module, owner, literal(at, positions[0], I32))
    return sharing(
        [owner], lambda whole: assembled(node.type, [leaves(whole)[k] for k in positions])
    )


def component(module: Module, node: tree.Component) -> tree.Expression:
    at, owner, kind = node.location, node.owner, node.owner.type
    if isinstance(kind, Vector):
        return _item(module, owner, node.indices[0])
    if isinstance(kind, FixedArray):
        path = "{0}[{1}]" if module.dialect.is_wgsl else "{0}.item[{1}]"
        path += ".value" * types.is_padded(module, node.type)
        return module.native(at, node.type, path, owner, *node.indices)
    assert isinstance(kind, Matrix)
    row, column = node.indices
    if module.has_effects(node.indices):
        return sharing(
            [owner, row, column], lambda whole, *two: replace(node, owner=whole, indices=two)
        )
    if types.is_native(module, kind) and not module.dialect.is_wgsl:
        return module.native(at, node.type, "{0}[{1}][{2}]", owner, row, column)
    return _item(module, _column(module, owner, column), row)


def choose(module: Module, node: tree.Choose, first: int = 0) -> tree.Expression:
    """Among values that are not constants, by a binary search on the index."""
    if len(node.options) == 1:
        return node.options[0]
    half = len(node.options) // 2
    lower = choose(module, replace(node, options=node.options[:half]), first)
    upper = choose(module, replace(node, options=node.options[half:]), first + half)
    is_lower = apply(Operator.LESS, node.index, first + half)
    return tree.Conditional(node.location, node.type, is_lower, lower, upper)


def reduce(module: Module, node: tree.Reduce) -> tree.Expression:
    value, operator = node.value, node.operator
    is_whole = isinstance(value.type, Vector) and types.is_native(module, value.type)
    if node.type == BOOL and is_whole and module.dialect.has_vector_operators:
        name = "all" if operator is Operator.AND else "any"
        return module.native(node.location, BOOL, f"{name}({{0}})", value)

    def joined(parts: Sequence[tree.Expression]) -> tree.Expression:
        """In the same order as the simulator, which matters to floats."""
        half = len(parts) - 1 if len(parts) <= 4 else len(parts) // 2
        return apply(operator, joined(parts[:half]), joined(parts[half:])) if half else parts[0]

    if is_cheap(value) and len(layout.leaves(value.type)) <= 4:
        return joined(leaves(value))
    name = "sum" if operator is Operator.ADD else f"{operator.value}_component"
    return through_function(module, name, node.type, [value], lambda whole: joined(leaves(whole)))


def _item(module: Module, vector: tree.Expression, index: tree.Expression) -> tree.Expression:
    at, kind = vector.location, vector.type
    assert isinstance(kind, Vector)
    if not types.is_native(module, kind):
        template = "{0}[{1}]" if module.dialect.is_wgsl else "{0}.item[{1}]"
    elif isinstance(index, tree.Literal):
        return tree.Swizzle(at, kind.element, vector, (int(index.value),))
    elif module.dialect.has_vector_operators:
        template = "{0}[{1}]"
    else:

        def addressed(whole: tree.Expression) -> tree.Expression:
            return module.native(at, kind.element, "(&{0}.x)[{1}]", whole, index)

        return sharing([vector], addressed, is_kept=_has_address)
    return module.native(at, kind.element, template, vector, index)


def _has_address(value: tree.Expression) -> bool:
    """What has none is copied first, so a store into it would be lost."""
    if getattr(value, "template", "").startswith("{0}["):
        return True  # An element of an array.
    owner = getattr(value, "owner", None) or next(iter(getattr(value, "operands", ())), None)
    is_part = isinstance(value, tree.Field | tree.Component) or getattr(
        value, "template", ""
    ).startswith("{0}")
    return _has_address(owner) if is_part and owner else isinstance(value, tree.Read | tree.Element)


def _call(
    module: Module, node: tree.Construct, name: str, parts: Sequence[tree.Expression]
) -> tree.Expression:
    arguments = ", ".join(f"{{{k}}}" for k in range(len(parts)))
    return replace(
        module.native(node.location, node.type, "", *parts), template=f"{name}({arguments})"
    )


def _maker(module: Module, kind: Struct | Vector | Matrix, node: tree.Construct) -> str:
    """HLSL has no constructors, and CUDA's would have to name the padding."""
    at, result = node.location, types.name_of(module, kind, node.location)
    name = module.name(("make", kind), f"make_{result}")
    if isinstance(kind, Struct) and not isinstance(kind, FixedArray):
        found = types.members(module, kind, at)
        parameters = [f"{member} {field}" for member, field, is_field in found if is_field]
        items = [field if is_field else _zero(member) for member, field, is_field in found]
    else:
        part = types.part_of(kind)
        count = len(layout.leaves(kind)) // len(layout.leaves(part))
        parameters = [f"{types.name_of(module, part, at)} v{k}" for k in range(count)]
        zero = _zero(types.name_of(module, layout.scalars(part)[0], at))
        items = [
            f"{{v{k}, {zero}}}" if types.is_padded(module, part) else f"v{k}" for k in range(count)
        ]
        items = [f"{{{', '.join(items)}}}"]
    head = module.dialect.function(name, ", ".join(parameters), result)
    own = "made" + "_" * ("made" in items)
    body = [f"{result} {own} = {{{', '.join(items)}}};", f"return {own};"]
    if not module.dialect.has_vector_operators:
        body = [f"return {{{', '.join(items)}}};"]
    texts = [" ".join([head, "{", *body, "}"])]
    if len(texts[0]) > WIDTH:
        texts = [f"{head} {{", *(f"    {text}" for text in body), "}"]
    module.functions.setdefault(name, [*map(Line, texts)])
    module.support[name] = 0, name
    return name


def _zero(type_name: str) -> str:
    """Of padding. A compiler may not make a 16-bit float from a plain 0."""
    return f"{type_name}(0.0)" if "16" in type_name or "half" in type_name else "0"
