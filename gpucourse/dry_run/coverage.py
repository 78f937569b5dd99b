"""The lines that no invocation got to, where a fault would have stayed hidden."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from gpucourse.language import traversal, tree
from gpucourse.language.source import Location
from gpucourse.lowering import scalar_tree
from gpucourse.simulator import Dispatch

_ALWAYS_CODE = (tree.Element, tree.Barrier)


@dataclass(frozen=True)
class Unreached:
    """Lines with no line between them that ran."""

    lines: tuple[Location, ...]


def unreached(dispatches: Sequence[Dispatch]) -> list[Unreached]:
    ran = {line for dispatch in dispatches for line in dispatch.lines_run}
    kernels = dict.fromkeys(dispatch.kernel for dispatch in dispatches)
    lines = dict.fromkeys(line for kernel in kernels for line in _lines(kernel, ran))
    ordered = sorted(lines, key=lambda line: (line.source.name, line.line))
    runs = groupby(ordered, key=lambda line: (line.source, line in ran))
    return [Unreached(tuple(run)) for (_, has_run), run in runs if not has_run]


def _lines(kernel: scalar_tree.Kernel, ran: set[Location]) -> Iterator[Location]:
    yield from (statement.location for statement in scalar_tree.statements(kernel.body))
    # A branch that a constant rules out is gone from the scalar tree, and did not run either.
    for node in traversal.nodes(*traversal.bodies(kernel.structured.body)):
        for branch in (node.then, node.otherwise) if isinstance(node, tree.If) else ():
            inside = list(traversal.nodes(branch))
            if ran.isdisjoint(each.location for each in inside):
                yield from (each.location for each in inside if isinstance(each, _ALWAYS_CODE))
