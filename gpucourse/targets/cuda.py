"""CUDA C++, for nvcc and NVRTC."""

from __future__ import annotations

import re
from collections.abc import Callable

from gpucourse.language import tree
from gpucourse.language.operators import (
    AtomicOperator,
    BarrierScope,
    Id,
    Operator,
    SubgroupOperator,
)
from gpucourse.language.types import BOOL, F16, F32, F64, I32, I64, U32, U64, Vector
from gpucourse.targets.c_like import memory
from gpucourse.targets.c_like.dialect import Dialect
from gpucourse.targets.c_like.module import Line, Module
from gpucourse.targets.c_like.printer import Declared, Interface
from gpucourse.targets.c_like.statements import StatementWriter
from gpucourse.targets.c_like.wrapping import signature

_RESERVED = """
alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept
const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype default
delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline
int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected
public register reinterpret_cast requires return short signed sizeof static static_assert
static_cast struct switch template this thread_local throw true try typedef typeid typename typeof
union unsigned using virtual void volatile wchar_t while xor xor_eq threadIdx blockIdx blockDim
gridDim warpSize dim3 size_t linux unix errno stdin stdout stderr assert NULL EOF NAN INFINITY
HUGE_VAL BUFSIZ RAND_MAX CHAR_BIT INT_MAX INT_MIN UINT_MAX FLT_MAX FLT_MIN M_PI M_E PATH_MAX
NAME_MAX LINE_MAX
"""
# What the C library and CUDA's headers declare, so that a kernel or a constant cannot be called so.
_DECLARED = """
main abort abs all any atof atoi ballot bsearch calloc clock clock64 close cudaError div exit fflush
fopen fprintf free getc getenv getline half index labs llabs llmax llmin malloc max memcmp memcpy
memmove memset min mmap open poll printf ptrdiff_t putc puts qsort rand random read realloc remove
rename rewind rindex saturate scanf select signal sleep srand std strcpy strlen system time timezone
uint ulong umax umin ushort write isfinite isinf isnan signbit atomicAdd atomicAnd atomicCAS
atomicDec atomicExch atomicInc atomicMax atomicMin atomicOr atomicSub atomicXor
"""
# Each of these also with an f after it.
_MATHS = """
acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi drem erf erfc erfinv exp
exp10 exp2 expm1 fabs fdim finite floor fma fmax fmin fmod frexp gamma hypot ilogb j0 j1 jn ldexp
lgamma llround log log10 log1p log2 logb lrint lround modf nan nearbyint nextafter norm norm3d
norm4d normcdf pow rcbrt remainder remquo rhypot rint rnorm round rsqrt scalb scalbn significand
sin sincos sinh sinpi sqrt tan tanh tgamma trunc y0 y1 yn
"""
_FLOAT_FUNCTIONS = "floor ceil sqrt exp exp2 log log2 sin cos tan asin acos tanh".split()
_FLOAT_OPERATORS = {
    **{Operator(name): f"{name}{{f}}({{0}})" for name in _FLOAT_FUNCTIONS},
    Operator.ABS: "fabs{f}({0})",
    Operator.MIN: "fmin{f}({0}, {1})",
    Operator.MAX: "fmax{f}({0}, {1})",
    Operator.POWER: "pow{f}({0}, {1})",
    Operator.ATAN2: "atan2{f}({0}, {1})",
}
_SCAN = """
template <typename T> __device__ T {name}(T value, int lane) {{
    for (int distance = 1; distance < 32; distance *= 2) {{
        T below = __shfl_up_sync(0xFFFFFFFF, value, distance);
        if (lane >= distance) value = {combined};
    }}
    return value;
}}"""
_ACTIVE = """
template <typename T> __device__ T {name}(T value{more}) {{
    unsigned active = __activemask();
    T result = {first};
    for (unsigned left = active; left != 0; left &= left - 1) {{
        int lane = __ffs(left) - 1;
        T other = __shfl_sync(active, value, lane);
        {step};
    }}
    return result;
}}"""


def _vector(kind: Vector) -> str | None:
    stem = {F32: "float", I32: "int", U32: "uint"}.get(kind.element)
    return f"{stem}{kind.length}" if stem and 2 <= kind.length <= 4 else None


