"""WGSL, as the W3C specifies it, with no optional language extension."""

from __future__ import annotations

import re
from collections.abc import Callable

from gpucourse.language import layout, tree
from gpucourse.language.axes import leading_axes
from gpucourse.language.operators import (
    AtomicOperator,
    BarrierScope,
    Id,
    Operator,
    SubgroupOperator,
)
from gpucourse.language.types import BOOL, F16, F32, I32, U32, U64, Matrix, Struct, Type, Vector
from gpucourse.language.wgsl_words import KEYWORDS, RESERVED
from gpucourse.targets.c_like import memory, types
from gpucourse.targets.c_like.dialect import Dialect
from gpucourse.targets.c_like.module import Line, Module
from gpucourse.targets.c_like.precedence import Code
from gpucourse.targets.c_like.printer import Interface
from gpucourse.targets.c_like.statements import StatementWriter
from gpucourse.targets.c_like.uniforms import uniform_block
from gpucourse.targets.c_like.wrapping import signature

_LETTERS = {F32: "f", F16: "h", I32: "i", U32: "u"}
# A shader may hide these, but then an export could not use them.
_PREDECLARED = """
array atomic binding_array bool f16 f32 i32 u32 ptr function private workgroup storage uniform read
read_write
"""
_SAME_NAMES = "abs floor ceil sqrt exp exp2 log log2 sin cos tan asin acos tanh transpose".split()
_FLOAT_ADD = """fn {name}({indices}value: f32) -> f32 {{
    var old = atomicLoad(&{place});
    loop {{
        let sum = bitcast<{T}>(bitcast<f32>(old) + value);
        let attempt = atomicCompareExchangeWeak(&{place}, old, sum);
        if attempt.exchanged {{ break; }}
        old = attempt.old_value;
    }}
    return bitcast<f32>(old);
}}"""
_COMPARE_EXCHANGE = """fn {name}({indices}expected: {T}, value: {T}) -> {T} {{
    var attempt = atomicCompareExchangeWeak(&{place}, expected, value);
    while !attempt.exchanged && attempt.old_value == expected {{  // It may fail for no reason.
        attempt = atomicCompareExchangeWeak(&{place}, expected, value);
    }}
    return attempt.old_value;
}}"""


def _vector(kind: Vector) -> str | None:
    if not 2 <= kind.length <= 4 or kind.element not in (*_LETTERS, BOOL):
        return None
    return f"vec{kind.length}{_LETTERS.get(kind.element, '<bool>')}"


def _matrix(kind: Matrix) -> str | None:
    is_native = kind.element in (F32, F16) and {kind.rows, kind.columns} <= {2, 3, 4}
    return f"mat{kind.columns}x{kind.rows}{_LETTERS[kind.element]}" if is_native else None


def _built_in(name: str, wish: str, kind: str) -> tuple[str, str, str]:
    return wish, f"{{name}}: {kind}", f"@builtin({name}) {{name}}: {kind}"


