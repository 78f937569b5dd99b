"""The WGSL that this device runs: an export with guards, in the dialect that wgpu has here."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from gpucourse.analyses.wgsl_uniformity import Differs, doubts_of
from gpucourse.devices.guarded import require_valid, require_within_limits
from gpucourse.devices.protocol import Backend
from gpucourse.language import tree
from gpucourse.language.operators import BarrierScope, Id, SubgroupOperator
from gpucourse.language.source import Location, Unsupported
from gpucourse.language.types import F64, I64, U64, Vector
from gpucourse.lowering import scalar_tree
from gpucourse.targets import demands, wgsl
from gpucourse.targets.c_like.dialect import Dialect
from gpucourse.targets.c_like.guarding import Guarded, merged
from gpucourse.targets.c_like.module import Choices
from gpucourse.targets.c_like.printer import Printed, print_kernel
from gpucourse.targets.guards import Guard

_BALLOT = """
fn subgroup_ballot(vote: bool) -> u64 {
    let words = subgroupBallot(vote);
    return (u64(words.y) << 32u) | u64(words.x);
}"""
# Some browsers have no subgroups. There each invocation is one, as on the back end cpu.
_ALONE = {
    **dict.fromkeys(SubgroupOperator, "({0})"),
    SubgroupOperator.EXCLUSIVE_SUM: "array({0}, 0)[1]",
    SubgroupOperator.SHUFFLE: "array({0})[u32({1}) & 0u]",
}


@dataclass(frozen=True)
class Shader:
    printed: Printed
    kernel: tree.Kernel  # With the parameters that the text binds.
    can_fault: bool

    @property
    def text(self) -> str:
        return self.printed.text.replace("enable subgroups;\n", "")  # wgpu rejects that line.


def require_runnable(
    kernel: scalar_tree.Kernel, backend: Backend, features: set[str], limits: Mapping[str, int]
) -> None:
    """Raises `Unsupported` for what can be told without writing the shader."""
    if "subgroup-barrier" not in features:  # The workgroup's stands in, so all must reach it.
        for meeting, doubts in doubts_of(kernel.structured, private=()).items():
            is_own = getattr(meeting, "scope", None) is BarrierScope.SUBGROUP
            if isinstance(meeting, tree.Barrier) and is_own and doubts & set(Differs):
                raise Unsupported("this GPU has no barrier for a subgroup", meeting.location)
    buffers = sum(isinstance(x, tree.BufferParameter) for x in kernel.parameters)
    require_within_limits(
        kernel,
        backend,
        (kernel.workgroup_size[2], limits["max-compute-workgroup-size-z"], "invocations along z"),
        (buffers, limits["max-storage-buffers-per-shader-stage"] - 1, "buffers"),
    )


def write_shader(
    lowered: scalar_tree.Kernel,
    backend: Backend,
    features: set[str],
    register: Callable[[Guard], int],
    same_as: Mapping[int, int],
    is_folded: bool,
) -> Shader:
    kernel = merged(lowered.structured, same_as) if same_as else lowered.structured
    is_like_a_browser = "subgroup-barrier" not in features
    guarded = Guarded(kernel, register, is_folded, proves_barriers=is_like_a_browser)
    choices = Choices(
        uniform_loads=_uniform_loads(lowered) if is_like_a_browser else frozenset(),
        is_for_wgpu=True,
        grid=guarded.grid if is_folded else None,
        subgroup_size=backend.subgroup_size,
        exact_maths=True,
    )
    printed = print_kernel(guarded.kernel, _dialect(features), wgsl.write_interface, choices)
    require_valid(printed)
    if "f16" in printed.features and "shader-f16" not in features:
        raise Unsupported("this GPU has no f16", kernel.location)
    return Shader(printed, guarded.kernel, guarded.can_fault)


def _uniform_loads(kernel: scalar_tree.Kernel) -> frozenset[tuple[tree.Memory, Location]]:
    """Those of its export, where they are enough to prove its barriers safe."""
    objections, choices = demands.of(kernel, "WGSL")
    return frozenset() if any(x.severity == "blocks" for x in objections) else choices.uniform_loads


def _dialect(features: set[str]) -> Dialect:
    """Beyond the standard, wgpu has wide types and a barrier for a subgroup."""
    base = wgsl.DIALECT
    if "subgroup-barrier" in features:
        base = replace(base, barriers={**base.barriers, BarrierScope.SUBGROUP: "subgroupBarrier()"})
    wide = {F64: "lf"} if "shader-f64" in features else {}
    wide |= {I64: "li", U64: "lu"} if "shader-int64" in features else {}

    def vector(kind: Vector) -> str | None:
        is_wide = kind.element in wide and 2 <= kind.length <= 4
        return f"vec{kind.length}<{kind.element}>" if is_wide else base.vector(kind)

    ballot = {SubgroupOperator.BALLOT: "subgroup_ballot({0})"} if U64 in wide else {}
    if "subgroup" not in features:
        vote = "u64(u32({0}))" if U64 in wide else "vec2u(u32({0}), 0u)"
        base = replace(base, ids={**base.ids, Id.SUBGROUP_INVOCATION_ID: "0u"}, subgroups=_ALONE)
        ballot = {SubgroupOperator.BALLOT: vote}
    casts = [(F64, I64), (F64, U64), (I64, F64), (U64, F64)] * (len(wide) == 3)
    return replace(
        base,
        reserved=base.reserved | set(map(str, wide)),
        scalars={**base.scalars, **{kind: str(kind) for kind in wide}},
        suffixes={**base.suffixes, **wide},
        vector=vector,
        bit_casts={**base.bit_casts, **dict.fromkeys(casts, "bitcast<{T}>({0})")},
        subgroups={**base.subgroups, **ballot},
        library={"subgroup_ballot": _BALLOT},
    )
