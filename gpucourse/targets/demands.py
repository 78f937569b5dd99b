"""What a kernel asks of a target beyond its syntax: limits, uniformity and forward progress."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gpucourse.analyses import accesses, uniformity, wgsl_uniformity
from gpucourse.analyses.wgsl_uniformity import Differs, Doubt, Doubts, Meeting
from gpucourse.language import tree
from gpucourse.language.operators import BarrierScope
from gpucourse.language.source import Location
from gpucourse.lowering import scalar_tree
from gpucourse.lowering.jumps import without_jumps
from gpucourse.targets.c_like.module import Choices, Objection, Severity, lent_arrays

_DIVERGENT = (
    "It may be that only part of a {who} reaches this line, which is undefined in {language}. Move "
    "it out of any `if` or loop, and above any `return`, that depends on the invocation."
)
_UNPROVED = (
    "WGSL cannot prove that the whole workgroup reaches this line. It does not trust a value from "
    "a buffer that may be written or from a subgroup operation, nor any local ID, nor a vector, "
    "struct or array that holds one. Let one invocation put the value in workgroup memory, and "
    "read it there {how}."
)
_NO_SUBGROUP_BARRIER = (
    "WGSL has no barrier for a subgroup, and a workgroup's cannot stand here, where only some "
    "invocations come. Exchange the values with gpu.subgroup_shuffle instead."
)
_ACTIVE_IN_CUDA = (
    "CUDA does not promise that the lanes which took one branch are active together, though they "
    "mostly are. To be sure, call this outside the branch, with a neutral value in the other lanes."
)
_UNPROVED_FOR_SUBGROUP = (
    "WGSL cannot prove that the whole subgroup reaches this line, with one mask or distance if it "
    "takes one. Move it out of the branch, or if you mean only the active lanes, write "
    "`diagnostic(off, subgroup_uniformity);` at the top."
)


def of(kernel: scalar_tree.Kernel, language: str) -> tuple[list[Objection], Choices]:
    """The objections, and how to write the kernel so that there are as few as can be."""
    body = without_jumps(kernel.body, kernel.location)
    objections = [*_limits(kernel, language), *_waiting(kernel, language)]
    # The widest subgroup is the hardest to keep together in a branch on the local index.
    divergent = {
        meeting.location.whole_line: uniformity.who_meets(meeting)
        for meeting in uniformity.divergent(kernel, body, 32 if language == "CUDA" else 128)
    }
    choices, refused = Choices(), dict[Location, str]()
    if language == "WGSL":
        choices, refused = by_wgsls_rules(kernel)
    for at, who in divergent.items():
        reason = _DIVERGENT.format(who=who, language=language)
        if who == "workgroup" and at in refused:
            refused[at] = reason
        elif who == "subgroup" and kernel.structured.browser:  # It means the active lanes.
            objections += [Objection("cautions", at, _ACTIVE_IN_CUDA)] * (language == "CUDA")
        elif who == "subgroup" or language != "WGSL":
            objections.append(Objection("cautions", at, reason))
    return objections + [Objection("blocks", *each) for each in refused.items()], choices


def by_wgsls_rules(kernel: scalar_tree.Kernel) -> tuple[Choices, dict[Location, str]]:
    """How to write the kernel, and the lines that a browser would refuse all the same."""
    source, rules = kernel.structured, kernel.structured.browser
    doubts = wgsl_uniformity.doubts_of(source, lent_arrays(source))
    barriers = [meeting for meeting in doubts if isinstance(meeting, tree.Barrier)]
    # A shader that was written in WGSL is judged as it stands.
    removed: set[Doubt] = {*rules.uniform_loads} if rules else _remedies(kernel, doubts, barriers)
    how = "with workgroupUniformLoad" if rules else "after a barrier"
    refused, trusts_subgroups = {}, False
    for meeting, own in doubts.items():
        left = own - removed
        if isinstance(meeting, tree.Subgroup):
            trusts_subgroups |= bool(left)
            is_judged = rules and meeting.location.line not in rules.excused_lines
            if is_judged and left - {Differs.BY_SUBGROUP}:
                refused[meeting.location] = _UNPROVED_FOR_SUBGROUP
        elif left and isinstance(meeting, tree.Barrier):
            is_subgroup = meeting.scope is BarrierScope.SUBGROUP
            reason = _NO_SUBGROUP_BARRIER if is_subgroup else _UNPROVED.format(how=how)
            refused[meeting.location] = reason
        elif left and isinstance(meeting, tuple) and meeting in removed:
            refused[meeting[1]] = _UNPROVED.format(how=how)
    choices = Choices(
        uniform_loads=frozenset(x for x in removed if isinstance(x, tuple)),
        read_only=frozenset(x for x in removed if isinstance(x, tree.Memory)),
        trusts_subgroups=trusts_subgroups,
    )
    return choices, refused


def _remedies(
    kernel: scalar_tree.Kernel, doubts: dict[Meeting, Doubts], barriers: list[tree.Barrier]
) -> set[Doubt]:
    """`workgroupUniformLoad` is a barrier too, and could hide a race. So only those doubts are
    removed that stand in the way of a barrier, and only where all of its doubts can be."""
    buffers = {x.memory for x in kernel.parameters if isinstance(x, tree.BufferParameter)}
    loads = {meeting: own for meeting, own in doubts.items() if isinstance(meeting, tuple)}
    possible: set[Doubt] = {*loads, *(buffers - accesses.written(kernel))}
    while hopeless := {x for x in loads if x in possible and not loads[x] <= possible}:
        possible -= hopeless
    return set().union(*(doubts[x] for x in barriers if doubts[x] <= possible))


def _limits(kernel: scalar_tree.Kernel, language: str) -> Iterator[Objection]:
    touched = accesses.read(kernel) | accesses.written(kernel)  # No other takes any room.
    shared = [array for array in kernel.arrays if array.space == "shared" and array in touched]
    used = replace(kernel, arrays=tuple(shared)).workgroup_bytes(16 if language == "WGSL" else 1)
    buffers = [x for x in kernel.parameters if isinstance(x, tree.BufferParameter)]
    at, at_arrays = kernel.location, shared[-1].location if shared else kernel.location
    if kernel.workgroup_size[2] > 64:
        severity: Severity = "needs" if language == "WGSL" else "blocks"
        yield Objection(
            severity, at, "A workgroup may be only 64 deep along z. Put the long side along x."
        )
    if language == "HLSL" and used > 32 * 1024:
        yield Objection(
            "blocks",
            at_arrays,
            f"This is {used:,} bytes of groupshared memory, and Direct3D has 32,768. Use a smaller "
            "tile.",
        )
    if language == "HLSL" and sum(not x.type.read_only for x in buffers) > 8:
        yield Objection(
            "needs",
            at,
            "More than 8 writable buffers need Direct3D 11.1. Declare those that are only read as "
            "gpu.ReadOnly.",
        )
    for location, wanted, default, limit, fix in (
        (
            at,
            kernel.invocations_per_workgroup,
            256,
            "maxComputeInvocationsPerWorkgroup",
            "a smaller workgroup",
        ),
        (at_arrays, used, 16384, "maxComputeWorkgroupStorageSize", "a smaller tile"),
        (
            at,
            len(buffers),
            8,
            "maxStorageBuffersPerShaderStage",
            "one buffer of structs for several",
        ),
    ):
        if language == "WGSL" and wanted > default:
            yield Objection(
                "needs",
                location,
                f"The limit {limit} must be {wanted:,}, and is {default:,} by default. Ask the "
                f"adapter for it, or use {fix}.",
            )


def _waiting(kernel: scalar_tree.Kernel, language: str) -> Iterator[Objection]:
    for loop in scalar_tree.statements(kernel.body) if language != "CUDA" else ():
        if isinstance(loop, scalar_tree.While) and _may_wait(loop):
            yield Objection(
                "cautions",
                loop.location.whole_line,
                f"If this loop waits for another workgroup, it may never end: {language} does not "
                "promise that the other one runs meanwhile. Give up after some turns and compute "
                "the value yourself, or use a second dispatch.",
            )


def _may_wait(loop: scalar_tree.While) -> bool:
    """Whether it has no fixed count, and reads a buffer atomically."""
    if loop.trips is not None or not _is_while(loop):
        return False
    inside = list(scalar_tree.statements(loop.body))
    inner = (x for x in inside if isinstance(x, scalar_tree.While))
    nested = {x for each in inner for x in scalar_tree.statements(each.body)}
    atomics = [x for x in inside if isinstance(x, scalar_tree.Atomic) and x not in nested]
    # One that expects another value on each turn only tries again, and someone always succeeds.
    changing = {x.variable for x in inside if isinstance(x, scalar_tree.Assign)}
    changing |= {x.result for x in atomics if x.result}
    expected = (x.operands[0] for x in atomics if x.operator == "compare_exchange")
    if any(getattr(value, "variable", None) in changing for value in expected):
        return False
    return any(
        x.result and x.operator in _WAITS and x.place.memory.space == "buffer" for x in atomics
    )


_WAITS = ("load", "exchange", "compare_exchange")


def _is_while(loop: scalar_tree.While) -> bool:
    """As opposed to a `for`, whose hidden counter is in its condition."""
    counter = next(iter(getattr(loop.condition, "operands", ())), None)
    return not (isinstance(counter, scalar_tree.Read) and counter.variable.temporary)
