"""Makes a kernel safe for a device to run: adds its guards, and fits it to the call.

The result is a structured tree again, so a device runs the same printer's text as an export shows.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

from gpucourse.frontends.python import definition_of, read_helper
from gpucourse.language import traversal, tree
from gpucourse.language.operators import BarrierScope, Id, Operator
from gpucourse.language.types import BOOL, I32, U32, BufferType, Matrix, Vector, element_of
from gpucourse.targets.c_like import checks, composites
from gpucourse.targets.c_like.nodes import apply, cast, literal, read
from gpucourse.targets.guards import COSTLY_TURN, UNWATCHED_TURNS, Guard

_SUBGROUP_IDS = (Id.SUBGROUP_SIZE, Id.SUBGROUP_INVOCATION_ID, Id.SUBGROUP_ID, Id.NUM_SUBGROUPS)


def merged(kernel: tree.Kernel, same_as: Mapping[int, int]) -> tree.Kernel:
    """For a call that passes one buffer twice: the later parameter gives way to the earlier."""
    buffers = dict(enumerate(kernel.parameters))
    memories = {vars(buffers[a])["memory"]: vars(buffers[b])["memory"] for a, b in same_as.items()}

    def change(node: traversal.Node) -> traversal.Node:
        if isinstance(node, tree.Element | tree.Extent) and node.memory in memories:
            return replace(node, memory=memories[node.memory])
        return node

    parameters = tuple(
        replace(x, type=replace(x.type, read_only=False))
        if isinstance(x, tree.BufferParameter) and number in same_as.values()
        else x
        for number, x in buffers.items()
        if number not in same_as
    )
    return replace(kernel, parameters=parameters, body=traversal.transformed(kernel.body, change))


class Guarded:
    """`kernel` has its guards, and after its own parameters: `faults`, `turn_limit` and `grid`."""

    def __init__(
        self,
        kernel: tree.Kernel,
        register: Callable[[Guard], int],
        is_folded: bool,
        checks_subgroups: bool = True,
        after_bad_index: tree.Body = (),
        proves_barriers: bool = False,
    ) -> None:
        self._after_bad_index, self._proves_barriers = after_bad_index, proves_barriers
        at = self._at = kernel.location
        self._source, self._register = kernel, register
        self._faults = tree.Memory("faults", "buffer", I32, 1, (), at)
        self._turns = tree.Memory("turns", "local", I32, 1, (4,), at)
        self._limit = tree.Variable("turn_limit", I32)
        self._functions: dict[object, tree.Function] = {}
        self.grid = tree.Variable("grid", Vector(I32, 3))
        self.can_fault = False

        nodes = list(traversal.nodes(*traversal.bodies(kernel.body)))
        body = traversal.transformed(kernel.body, self._guarded)
        first: list[tree.Statement] = [
            tree.Declare(at, self._turns),
            tree.Assign(
                at,
                tree.Element(at, I32, self._turns, (literal(at, 3, I32),)),
                read(at, self._limit),
            ),
        ]
        if is_folded:
            first.append(self._leave_spare_workgroups())
        if checks_subgroups and any(
            isinstance(x, tree.Subgroup) or getattr(x, "id", None) in _SUBGROUP_IDS for x in nodes
        ):
            first.append(self._check_subgroup())
        faults = tree.BufferParameter("faults", BufferType(I32), self._faults)
        self.kernel = replace(
            kernel,
            parameters=(*kernel.parameters, faults, self._limit, self.grid),
            arrays=(*kernel.arrays, self._turns),
            body=(*first, *body),
        )

    def _call(
        self, check: Callable[..., object], *given: tree.Expression | tree.Memory
    ) -> tree.Call:
        kinds = tuple(x if isinstance(x, tree.Memory) else x.type for x in given)
        if (check, kinds) not in self._functions:
            function = read_helper(definition_of(check, {}), kinds, self._at)
            if check is checks.inside:
                *report, substitute = function.body
                function = replace(function, body=(*report, *self._after_bad_index, substitute))
            self._functions[check, kinds] = function
        function, arguments = (
            self._functions[check, kinds],
            [x for x in given if isinstance(x, tree.Expression)],
        )
        return tree.Call(arguments[0].location, function.result, function, tuple(arguments))

    def _site(self, guard: Guard) -> tree.Expression:
        self.can_fault = True
        return literal(guard.location, self._register(guard), I32)

    def _guarded(self, node: traversal.Node) -> traversal.Node:
        guards, at = self._source.guards, node.location
        match node:
            case tree.Assert(_, condition, text):
                site = self._site(Guard("assertion", at, text))
                return tree.Evaluate(at, self._call(checks.require, condition, site, self._faults))
            case tree.While() | tree.For() if guards is not tree.Guards.NONE:
                return self._watched(node)
            case _ if guards is not tree.Guards.ALL:
                return node
            case tree.Element():
                return self._element(node)
            case tree.CheckIndex(_, name, index, extent):
                limit = literal(at, extent, I32) if isinstance(extent, int) else extent
                return tree.Evaluate(at, self._inside(index, limit, 0, name))
            case tree.Choose(index=index) if not self._source.possible(index):
                last = literal(at, len(node.options) - 1, U32)  # A CheckIndex reports a bad one.
                return replace(node, index=cast(apply(Operator.MIN, cast(index, U32), last), I32))
            case tree.Component(owner=tree.Expression(type=Vector() | Matrix() as kind)):
                extents = (kind.length,) if isinstance(kind, Vector) else (kind.rows, kind.columns)
                pairs = zip(node.indices, extents, strict=True)
                return replace(
                    node,
                    indices=tuple(
                        self._inside(x, literal(at, n, I32), 0, node.spelling) for x, n in pairs
                    ),
                )
            case tree.Operation(operator=Operator.FLOOR_DIVIDE | Operator.MODULO, operands=(a, b)):
                numbers, scalar = self._source.possible(b), element_of(b.type)
                if scalar.is_integer and not scalar.is_abstract and (0 in numbers or not numbers):
                    return replace(node, operands=(a, self._nonzero(b)))
        return node

    def _nonzero(self, divisor: tree.Expression) -> tree.Expression:
        site = self._site(Guard("division", divisor.location))
        return self._call(checks.nonzero, divisor, site, self._faults)

    def _inside(
        self,
        index: tree.Expression,
        extent: tree.Expression,
        instead: tree.Expression | int,
        name: str,
        axis: int | None = None,
    ) -> tree.Expression:
        at, numbers, limits = (
            index.location,
            self._source.possible(index),
            self._source.possible(extent),
        )
        if numbers and limits and all(0 <= number < limits[0] for number in numbers):
            return cast(index, I32)
        if element_of(index.type).bits == 64:
            index = self._call(checks.as_index, index)
        other = literal(at, instead, I32) if isinstance(instead, int) else instead
        site = self._site(Guard("index", at, name, axis))
        return self._call(checks.inside, cast(index, I32), extent, other, site, self._faults)

    def _element(self, node: tree.Element) -> tree.Element:
        """An access outside a buffer goes to the spare element after its end."""
        at, memory = node.location, node.memory
        extents = [tree.Extent(at, I32, memory, axis) for axis in range(memory.rank)]
        if memory.rank == 1:
            instead = 0 if memory.shape else extents[0]
            return replace(
                node, indices=(self._inside(node.indices[0], extents[0], instead, memory.name),)
            )
        lets: list[tree.Statement] = []

        def held(value: tree.Expression) -> tree.Expression:
            variable = tree.Variable("index", value.type, tree.Role.ALIAS)
            lets.append(tree.Let(at, (variable,), (value,)))
            return read(at, variable)

        given = node.indices if len(node.indices) > 1 else composites.leaves(held(node.indices[0]))
        indices = [
            held(self._inside(index, extent, 0 if memory.shape else -1, memory.name, axis))
            for axis, (index, extent) in enumerate(zip(given, extents, strict=True))
        ]
        if not memory.shape:
            lowest = indices[0]
            for index in indices[1:]:
                lowest = apply(Operator.MIN, lowest, index)
            is_outside = held(apply(Operator.LESS, lowest, 0))
            spare = [extents[0], *(literal(at, 0, I32) for _ in extents[1:])]
            indices = [
                apply(Operator.SELECT, is_outside, *pair)
                for pair in zip(spare, indices, strict=True)
            ]
        return replace(
            node, indices=(tree.Sequence(at, I32, tuple(lets), indices[0]), *indices[1:])
        )

    def _watched(self, loop: tree.While | tree.For) -> tree.Statement:
        at = loop.location
        turn = loop.body
        if isinstance(loop, tree.While):
            turn = (tree.Evaluate(at, loop.condition), *turn, *loop.continuing)
        nodes = list(traversal.nodes(*traversal.bodies(turn)))
        trips = self._trips(loop) * math.prod(
            self._trips(x) for x in nodes if isinstance(x, tree.For | tree.While)
        )
        if trips <= UNWATCHED_TURNS:
            return loop
        # Loops that must be left together have a count of their own, on which all agree.
        scopes = {x.scope for x in nodes if isinstance(x, tree.Barrier)}
        has_meeting = bool(scopes) or any(isinstance(x, tree.Subgroup) for x in nodes)
        if scopes and self._proves_barriers:
            return self._counted_in_a_variable(loop)
        who = 2 if scopes - {BarrierScope.SUBGROUP} else int(has_meeting)
        atomics = (x for x in nodes if isinstance(x, tree.Atomic))
        is_costly = has_meeting or any(
            getattr(x.target, "memory", None) is not self._faults for x in atomics
        )
        numbers = (literal(at, n, I32) for n in (who, COSTLY_TURN if is_costly else 1))
        site = self._site(Guard("loop", at))
        ended = self._call(checks.ran_away, *numbers, site, self._turns, self._faults)
        return replace(loop, body=(tree.If(at, ended, (tree.Break(at),)), *loop.body))

    def _counted_in_a_variable(self, loop: tree.While | tree.For) -> tree.Statement:
        """A browser takes no barrier after a `break` that depends on memory, as `turns` is."""
        at, site = loop.location, self._site(Guard("loop", loop.location))
        spent = read(at, tree.Variable("spent", I32, tree.Role.TEMPORARY))
        report = self._call(checks.require, literal(at, 0, BOOL), site, self._faults)
        is_over = apply(Operator.GREATER_EQUAL, spent, read(at, self._limit))
        watch = (
            tree.If(at, is_over, (tree.Evaluate(at, report), tree.Break(at))),
            tree.Assign(at, spent, apply(Operator.ADD, spent, COSTLY_TURN)),
        )
        start = tree.Assign(at, spent, literal(at, 0, I32))
        return tree.Block(at, tree.Label("watched"), (start, replace(loop, body=watch + loop.body)))

    def _trips(self, loop: tree.While | tree.For) -> float:
        bounds = (
            [self._source.possible(x) for x in (loop.start, loop.stop, loop.step)]
            if isinstance(loop, tree.For)
            else []
        )
        if not bounds or any(len(numbers) != 1 for numbers in bounds):
            return math.inf
        (start,), (stop,), (step,) = bounds
        return max(1, (stop - start) / step)

    def _leave_spare_workgroups(self) -> tree.Statement:
        at = self._at
        x, y, z = composites.leaves(read(at, self.grid))
        count = apply(Operator.MULTIPLY, apply(Operator.MULTIPLY, x, y), z)
        is_spare = apply(Operator.GREATER_EQUAL, tree.ThreadId(at, I32, Id.WORKGROUP_INDEX), count)
        return tree.If(at, is_spare, (tree.Return(at),))

    def _check_subgroup(self) -> tree.Statement:
        at, names = (
            self._at,
            (Id.SUBGROUP_INVOCATION_ID, Id.LOCAL_INVOCATION_INDEX, Id.SUBGROUP_SIZE),
        )
        ids = (tree.ThreadId(at, I32, name) for name in names)
        count, site = (
            literal(at, math.prod(self._source.workgroup_size), I32),
            self._site(Guard("subgroup", at)),
        )
        return tree.Evaluate(at, self._call(checks.check_subgroup, *ids, count, site, self._faults))