DIALECT = Dialect(
    name="CUDA",
    reserved=frozenset(_RESERVED.split()),
    reserved_outside_functions=frozenset(
        [*(_DECLARED + _MATHS).split(), *(f"{name}f" for name in _MATHS.split())]
    ),
    type_names=re.compile(r"(make_)?(u?(char|short|int|long|longlong)|float|double|half)[1-4]"),
    scalars={
        BOOL: "bool", I32: "int", U32: "unsigned", F32: "float", F64: "double", F16: "__half",
        I64: "long long", U64: "unsigned long long",
    },
    suffixes={I32: "", U32: "u", F32: "f", F64: "", I64: "ll", U64: "ull"},
    vector=_vector,
    matrix=lambda kind: None,
    needs={F16: "the toolkit's cuda_fp16.h"},
    make_vector="make_{T}",
    zero="{T}()",
    has_vector_operators=False,
    has_own_layout=False,
    signed_overflow_wraps=False,
    operators={
        **{(x, F32): text.replace("{f}", "f") for x, text in _FLOAT_OPERATORS.items()},
        **{(x, F64): text.replace("{f}", "") for x, text in _FLOAT_OPERATORS.items()},
        Operator.POWER: "powf({0}, {1})",
        Operator.MIN: "min({0}, {1})",
        Operator.MAX: "max({0}, {1})",
        Operator.ABS: "({T})({0} < 0 ? 0 - ({U}){0} : {0})",  # abs(INT_MIN) would be undefined.
        Operator.SELECT: "{0} ? {1} : {2}",
        Operator.COUNT_ONES: "{T}(__popc({0}))",
        Operator.LEADING_ZEROS: "{T}(__clz({0}))",
        Operator.TRAILING_ZEROS: "{T}(__clz(__brev({0})))",
        Operator.REVERSE_BITS: "{T}(__brev({0}))",
        (Operator.COUNT_ONES, U64): "({T})__popcll({0})",
        (Operator.LEADING_ZEROS, U64): "({T})__clzll({0})",
    },
    bit_casts={
        (F32, I32): "__float_as_int({0})",
        (F32, U32): "__float_as_uint({0})",
        (I32, F32): "__int_as_float({0})",
        (U32, F32): "__uint_as_float({0})",
        (F64, I64): "__double_as_longlong({0})",
        (F64, U64): "({T})__double_as_longlong({0})",
        (I64, F64): "__longlong_as_double({0})",
        (U64, F64): "__longlong_as_double({0})",
    },
    # Those to 64 bits do not give 0 for NaN.
    saturating_casts={(F32, I32): "__float2int_rz({0})", (F32, U32): "__float2uint_rz({0})"},
    built_ins={
        **{x: f"{x}f({{0}})" for x in "rsqrt atan sinh cosh asinh acosh atanh trunc".split()},
        "nearest_even": "rintf({0})",
        "fma": "fmaf({0}, {1}, {2})",
    },
    atomics={
        **{
            AtomicOperator(name.lower()): f"atomic{name}(&{{0}}, {{1}})"
            for name in "Add Sub Min Max And Or Xor".split()
        },
        AtomicOperator.EXCHANGE: "atomicExch(&{0}, {1})",
        AtomicOperator.COMPARE_EXCHANGE: "atomicCAS(&{0}, {1}, {2})",
        AtomicOperator.LOAD: "atomic_load(&{0})",
        AtomicOperator.STORE: "atomic_store(&{0}, {1})",
    },
    # {1} is the own lane, and {2} the number of lanes that the warp has.
    subgroups={
        SubgroupOperator.SUM: "__shfl_sync(0xFFFFFFFF, warp_inclusive_sum({0}, {1}), {2} - 1)",
        SubgroupOperator.INCLUSIVE_SUM: "warp_inclusive_sum({0}, {1})",
        SubgroupOperator.EXCLUSIVE_SUM: "warp_exclusive_sum({0}, {1})",
        SubgroupOperator.MIN: "__shfl_sync(0xFFFFFFFF, warp_running_min({0}, {1}), {2} - 1)",
        SubgroupOperator.MAX: "__shfl_sync(0xFFFFFFFF, warp_running_max({0}, {1}), {2} - 1)",
        SubgroupOperator.ANY: "bool(__any_sync(0xFFFFFFFF, {0}))",
        SubgroupOperator.ALL: "bool(__all_sync(0xFFFFFFFF, {0}))",
        SubgroupOperator.BALLOT: "(unsigned long long)__ballot_sync(0xFFFFFFFF, {0})",
        SubgroupOperator.SHUFFLE: "__shfl_sync(0xFFFFFFFF, {0}, {1})",
    },
    subgroups_in_branches={
        SubgroupOperator.SUM: "active_sum({0}, 32)",
        SubgroupOperator.INCLUSIVE_SUM: "active_sum({0}, {1} + 1)",
        SubgroupOperator.EXCLUSIVE_SUM: "active_sum({0}, {1})",
        SubgroupOperator.MIN: "active_min({0})",
        SubgroupOperator.MAX: "active_max({0})",
        SubgroupOperator.ANY: "bool(__any_sync(__activemask(), {0}))",
        SubgroupOperator.ALL: "bool(__all_sync(__activemask(), {0}))",
        SubgroupOperator.BALLOT: "(unsigned long long)__ballot_sync(__activemask(), {0})",
        SubgroupOperator.SHUFFLE: "__shfl_sync(__activemask(), {0}, {1})",
    },
    barriers={
        BarrierScope.WORKGROUP: "__syncthreads()",
        BarrierScope.STORAGE: "__syncthreads()",
        BarrierScope.SUBGROUP: "__syncwarp()",
    },
    fence="__threadfence()",
    widest_subgroup=32,
    subgroups_need="",
    ids={
        Id.LOCAL_INVOCATION_ID: "threadIdx",
        Id.WORKGROUP_ID: "blockIdx",
        Id.NUM_WORKGROUPS: "gridDim",
        Id.SUBGROUP_SIZE: "32",
    },
    constant="constexpr {T} {name}",
    table="__device__ const {T} {name}[{count}] = {{items}};",
    immutable="{T} {name}",
    mutable="{T} {name}",
    blank="{T} {name} = {zero}",
    parameter="{T} {name}",
    reference="{T}& {name}",
    # Static, so that two exports with the same helper can be linked into one program.
    function=lambda name, given, result: f"static __device__ {result or 'void'} {name}({given})",
    forever="while (true) {",
    unroll="#pragma unroll",
    local_array="{declarator} = {};",
    library={
        "atomic_load": """
template <typename T> __device__ T atomic_load(T* word) { return *(volatile T*)word; }""",
        "atomic_store": """
template <typename T> __device__ void atomic_store(T* word, T to) { *(volatile T*)word = to; }""",
        "warp_inclusive_sum": _SCAN.format(name="warp_inclusive_sum", combined="below + value"),
        "warp_running_min": _SCAN.format(name="warp_running_min", combined="min(below, value)"),
        "warp_running_max": _SCAN.format(name="warp_running_max", combined="max(below, value)"),
        "active_sum": _ACTIVE.format(
            name="active_sum", more=", int end", first="0", step="if (lane < end) result += other"
        ),
        **{
            f"active_{x}": _ACTIVE.format(
                name=f"active_{x}", more="", first="value", step=f"result = {x}(result, other)"
            )
            for x in ("min", "max")
        },
        "warp_exclusive_sum": """
template <typename T> __device__ T warp_exclusive_sum(T value, int lane) {
    T below = __shfl_up_sync(0xFFFFFFFF, warp_inclusive_sum(value, lane), 1);
    return lane == 0 ? T(0) : below;
}""",
    },
)  # fmt: skip