DIALECT = Dialect(
    name="WGSL",
    reserved=KEYWORDS | RESERVED | frozenset(_PREDECLARED.split()),
    reserved_outside_functions=frozenset(),
    type_names=re.compile(r"(vec|mat)[1-4](x[1-4])?[fhiu]?"),
    scalars={BOOL: "bool", I32: "i32", U32: "u32", F32: "f32", F16: "f16", U64: "vec2u"},
    suffixes={I32: "", U32: "u", F32: "", F16: "h"},
    vector=_vector,
    matrix=_matrix,
    needs={F16: 'the feature "shader-f16"'},
    make_vector="{T}",
    zero="{T}()",
    has_vector_operators=True,
    has_own_layout=True,
    signed_overflow_wraps=True,
    operators={
        **{Operator(name): f"{name}({{0}})" for name in _SAME_NAMES},
        **{Operator(name): f"{name}({{0}}, {{1}})" for name in ("min", "max", "atan2")},
        Operator.POWER: "pow({0}, {1})",
        Operator.SELECT: "select({2}, {1}, {0})",
        Operator.COUNT_ONES: "countOneBits({0})",
        Operator.LEADING_ZEROS: "countLeadingZeros({0})",
        Operator.TRAILING_ZEROS: "countTrailingZeros({0})",
        Operator.REVERSE_BITS: "reverseBits({0})",
    },
    bit_casts=dict.fromkeys([(F32, I32), (F32, U32), (I32, F32), (U32, F32)], "bitcast<{T}>({0})"),
    saturating_casts={},
    built_ins={
        **{
            x: f"{x}({{0}})"
            for x in "fract sign radians degrees length normalize determinant".split()
        },
        **{x: f"{x}({{0}}, {{1}})" for x in "step dot cross distance reflect".split()},
        **{x: f"{x}({{0}}, {{1}}, {{2}})" for x in "clamp mix smoothstep".split()},
        **{x: f"{x}({{0}})" for x in "atan sinh cosh asinh acosh atanh trunc saturate".split()},
        "nearest_even": "round({0})",
        "fma": "fma({0}, {1}, {2})",
        "rsqrt": "inverseSqrt({0})",
        "norm_sqr": "dot({0}, {0})",
    },
    exact_built_ins={
        **{
            f"{verb}_{count}_{kind}": f"{verb}{shape}{kind}({{0}})"
            for verb in ("pack", "unpack")
            for count, shape in (("four", "4x8"), ("two", "2x16"))
            for kind in ("unorm", "snorm")
        },
        "pack_two_halves": "pack2x16float({0})",
        "unpack_two_halves": "unpack2x16float({0})",
        "first_leading_bit": "firstLeadingBit({0})",
        "first_trailing_bit": "firstTrailingBit({0})",
    },
    atomics={
        **{
            AtomicOperator(name.lower()): f"atomic{name}(&{{0}}, {{1}})"
            for name in "Add Sub Min Max And Or Xor Store Exchange".split()
        },
        AtomicOperator.LOAD: "atomicLoad(&{0})",
    },
    subgroups={
        SubgroupOperator.SUM: "subgroupAdd({0})",
        SubgroupOperator.INCLUSIVE_SUM: "subgroupInclusiveAdd({0})",
        SubgroupOperator.EXCLUSIVE_SUM: "subgroupExclusiveAdd({0})",
        SubgroupOperator.MIN: "subgroupMin({0})",
        SubgroupOperator.MAX: "subgroupMax({0})",
        SubgroupOperator.ANY: "subgroupAny({0})",
        SubgroupOperator.ALL: "subgroupAll({0})",
        SubgroupOperator.BALLOT: "subgroupBallot({0}).xy",
        SubgroupOperator.SHUFFLE: "subgroupShuffle({0}, u32({1}))",
    },
    barriers={
        BarrierScope.WORKGROUP: "workgroupBarrier()",
        BarrierScope.STORAGE: "storageBarrier()",
        BarrierScope.SUBGROUP: "workgroupBarrier()",  # WGSL has none, and this one does as much.
    },
    fence="",
    widest_subgroup=128,
    subgroups_need='the feature "subgroups"',
    ids={
        Id.LOCAL_INVOCATION_ID: _built_in("local_invocation_id", "local_id", "vec3u"),
        Id.WORKGROUP_ID: _built_in("workgroup_id", "workgroup_id", "vec3u"),
        Id.GLOBAL_INVOCATION_ID: _built_in("global_invocation_id", "global_id", "vec3u"),
        Id.NUM_WORKGROUPS: _built_in("num_workgroups", "num_workgroups", "vec3u"),
        Id.LOCAL_INVOCATION_INDEX: _built_in("local_invocation_index", "local_index", "u32"),
        Id.SUBGROUP_SIZE: _built_in("subgroup_size", "subgroup_size", "u32"),
        Id.SUBGROUP_INVOCATION_ID: _built_in("subgroup_invocation_id", "subgroup_lane", "u32"),
    },
    constant="const {name}",
    table="const {name} = array<{T}, {count}>({items});",
    immutable="let {name}",
    mutable="var {name}",
    blank="var {name}: {T}",
    parameter="{name}: {T}",
    reference="{name}: ptr<function, {T}>",
    function=lambda name, given, result: f"fn {name}({given})" + f" -> {result}" * bool(result),
    forever="loop {",
    unroll="",
    local_array="var {declarator};",
    retries={AtomicOperator.ADD: _FLOAT_ADD, AtomicOperator.COMPARE_EXCHANGE: _COMPARE_EXCHANGE},
)

DIALECTS = (DIALECT,)


