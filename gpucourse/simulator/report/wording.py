"""How a finding reads: a heading, a row for each invocation involved, and then the fix."""

from __future__ import annotations

from gpucourse.language import layout
from gpucourse.language.source import Location
from gpucourse.lowering import scalar_tree
from gpucourse.simulator.prepare.sites import AccessSite, Use
from gpucourse.simulator.report.conflicts import Touch

VERBS: dict[Use, str] = {
    "read": "reads it",
    "write": "writes it",
    "atomic read": "reads it atomically",
    "atomic write": "updates it atomically",
}
_MAX_CODE = 120
_DOMAINS = {
    "sqrt": "A negative number has no square root. If rounding made it so, use max(value, 0.0).",
    "**": "A negative base needs a whole exponent. Take abs(base), or test its sign first.",
    **dict.fromkeys(("log", "log2"), "A negative number has no logarithm. Test its sign first."),
    **dict.fromkeys(
        ("asin", "acos"),
        "Only -1 to 1 is allowed. If rounding went past, use ti.math.clamp(value, -1.0, 1.0).",
    ),
}
# Advice is written with Python's names, and these replace them for a kernel in WGSL.
_IN_WGSL = {
    "gpu.barrier()": "workgroupBarrier()",
    "gpu.storage_barrier()": "storageBarrier()",
    "gpu.atomic_add": "atomicAdd",
    "gpu.atomic_max": "atomicMax",
    "gpu.atomic_load": "atomicLoad",
    "gpu.subgroup_shuffle": "subgroupShuffle",
    "ti.math.clamp": "clamp",
    "t.subgroup_size": "@builtin(subgroup_size)",
}

Row = tuple[int, str, Location | None]  # An invocation, what it does, and where.


def row(touch: Touch) -> Row:
    return int(touch.invocations[0]), VERBS[touch.site.use], touch.site.location


def message(
    kernel: scalar_tree.Kernel, title: str, rows: list[Row], advice: str, others: str
) -> str:
    size = kernel.invocations_per_workgroup
    workgroups = {invocation // size for invocation, _, _ in rows}
    heading = f"{title} in {kernel.name}"
    if len(workgroups) == 1:
        heading += f", workgroup {min(workgroups)}"
    cells = []
    for invocation, verb, location in rows:
        who = f"invocation {invocation % size}"
        if len(workgroups) > 1:
            who += f" of workgroup {invocation // size}"
        where = line(kernel, location) if location else ""
        cells.append((f"{who} {verb}", where, location.code[:_MAX_CODE] if location else ""))
    first, second = (max(len(row[column]) for row in cells) for column in (0, 1))
    table = [f"  {who:{first}}   {at:{second}}   {code}".rstrip() for who, at, code in cells]
    if any(advice in code for _, _, code in cells):  # An assertion's text, already quoted.
        advice = ""
    return "\n".join(filter(None, [heading, *table, in_own_words(kernel, advice), others]))


def is_wgsl(kernel: scalar_tree.Kernel) -> bool:
    return kernel.location.source.language == "wgsl"


def in_own_words(kernel: scalar_tree.Kernel, advice: str) -> str:
    for python, wgsl in _IN_WGSL.items() if is_wgsl(kernel) else ():
        advice = advice.replace(python, wgsl)
    return advice


def line(kernel: scalar_tree.Kernel, location: Location) -> str:
    """A helper may come from another cell or file, and then the number is not enough."""
    return f"line {location.line}" if location.source == kernel.location.source else str(location)


def more(count: int, one_does: str, many_do: str) -> str:
    if count == 1:
        return f"1 more invocation {one_does}."
    return f"{count:,} more invocations {many_do}." if count else ""


def scalar(site: AccessSite, index: tuple[int, ...]) -> str:
    memory = site.place.memory
    return memory.spelled(index) + layout.leaves(memory.element)[site.place.leaf].path


def bounds_advice(name: str, index: tuple[int, ...], shape: tuple[int, ...], is_local: bool) -> str:
    axis = next(k for k, extent in enumerate(shape) if not 0 <= index[k] < extent)
    if 0 in shape:
        return f"{name} is empty. Guard the access with an if."
    if len(shape) == 1:
        size = f"{name} has {shape[0]:,} element{'s' * (shape[0] != 1)}, so the index"
    else:
        size = f"{name} has shape {shape}, so the {('first', 'second', 'third')[axis]} index"
    negative = "A negative index does not count from the end. " if index[axis] < 0 else ""
    if index[axis] >= 2**31:
        negative = "A u32 that goes below 0 wraps round to such a number. "
    allowed = f"from 0 to {shape[axis] - 1}" if shape[axis] > 1 else "0"
    fix = "Guard the access with an if."
    if is_local and not negative:  # A guard would silently cut a stack short.
        fix = "Make the array larger or, if that element is not needed, guard the access."
    return f"{size} must be {allowed}.\n{negative}{fix}"


def computation(operator: str, operands: list[str]) -> str:
    if operator.isidentifier():
        return f"{operator}({', '.join(operands)})"
    return f" {operator} ".join(f"({each})" if each[0] == "-" else each for each in operands)


def nan_advice(operator: str, operands: list[str]) -> str:
    if any("inf" in operand for operand in operands) and operator not in _DOMAINS:
        return (
            "The infinity comes from an overflow, a division by zero or the input.\n"
            "Keep it from arising, or test for it before this line."
        )
    if operator in ("/", "//", "%"):
        return "Test the divisor first, or a vector's length before you normalize it."
    return _DOMAINS.get(operator, "Test the operands first.")