DIALECTS = (DIALECT,)


def write_interface(
    module: Module, writer: StatementWriter, write_body: Callable[[], None]
) -> Interface:
    kernel, out = module.kernel, writer.out
    parameters, declared = [], []
    for parameter in kernel.parameters:
        if isinstance(parameter, tree.Variable):
            kind, name = out.declaration("{T}", parameter.type, ""), out.variable(parameter)
            parameters.append(f"{kind} {name}")
            declared.append(Declared(name, kind))
        else:
            buffer = parameter.memory
            extents = [memory.extent_name(module, buffer, k) for k in range(buffer.rank)]
            parameters.append(", int ".join([memory.pointer(module, buffer), *extents]))
            kind, name = memory.element_type(module, buffer), memory.array_name(module, buffer)
            declared += [Declared(name, kind), *(Declared(extent, "int") for extent in extents)]
    write_body()
    bindings = []
    for array in kernel.arrays:
        declarator = memory.declarator(module, array, memory.array_name(module, array))
        if array.space == "shared":
            bindings.append(
                Line(
                    f"static __shared__ {declarator};{memory.remark(module, array)}", array.location
                )
            )
        elif array in module.lent:
            out.prologue.append(Line(f"{declarator};", array.location))
    x, y, z = kernel.workgroup_size
    sides = [side for side in module.workgroup_size if side != "1"]
    count = str(x * y * z) if all(map(str.isdigit, sides)) else " * ".join(sides)
    start = f'extern "C" __global__ void __launch_bounds__({count}) {module.entry_point}'
    head = signature(start, parameters)
    directives = [f"// Launch it with blocks of dim3({x}, {y}, {z})."]
    directives += ["#include <cuda_fp16.h>"] * ("f16" in module.features)
    return Interface(directives, bindings, head, declared=declared)