def write_interface(
    module: Module, writer: StatementWriter, write_body: Callable[[], None]
) -> Interface:
    kernel, out = module.kernel, writer.out
    buffers = [x.memory for x in kernel.parameters if isinstance(x, tree.BufferParameter)]
    extents = [x for x in buffers if x.rank > 1 or module.choices.is_for_wgpu]
    uniforms, size = uniform_block(module, extents)
    block = module.name("uniforms", "uniforms") if uniforms else ""
    members = []
    for uniform in uniforms:
        variable, at = kernel.parameters[uniform.parameter], kernel.location
        kind: Type = I32
        if isinstance(variable, tree.Variable):
            kind = variable.type
            _require_plain_uniform(module, variable)
            module.uniforms[variable] = Code(f"{block}.{uniform.name}")
            if module.choices.is_for_wgpu and isinstance(kind, Struct) and _has_two_rows(kind):
                module.uniforms[variable] = _read_whole(module, variable, f"{block}.{uniform.name}")
            if writer.assignments[variable]:
                out.write(f"var {out.variable(variable)} = {block}.{uniform.name};")
                out.stands_for[variable] = Code(out.variable(variable))
        is_apart = isinstance(kind, Struct) and layout.alignment(kind) < 16
        attribute = f"@align(16) @size({layout.round_up(layout.size(kind), 16)}) " * is_apart
        members.append(Line(f"    {attribute}{uniform.name}: {types.name_of(module, kind, at)},"))
    write_body()

    bindings = []
    if uniforms:
        struct = module.name("Uniforms", "Uniforms")
        bindings += [Line(f"struct {struct} {{"), *members, Line("}")]
    used = {node.memory for node in module.nodes if isinstance(node, tree.Element)}
    unused = [memory.array_name(module, x) for x in buffers if x not in used]
    for number, buffer in enumerate(buffers):
        _require_no_u64(module, buffer.element, buffer)
        access = "read" if memory.is_read_only(module, buffer) else "read_write"
        declarator = (
            f"{memory.array_name(module, buffer)}: array<{memory.element_type(module, buffer)}>"
        )
        bindings.append(
            Line(
                f"@group(0) @binding({number}) var<storage, {access}> {declarator};"
                + memory.remark(module, buffer),
                buffer.location,
            )
        )
    if uniforms:
        bindings.append(Line(f"@group(0) @binding({len(buffers)}) var<uniform> {block}: {struct};"))
        texts = (x.text for lines in (out.lines, *module.functions.values()) for x in lines)
        unused += [block] * (not any(f"{block}." in text.partition("//")[0] for text in texts))
    for array in kernel.arrays:
        if array.space == "shared" or array in module.lent:
            space = "workgroup" if array.space == "shared" else "private"
            declarator = memory.declarator(module, array, memory.array_name(module, array))
            bindings.append(
                Line(f"var<{space}> {declarator};{memory.remark(module, array)}", array.location)
            )
    out.prologue += (
        Line(f"_ = &{name};  // Keeps its binding in an automatic layout.") for name in unused
    )

    directives = [f"enable {name};" for name in ("f16", "subgroups") if name in module.features]
    if (
        any(isinstance(node, tree.Subgroup) for node in module.nodes)
        and module.choices.trusts_subgroups
    ):
        directives.append("diagnostic(off, subgroup_uniformity);  // Each subgroup takes one path.")
    shape = ", ".join(module.workgroup_size[: len(leading_axes(kernel.workgroup_size))])
    head = signature(f"fn {module.entry_point}", sorted(module.ids.values()))
    return Interface(
        directives, bindings, [f"@compute @workgroup_size({shape})", *head], uniforms, size
    )


def _has_two_rows(kind: Type) -> bool:
    if isinstance(kind, Struct):
        return any(_has_two_rows(member) for _, member in kind.fields)
    return isinstance(kind, Matrix) and kind.rows == 2


def _read_whole(module: Module, variable: tree.Variable, place: str) -> Code:
    """wgpu ends the process if a matrix of two rows is picked from a struct inside the block."""
    name = module.name((variable, "whole"), f"whole_{variable.name}")
    kind = types.name_of(module, variable.type, module.kernel.location)
    module.functions[name] = [Line(f"fn {name}() -> {kind} {{ return {place}; }}")]
    return Code(f"{name}()")


def _require_no_u64(module: Module, kind: Type, owner: tree.Memory) -> None:
    if isinstance(kind, Vector) and kind.element == U64 and module.dialect.pairs_u64:
        module.note(
            "blocks",
            owner.location,
            f"WGSL has no vector of u64, as `{owner.name}` holds. Use u32.",
        )
    for _, member in kind.fields if isinstance(kind, Struct) else ():
        _require_no_u64(module, member, owner)


def _require_plain_uniform(module: Module, variable: tree.Variable) -> None:
    """In a uniform buffer, an array's elements and a struct inside another start on 16 bytes."""

    def is_plain(kind: Type) -> bool:
        if not isinstance(kind, Struct):
            return types.is_native(module, kind)
        return all(
            is_plain(member) and not (isinstance(member, Struct) and layout.alignment(member) < 16)
            for _, member in kind.fields
        )

    if not module.kernel.browser and not is_plain(variable.type):
        module.note(
            "blocks",
            module.kernel.location,
            f"WGSL lays a uniform out by other rules than a buffer, which `{variable.name}` does "
            "not meet. Pass it in a gpu.ReadOnly buffer of one element.",
        )
