"""Which of a dispatch's inputs can have a say in a finding.

It is a graph with an edge from each variable, array and branch to whatever it is computed from or
guarded by. The order of statements is ignored, so it may name too much, and never too little.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from gpucourse.language import layout
from gpucourse.language.source import Location
from gpucourse.lowering import scalar_tree
from gpucourse.simulator import Finding

Node = Hashable
_Escape = tuple[scalar_tree.Jump, Node]  # A jump, and what decides whether it is taken.


@dataclass(frozen=True)
class Cause:
    """One thing about a dispatch: its "groups" or "subgroups", the invocation's place along an
    "axis" of it, or a parameter's "size" or "value"."""

    aspect: str
    name: str = ""  # Of the parameter or the axis.
    offset: int | None = None  # Of a value, in bytes, if it is always read at the same place.


GROUPS, SUBGROUPS = Cause("groups"), Cause("subgroups")
_PLACES = ("workgroup_id", "workgroup_index", "global_invocation_id", "global_invocation_index")


@dataclass(frozen=True)
class _Indexing:
    array: str
    index: Node
    extent: Node
    control: Node  # What decides that it happens.


class Influences:
    def __init__(self, kernel: scalar_tree.Kernel) -> None:
        self._size = kernel.invocations_per_workgroup
        self._edges: dict[Node, set[Node]] = defaultdict(set)
        self._buffers: dict[scalar_tree.Memory, str] = {}
        self._statements: dict[Location, list[Node]] = defaultdict(list)
        self._indexings: dict[Location, list[_Indexing]] = defaultdict(list)
        for parameter in kernel.parameters:
            if isinstance(parameter, scalar_tree.BufferParameter):
                self._buffers[parameter.memory] = parameter.name
            else:
                leaves = layout.leaves(parameter.type)
                for variable, leaf in zip(parameter.variables, leaves, strict=True):
                    self._edges[variable].add(Cause("value", parameter.name, leaf.offset))
        self._walk(kernel.body, self._node())

    def of(self, finding: Finding) -> set[Cause]:
        indexings = self._indexings_in(finding)
        roots = [node for each in indexings for node in (each.index, each.control)]
        if not indexings:
            roots += self._statements[finding.location]
        if finding.kind == "race":
            roots.append("barriers")
        if finding.kind == "out-of-bounds" and all(0 <= k < 2**31 for k in finding.index or ()):
            roots += (each.extent for each in indexings)
        if finding.kind == "uninitialized":
            everywhere = (each for line in self._indexings.values() for each in line)
            others = [each for each in everywhere if each.array == finding.array]
            roots += (node for each in others for node in (each.index, each.control))
        if any(invocation >= self._size for invocation in finding.invocations):
            roots.append(GROUPS)
        return self._causes(roots)

    def of_index(self, finding: Finding) -> set[Cause]:
        """Those that choose the element that a finding names."""
        return self._causes(each.index for each in self._indexings_in(finding))

    def unheeded_sizes(self, finding: Finding) -> set[Cause]:
        """The size of its array, unless the kernel looked at that before it chose an element."""
        indexings = self._indexings_in(finding)
        heeded = self._causes(node for each in indexings for node in (each.index, each.control))
        return self._causes(each.extent for each in indexings) - heeded

    def of_indices(self, memory: scalar_tree.Memory) -> Iterator[set[Cause]]:
        """For each access to an array, those that choose its element."""
        for indexings in self._indexings.values():
            yield from (self._causes([x.index]) for x in indexings if x.array == memory.name)

    def of_contents(self, memory: scalar_tree.Memory) -> set[Cause]:
        """Those that decide what the kernel writes to a buffer."""
        return self._causes((memory, leaf) for leaf in range(len(layout.leaves(memory.element))))

    def of_results(self) -> set[Cause]:
        return {cause for memory in self._buffers for cause in self.of_contents(memory)}

    def _indexings_in(self, finding: Finding) -> list[_Indexing]:
        locations = filter(None, (finding.location, finding.other_location))
        return [x for at in locations for x in self._indexings[at] if x.array == finding.array]

    def _causes(self, roots: Iterable[Node]) -> set[Cause]:
        seen = set(roots)
        pending = list(seen)
        while pending:
            fresh = self._edges.get(pending.pop(), set()) - seen
            seen |= fresh
            pending += fresh
        return {node for node in seen if isinstance(node, Cause)}

    def _node(self, *sources: Node) -> Node:
        node = object()
        self._edges[node].update(sources)
        return node

    def _walk(self, body: scalar_tree.Body, control: Node) -> list[_Escape]:
        """`control` stands for all that decides whether the body runs."""
        escapes: list[_Escape] = []
        for statement in body:
            if found := self._statement(statement, control):
                escapes += found
                control = self._node(control, *(node for _, node in found))
        return escapes

    def _statement(self, statement: scalar_tree.Statement, control: Node) -> list[_Escape]:
        node = self._node(control, *self._reads(scalar_tree.operands(statement), control))
        self._statements[statement.location].append(node)
        if variable := scalar_tree.assigned(statement):
            self._edges[variable].add(node)
        match statement:
            case scalar_tree.Store() | scalar_tree.Atomic():
                self._edges[node].update(self._access(statement.place, control))
                self._edges[statement.place.memory, statement.place.leaf].add(node)
                is_shared = statement.place.memory in self._buffers
                if isinstance(statement, scalar_tree.Atomic) and statement.result and is_shared:
                    # It sees what other workgroups did.
                    self._edges[statement.result].add(GROUPS)
                    if statement.operator == "add":  # A ticket is as good as an ID.
                        self._edges[statement.result].add(Cause("axis", "x"))
            case scalar_tree.CheckIndex(index=index, extent=extent):
                parts = ([index], [] if isinstance(extent, int) else [extent])
                chosen, bound = (self._node(*self._reads(part, control)) for part in parts)
                indexing = _Indexing(statement.name, chosen, bound, control)
                self._indexings[statement.location].append(indexing)
            case scalar_tree.SubgroupOperation():
                self._edges[node].add(SUBGROUPS)
            case scalar_tree.Barrier():
                self._edges["barriers"].add(node)
                self._edges[node].update([SUBGROUPS] * (statement.scope == "subgroup"))
            case scalar_tree.If():
                return self._walk(statement.then, node) + self._walk(statement.otherwise, node)
            case scalar_tree.While():
                escapes = self._walk(statement.body, node)
                self._edges[node].update(cause for _, cause in escapes)  # They end later turns.
                ended_here = (scalar_tree.Break, scalar_tree.Continue)
                return [each for each in escapes if not isinstance(each[0], ended_here)]
            case scalar_tree.Block(label=label):
                escapes = self._walk(statement.body, control)
                return [each for each in escapes if getattr(each[0], "label", None) is not label]
        return [(statement, control)] if isinstance(statement, scalar_tree.Jump) else []

    def _reads(self, roots: Iterable[scalar_tree.Expression], control: Node) -> Iterator[Node]:
        for part in scalar_tree.expressions(*roots):
            match part:
                case scalar_tree.Read():
                    yield part.variable
                case scalar_tree.Extent():
                    yield self._extent(part.memory)
                case scalar_tree.Load():
                    yield from self._access(part.place, control)
                case scalar_tree.BuiltIn(name="num_workgroups"):
                    yield GROUPS
                case scalar_tree.BuiltIn() if part.name in _PLACES:
                    yield Cause("axis", "xyz"[part.axis or 0])
                case scalar_tree.BuiltIn() if "subgroup" in part.name:
                    yield SUBGROUPS

    def _access(self, place: scalar_tree.Place, control: Node) -> tuple[Node, ...]:
        """Gives what its value comes from."""
        memory, offset = place.memory, None
        contents: tuple[Node, ...] = ((memory, place.leaf),)
        if memory in self._buffers:
            if memory.rank == 1 and isinstance(first := place.indices[0], scalar_tree.Constant):
                leaf = layout.leaves(memory.element)[place.leaf]
                offset = int(first.value) * layout.stride(memory.element) + leaf.offset
            contents += (Cause("value", self._buffers[memory], offset),)
        index = self._node(*self._reads(place.indices, control))
        indexing = _Indexing(memory.name, index, self._extent(memory), control)
        self._indexings[place.location].append(indexing)
        return contents

    def _extent(self, memory: scalar_tree.Memory) -> Node:
        return Cause("size", self._buffers[memory]) if memory in self._buffers else memory
