"""HLSL for Direct3D and Unity, in the part that FXC, DXC and HLSL 2021 share where it can be."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from gpucourse.language import layout, tree
from gpucourse.language.operators import (
    AtomicOperator,
    BarrierScope,
    Id,
    Operator,
    SubgroupOperator,
)
from gpucourse.language.types import (
    BOOL,
    F16,
    F32,
    F64,
    I32,
    I64,
    U32,
    U64,
    Matrix,
    Scalar,
    Struct,
    Type,
    Vector,
)
from gpucourse.targets.c_like import composites, memory, types
from gpucourse.targets.c_like.dialect import Dialect
from gpucourse.targets.c_like.module import Line, Module
from gpucourse.targets.c_like.nodes import Native
from gpucourse.targets.c_like.precedence import Code
from gpucourse.targets.c_like.printer import Declared, Interface, Uniform
from gpucourse.targets.c_like.statements import StatementWriter
from gpucourse.targets.c_like.uniforms import uniform_block
from gpucourse.targets.c_like.wrapping import signature

_SCALARS = {BOOL: "bool", I32: "int", U32: "uint", F32: "float", F64: "double", F16: "float16_t"}
_SCALARS |= {I64: "int64_t", U64: "uint64_t"}
_SAME_NAMES = "abs floor ceil sqrt exp exp2 log log2 sin cos tan asin acos tanh transpose".split()
_RESERVED = """
AppendStructuredBuffer asm asm_fragment BlendState bool break Buffer ByteAddressBuffer case cbuffer
centroid class column_major compile compile_fragment CompileShader const continue ComputeShader
ConsumeStructuredBuffer default DepthStencilState DepthStencilView discard do double DomainShader
dword else export extern false float for fxgroup GeometryShader globallycoherent groupshared half
Hullshader if in inline inout InputPatch int interface line lineadj linear LineStream matrix
min16float min10float min16int min12int min16uint namespace nointerpolation noperspective NULL out
OutputPatch packoffset pass pixelfragment PixelShader point PointStream precise RasterizerState
RenderTargetView return register row_major RWBuffer RWByteAddressBuffer RWStructuredBuffer sample
sampler SamplerState SamplerComparisonState shared snorm stateblock stateblock_state static string
struct switch StructuredBuffer tbuffer technique technique10 technique11 texture Texture1D Texture2D
Texture3D TextureCube true typedef triangle triangleadj TriangleStream uint uniform unorm unsigned
vector vertexfragment VertexShader void volatile while indices vertices primitives payload center
auto catch char const_cast delete dynamic_cast enum explicit friend goto long mutable new operator
private protected public reinterpret_cast short signed sizeof static_cast template this throw try
typename union using virtual layout float16_t int64_t uint64_t
"""
# Its functions can be hidden by a variable, but overloaded by a helper.
_FUNCTIONS = """
abs acos all any asin atan atan2 ceil clamp clip cos cosh cross degrees determinant distance dot dst
exp exp2 floor fma fmod frac frexp isfinite isinf isnan ldexp length lerp lit log log10 log2 mad max
min modf mul noise normalize pow radians rcp reflect refract round rsqrt saturate select sign sin
sincos sinh smoothstep sqrt step tan tanh transpose trunc and or
"""
_FLOAT_ADD = """float {name}({indices}float value) {{
    {T} expected = {place};
    while (true) {{
        {T} old;
        InterlockedCompareExchange({place}, expected, as{T}(asfloat(expected) + value), old);
        if (old == expected) break;
        expected = old;
    }}
    return asfloat(expected);
}}"""


def _vector(kind: Vector) -> str | None:
    return f"{_SCALARS[kind.element]}{kind.length}" if 2 <= kind.length <= 4 else None


def _matrix(kind: Matrix) -> str | None:
    is_native = kind.element == F32 and {kind.rows, kind.columns} <= {2, 3, 4}
    return f"float{kind.rows}x{kind.columns}" if is_native else None


def _system_value(name: str, wish: str, kind: str) -> tuple[str, str, str]:
    return wish, f"{kind} {{name}}", f"{kind} {{name}} : {name}"


_WITH_64_BITS = Dialect(
    name="HLSL",
    reserved=frozenset(_RESERVED.split()),
    reserved_outside_functions=frozenset(_FUNCTIONS.split()),
    type_names=re.compile(
        r"(min1[026])?(u?int|float|double|half|bool|dword)(\d\d_t)?([1-4](x[1-4])?)?"
        r"|(RW|RasterizerOrdered)?Texture([123]D|Cube|Buffer)(MS)?(Array)?|ConstantBuffer"
    ),
    scalars=_SCALARS,
    suffixes={I32: "", U32: "u", F32: "", F64: "L", I64: "l", U64: "ul"},
    vector=_vector,
    matrix=_matrix,
    needs={
        F16: "shader model 6.2 and -enable-16bit-types",
        F64: "a GPU with doubles, on which only arithmetic keeps their precision",
        I64: "shader model 6.0",
        U64: "shader model 6.0",
    },
    make_vector="{T}",
    zero="({T})0",
    has_vector_operators=True,
    has_own_layout=False,
    signed_overflow_wraps=True,
    operators={
        **{Operator(name): f"{name}({{0}})" for name in _SAME_NAMES},
        **{Operator(name): f"{name}({{0}}, {{1}})" for name in ("min", "max", "atan2")},
        Operator.POWER: "pow({0}, {1})",
        Operator.MATRIX_PRODUCT: "mul({0}, {1})",
        Operator.SELECT: "{0} ? {1} : {2}",
        Operator.COUNT_ONES: "{T}(countbits({U}({0})))",
        Operator.LEADING_ZEROS: "{T}(31u - firstbithigh({U}({0})))",  # It gives ~0 for 0.
        Operator.TRAILING_ZEROS: "{T}(min({U}(firstbitlow({U}({0}))), 32u))",
        Operator.REVERSE_BITS: "{T}(reversebits({U}({0})))",
        (Operator.COUNT_ONES, U32): "countbits({0})",
        (Operator.LEADING_ZEROS, U32): "31u - firstbithigh({0})",
        (Operator.TRAILING_ZEROS, U32): "min(uint(firstbitlow({0})), 32u)",
        (Operator.REVERSE_BITS, U32): "reversebits({0})",
    },
    bit_casts={
        (F32, I32): "asint({0})",
        (F32, U32): "asuint({0})",
        (I32, F32): "asfloat({0})",
        (U32, F32): "asfloat({0})",
    },
    saturating_casts={},
    built_ins={
        **{x: f"{x}({{0}})" for x in "radians degrees rsqrt length normalize determinant".split()},
        **{x: f"{x}({{0}}, {{1}})" for x in "step dot cross distance reflect".split()},
        **{x: f"{x}({{0}}, {{1}}, {{2}})" for x in "clamp smoothstep".split()},
        **{x: f"{x}({{0}})" for x in "atan trunc saturate".split()},
        "nearest_even": "round({0})",
        "fma": "mad({0}, {1}, {2})",
        "fract": "frac({0})",
        "mix": "lerp({0}, {1}, {2})",
        "norm_sqr": "dot({0}, {0})",
    },
    atomics={
        **{
            AtomicOperator(name.lower()): f"Interlocked{name}({{0}}, {{1}}, {{old}})"
            for name in "Add Min Max And Or Xor Exchange".split()
        },
        AtomicOperator.SUB: "InterlockedAdd({0}, {T}(0) - {1}, {old})",
        AtomicOperator.LOAD: "InterlockedOr({0}, {T}(0), {old})",
        AtomicOperator.STORE: "InterlockedExchange({0}, {1}, {old})",
        AtomicOperator.COMPARE_EXCHANGE: "InterlockedCompareExchange({0}, {1}, {2}, {old})",
    },
    subgroups={
        SubgroupOperator.SUM: "WaveActiveSum({0})",
        SubgroupOperator.INCLUSIVE_SUM: "WavePrefixSum({0}) + {0}",
        SubgroupOperator.EXCLUSIVE_SUM: "WavePrefixSum({0})",
        SubgroupOperator.MIN: "WaveActiveMin({0})",
        SubgroupOperator.MAX: "WaveActiveMax({0})",
        SubgroupOperator.ANY: "WaveActiveAnyTrue({0})",
        SubgroupOperator.ALL: "WaveActiveAllTrue({0})",
        SubgroupOperator.BALLOT: "wave_ballot({0})",
        SubgroupOperator.SHUFFLE: "WaveReadLaneAt({0}, uint({1}))",
    },
    barriers={
        BarrierScope.WORKGROUP: "GroupMemoryBarrierWithGroupSync()",
        BarrierScope.STORAGE: "DeviceMemoryBarrierWithGroupSync()",
        BarrierScope.SUBGROUP: "GroupMemoryBarrier()",  # A wave's lanes run in step.
    },
    fence="AllMemoryBarrier()",
    widest_subgroup=128,
    subgroups_need="shader model 6.0, and so DXC",
    ids={
        Id.LOCAL_INVOCATION_ID: _system_value("SV_GroupThreadID", "local_id", "uint3"),
        Id.WORKGROUP_ID: _system_value("SV_GroupID", "workgroup_id", "uint3"),
        Id.GLOBAL_INVOCATION_ID: _system_value("SV_DispatchThreadID", "global_id", "uint3"),
        Id.LOCAL_INVOCATION_INDEX: _system_value("SV_GroupIndex", "local_index", "uint"),
        Id.NUM_WORKGROUPS: "dispatch_workgroups",  # HLSL has none, so it ends the cbuffer.
        Id.SUBGROUP_SIZE: "WaveGetLaneCount()",
        Id.SUBGROUP_INVOCATION_ID: "WaveGetLaneIndex()",
    },
    constant="static const {T} {name}",
    table="static const {T} {name}[{count}] = {{items}};",
    immutable="{T} {name}",
    mutable="{T} {name}",
    blank="{T} {name} = {zero}",
    parameter="{T} {name}",
    reference="inout {T} {name}",
    function=lambda name, given, result: f"{result or 'void'} {name}({given})",
    forever="while (true) {",
    unroll="[unroll]",
    local_array="{declarator};",
    retries={AtomicOperator.ADD: _FLOAT_ADD},
    library={
        "wave_ballot": """
