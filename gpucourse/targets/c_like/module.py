"""The text that is being written for one kernel: its declarations, and what stands in its way."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from gpucourse.analyses.ranges import Ranges
from gpucourse.analyses.wgsl_uniformity import Differs, doubts_of
from gpucourse.frontends.python import definition_of, read_helper
from gpucourse.language import traversal, tree
from gpucourse.language.operators import Operator
from gpucourse.language.source import Location
from gpucourse.language.types import Scalar, Type
from gpucourse.targets.c_like.dialect import Dialect
from gpucourse.targets.c_like.names import Names, in_ascii
from gpucourse.targets.c_like.nodes import Native, Rough, substituted
from gpucourse.targets.c_like.precedence import Code

Severity = Literal["blocks", "needs", "cautions"]


@dataclass(frozen=True)
class Objection:
    severity: Severity
    location: Location
    reason: str  # With what to write instead.


@dataclass(frozen=True)
class Line:
    text: str
    location: Location | None = None  # What it was written from.

    def indented(self) -> Line:
        return replace(self, text=f"    {self.text}".rstrip())


@dataclass(frozen=True)
class Choices:
    """How to write this kernel, where the analyses or a device decide that."""

    uniform_loads: frozenset[tuple[tree.Memory, Location]] = frozenset()
    read_only: frozenset[tree.Memory] = frozenset()  # Beyond those that are declared so.
    trusts_subgroups: bool = False  # Whether they meet where WGSL cannot prove that they do.
    # For the device webgpu. Its buffers are longer than their contents, so their lengths are
    # passed. And wgpu has faults of its own to keep clear of.
    is_for_wgpu: bool = False
    # For any device, whose grid may be folded.
    grid: tree.Variable | None = None  # The uniform with the workgroups that were asked for.
    subgroup_size: int | None = None  # Where it is known, and checked as the kernel runs.
    exact_maths: bool = False  # Whether `/`, `sqrt` and their like get the reference's exact cases.
    already_exact: frozenset[Operator] = frozenset()  # Those of them that need no help.
    avoid: frozenset[str] = frozenset()  # The target's own functions that the text calls.


def lent_arrays(kernel: tree.Kernel) -> set[tree.Memory]:
    """The local arrays that are not one function's own: several use them, or they are private."""
    users: Counter[tree.Memory] = Counter()
    for body in traversal.bodies(kernel.body):
        nodes = traversal.nodes(body)
        users.update({x.memory for x in nodes if isinstance(x, tree.Element | tree.Declare)})
    declared = (x.memory for x in kernel.body if isinstance(x, tree.Declare))
    lines = range(kernel.location.line, kernel.last_line + 1)
    outside = {x for x in declared if kernel.browser and x.location.line not in lines}
    return {x for x in kernel.arrays if x.space == "local" and (users[x] > 1 or x in outside)}


