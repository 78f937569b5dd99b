"""The table that makes the printer write one language.

A template has `{0}`, `{1}` … for operands, and `{T}` for the name of the result's type.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from gpucourse.language.operators import (
    AtomicOperator,
    BarrierScope,
    Id,
    Operator,
    SubgroupOperator,
)
from gpucourse.language.types import U64, Matrix, Scalar, Vector


@dataclass(frozen=True)
class Dialect:
    name: str
    reserved: frozenset[str]
    reserved_outside_functions: frozenset[str]
    type_names: re.Pattern[str]  # Those that come in families, such as `float3`.

    # Types. One that is missing here is refused; a vector or matrix without a name is emulated.
    scalars: Mapping[Scalar, str]
    suffixes: Mapping[Scalar, str]  # Of literals. A type without one is written as a cast.
    vector: Callable[[Vector], str | None]
    matrix: Callable[[Matrix], str | None]
    needs: Mapping[Scalar, str]  # What a type asks of the device or compiler.
    make_vector: str  # The function that makes one, from `{T}`.
    zero: str
    has_vector_operators: bool  # Arithmetic, swizzles and functions on whole vectors.
    has_own_layout: bool  # Whether structs and arrays are laid out by WGSL's rules as they stand.
    signed_overflow_wraps: bool

    # Operations. A key with a type comes before the plain one. What is missing has a helper.
    operators: Mapping[Operator | tuple[Operator, Scalar], str]
    bit_casts: Mapping[tuple[Scalar, Scalar], str]
    saturating_casts: Mapping[tuple[Scalar, Scalar], str]
    built_ins: Mapping[str, str]  # For f32 and its vectors and matrices.
    atomics: Mapping[AtomicOperator, str]  # `{0}` is the place. `{old}` is filled in by the call.
    subgroups: Mapping[SubgroupOperator, str]
    barriers: Mapping[BarrierScope, str]
    fence: str
    widest_subgroup: int
    subgroups_need: str  # What they ask of the device or compiler, if anything.
    # Those that it has, and for a parameter of the entry point its name, declaration and meaning.
    ids: Mapping[Id, str | tuple[str, str, str]]

    # Declarations, from `{T}` and `{name}`.
    constant: str
    table: str  # With `{count}` and `{items}`.
    immutable: str
    mutable: str
    blank: str  # A variable that starts as zero.
    parameter: str
    reference: str
    function: Callable[[str, str, str], str]  # From the name, parameters and result type.
    forever: str
    unroll: str  # The line before a static loop, if there is one.
    local_array: str  # From `{declarator}`.
    # Functions in the language itself, by name, for templates to call.
    library: Mapping[str, str] = field(default_factory=dict)
    # Built-in functions that only WGSL's front end calls, with the very types that these take.
    exact_built_ins: Mapping[str, str] = field(default_factory=dict)
    # For an atomic that it lacks, a function that retries a compare-exchange on one array.
    retries: Mapping[AtomicOperator, str] = field(default_factory=dict)
    # For only the active lanes, where `subgroups` needs them all.
    subgroups_in_branches: Mapping[SubgroupOperator, str] = field(default_factory=dict)

    @property
    def is_wgsl(self) -> bool:
        return self.name == "WGSL"

    @property
    def pairs_u64(self) -> bool:
        """Whether a u64 is held as two u32s."""
        return self.scalars[U64] in ("vec2u", "uint2")