uint64_t wave_ballot(bool vote) {
    uint4 words = WaveActiveBallot(vote);
    return uint64_t(words.y) << 32 | words.x;
}""",
        "dispatch_workgroups": "",
    },
)

# Most kernels have a u64 only as a ballot, and two words need no more of the compiler or the GPU.
_WITH_WORD_PAIRS = replace(
    _WITH_64_BITS,
    scalars={**_SCALARS, U64: "uint2"},
    needs={kind: text for kind, text in _WITH_64_BITS.needs.items() if kind != U64},
    vector=lambda kind: None if kind.element == U64 else _vector(kind),
    subgroups={**_WITH_64_BITS.subgroups, SubgroupOperator.BALLOT: "WaveActiveBallot({0}).xy"},
)
DIALECTS = (_WITH_WORD_PAIRS, _WITH_64_BITS)


def write_interface(
    module: Module, writer: StatementWriter, write_body: Callable[[], None]
) -> Interface:
    kernel, out, at = module.kernel, writer.out, module.kernel.location
    buffers = [x.memory for x in kernel.parameters if isinstance(x, tree.BufferParameter)]
    uniforms, size = uniform_block(module, buffers)
    members: list[tuple[Type, str, int]] = []
    statics = []
    for uniform in uniforms:
        variable = kernel.parameters[uniform.parameter]
        if not isinstance(variable, tree.Variable):
            members.append((I32, uniform.name, uniform.offset))
            continue
        value = _from_members(module, variable.type, uniform.name, uniform.offset, members)
        if isinstance(value, Native) and not value.operands and not writer.assignments[variable]:
            out.names.of(variable, uniform.name)
            module.uniforms[variable] = Code(uniform.name)
            continue
        if variable in module.global_uniforms:
            statics.append(Line(out.declaration("static {T} {name};", variable.type, uniform.name)))
            out.write(f"{uniform.name} = {out.code(value).text};")
            continue
        name = out.names.of(variable, variable.name, frozenset(x for _, x, _ in members))
        out.declare(module.dialect.mutable, variable.type, name, out.code(value).text)
    write_body()
    if Id.NUM_WORKGROUPS.value in module.features:
        members.append((Vector(U32, 3), "dispatch_workgroups", size))
        uniforms, size = [*uniforms, Uniform("dispatch_workgroups", size, -1)], size + 16

    block = module.name("Uniforms", "Uniforms")
    bindings = [Line(f"cbuffer {block} : register(b0) {{")]
    for kind, name, offset in members:
        if offset % 4:
            module.note(
                "blocks",
                at,
                f"A cbuffer cannot place the f16 `{name}` as WGSL does. Pass it as an f32.",
            )
        register = f"c{offset // 16}.{'xyzw'[offset % 16 // 4]}"
        note = "  // The three numbers given to Dispatch." * (name == "dispatch_workgroups")
        bindings.append(
            Line(f"    {types.name_of(module, kind, at)} {name} : packoffset({register});{note}")
        )
    bindings = [*bindings, Line("};"), *statics] if members else []
    has_fence = any(isinstance(node, tree.Fence) for node in module.nodes)
    counts, declared = {"t": 0, "u": 0}, []
    for buffer in buffers:
        space = "t" if memory.is_read_only(module, buffer) else "u"
        prefix = "" if space == "t" else "globallycoherent " * has_fence + "RW"
        element, name = memory.element_type(module, buffer), memory.array_name(module, buffer)
        declarator = f"{prefix}StructuredBuffer<{element}> {name}"
        text = f"{declarator} : register({space}{counts[space]});{memory.remark(module, buffer)}"
        bindings.append(Line(text, buffer.location))
        counts[space] += 1
        declared.append(Declared(name, element, bool(memory.atomic_word(module, buffer))))
    for array in kernel.arrays:
        if array.space == "shared" or array in module.lent:
            declarator = memory.declarator(module, array, memory.array_name(module, array))
            bindings.append(
                Line(
                    f"{'groupshared' if array.space == 'shared' else 'static'} {declarator};"
                    + memory.remark(module, array),
                    array.location,
                )
            )
    head = [
        f"[numthreads({', '.join(module.workgroup_size)})]",
        *signature(f"void {module.entry_point}", sorted(module.ids.values())),
    ]
    return Interface((), bindings, head, uniforms, size, block, declared)


def _from_members(
    module: Module, kind: Type, name: str, offset: int, members: list[tuple[Type, str, int]]
) -> tree.Expression:
    """A cbuffer starts every struct and column on 16 bytes, so those are passed in their pieces."""
    at = module.kernel.location
    if isinstance(kind, Scalar) or (isinstance(kind, Vector) and types.is_native(module, kind)):
        members.append((kind, name, offset))
        return Native(at, kind, name)
    pieces = [
        _from_members(
            module, part, module.name((name, suffix), f"{name}_{suffix}"), offset + own, members
        )
        for part, suffix, own in _pieces(kind)
    ]
    if isinstance(kind, Matrix):
        return composites.of_columns(module, kind, pieces)
    return tree.Construct(at, kind, tuple(pieces))


def _pieces(kind: Struct | Vector | Matrix) -> Iterator[tuple[Type, str, int]]:
    if isinstance(kind, Struct):
        for (name, member), offset in zip(kind.fields, layout.field_offsets(kind), strict=True):
            yield member, name, offset
        return
    part = types.part_of(kind)
    for k in range(kind.length if isinstance(kind, Vector) else kind.columns):
        yield part, str(k) if isinstance(kind, Vector) else f"column{k}", k * layout.stride(part)