class Module:
    def __init__(self, kernel: tree.Kernel, dialect: Dialect, choices: Choices) -> None:
        self.kernel, self.dialect, self.choices = kernel, dialect, choices
        self.ranges = Ranges(kernel)
        self.objections: dict[Objection, None] = {}
        self.features: set[str] = set()  # Names of types and extensions that the text uses.
        self.types: dict[Hashable, list[Line]] = {}
        self.constants: dict[Hashable, list[Line]] = {}
        self.functions: dict[Hashable, list[Line]] = {}  # Each after those that it calls.
        # Of the functions that nobody wrote, the depth of the calls below each, and its name.
        self.support: dict[Hashable, tuple[int, str]] = {}
        self.remarks: dict[tree.Memory, str] = {}  # The comment beside a shared array.
        # Extents as the text spells them, by name where the source does.
        self.shapes: dict[tree.Memory, list[str]] = {}
        self.workgroup_size: list[str] = []
        self.called: set[str] = set()  # The target's own functions.
        self.ids: dict[str, str] = {}  # The entry point's parameters, by name.
        self.declared: set[str] = set()  # In any scope.
        self.names = Names(self._is_reserved_outside, lambda name: False, self.declared)
        self.uniforms: dict[tree.Variable, Code] = {}  # How the text reads each from its block.
        self.atomic_words: dict[tree.Memory, Scalar | None] = {}  # See `memory.atomic_word`.
        self._made: dict[Hashable, tree.Function] = {}
        self._effects: dict[tree.Function, bool] = {}

        bodies = traversal.bodies(kernel.body)
        self.nodes = list(traversal.nodes(*bodies))
        variables = [x.variable for x in self.nodes if isinstance(x, tree.Read | tree.For)]
        variables += [x for x in kernel.parameters if isinstance(x, tree.Variable)]
        self._local_names = frozenset(in_ascii(variable.name) for variable in variables)
        self.lent = lent_arrays(kernel)
        # The names that a host program sees come first, so that they are the ones left unchanged.
        self.entry_point = self.names.of(kernel, kernel.name)
        for parameter in kernel.parameters:
            if isinstance(parameter, tree.BufferParameter):
                self.names.of(parameter.memory, parameter.name)
        # The uniforms that helpers read without being given them, as WGSL's may.
        seen = {getattr(x, "variable", None) for x in traversal.nodes(*bodies[1:])}
        uniforms = (x for x in kernel.parameters if isinstance(x, tree.Variable))
        self.global_uniforms = {x: self.names.of(x, x.name) for x in uniforms if x in seen}

    @cached_property
    def lines_in_branches(self) -> set[int]:
        """Where only some lanes may come to a subgroup operation, which only WGSL allows."""
        meetings = doubts_of(self.kernel, self.lent) if self.kernel.browser else {}
        return {
            meeting.location.line
            for meeting, doubts in meetings.items()
            if isinstance(meeting, tree.Subgroup) and Differs.BY_LANE in doubts
        }

    def name(self, key: Hashable, wish: str, otherwise: str = "") -> str:
        """A name outside functions, which no variable of the kernel has."""
        taken = self._local_names | self.declared
        return self.names.of(key, otherwise if otherwise and wish in taken else wish, taken)

    def is_reserved(self, name: str) -> bool:
        return (
            name in self.dialect.reserved or name in self.choices.avoid or self.is_type_name(name)
        )

    def is_type_name(self, name: str) -> bool:
        return bool(self.dialect.type_names.fullmatch(name))

    def note(self, severity: Severity, location: Location, reason: str) -> None:
        self.objections[Objection(severity, location.whole_line, reason)] = None

    def helper(
        self,
        function: Callable[..., object],
        *arguments: tree.Expression,
        rough: Operator | None = None,
    ) -> tree.Call:
        """A call of one of `helpers`, which are written in the kernel language.

        Inside it, the operator `rough` is the target's own, and does not lead to it again.
        """
        at, kinds = arguments[0].location, tuple(argument.type for argument in arguments)

        def make() -> tree.Function:
            written = read_helper(definition_of(function, {}), kinds, at)
            return replace(written, body=substituted(written.body, as_rough))

        def as_rough(node: object) -> object | None:
            if type(node) is not tree.Operation or node.operator is not rough:
                return None
            return Rough(at, node.type, node.operator, substituted(node.operands, as_rough))

        written = self.made((function, kinds), make)
        return tree.Call(at, written.result, written, arguments)

    def made(self, key: Hashable, make: Callable[[], tree.Function]) -> tree.Function:
        """A function that nobody wrote, made once."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def native(
        self,
        at: Location,
        kind: Type,
        template: str,
        *operands: tree.Expression,
        acts: bool = False,
    ) -> Native:
        """From one of the dialect's templates."""
        for name in re.findall(r"(\w+)(?:<\w*>)?\(", template):
            self.called.add(name)
            if name in self.dialect.library and name not in self.functions:
                source = self.dialect.library[name].strip()
                self.native(at, kind, source.partition("{")[2])  # What it calls in turn.
                self.functions[name] = [Line(text) for text in source.split("\n")]
                self.support[name] = 0, ""
        return Native(at, kind, template, operands, acts)

    def has_effects(self, *roots: object) -> bool:
        """Whether evaluating these may write, wait, or meet other invocations."""
        for node in traversal.nodes(*roots):
            if isinstance(node, tree.Atomic | tree.Subgroup | tree.Barrier | tree.Fence):
                return True
            if isinstance(node, Native) and node.acts:
                return True
            if isinstance(node, tree.Assign | tree.Update):
                if any(isinstance(part, tree.Element) for part in traversal.nodes(node.target)):
                    return True
            if isinstance(node, tree.Call) and self._function_has_effects(node.function):
                return True
        return False

    def _function_has_effects(self, function: tree.Function) -> bool:
        if function not in self._effects:
            is_method = any(x.role is tree.Role.REFERENCE for x in function.parameters)
            self._effects[function] = is_method or self.has_effects(function.body)
        return self._effects[function]

    def _is_reserved_outside(self, name: str) -> bool:
        return self.is_reserved(name) or name in (
            *self.dialect.reserved_outside_functions,
            *self.dialect.library,
        )
