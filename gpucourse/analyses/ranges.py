"""Bounds on a kernel's integers, so that a target can leave out what only extremes would need."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from gpucourse.language import limits, traversal, tree
from gpucourse.language.operators import BIT_FUNCTIONS, COMPARISONS, Id, Operator
from gpucourse.language.parts import root_variable
from gpucourse.language.types import Scalar, Struct, element_of

_BIT_COUNTS = BIT_FUNCTIONS - {Operator.REVERSE_BITS}
_LARGE = 1 << 16  # A constant like this one is a hash's, not an index's.


class Bounds(NamedTuple):
    low: int
    high: int

    def within(self, low: int, high: int) -> bool:
        return low <= self.low and self.high <= high


def references(call: tree.Call) -> list[tree.Expression]:
    """The arguments that the call may change."""
    pairs = zip(call.function.parameters, call.arguments, strict=True)
    return [argument for parameter, argument in pairs if parameter.role is tree.Role.REFERENCE]


class Ranges:
    """Follows variables through assignments and calls, without regard to their order."""

    def __init__(self, kernel: tree.Kernel) -> None:
        self._kernel = kernel
        self._sources: dict[tree.Variable, list[tree.Expression | tree.For]] = defaultdict(list)
        self._changed_in_part: set[tree.Variable] = set()
        self._bounds: dict[object, Bounds] = {}
        bodies = traversal.bodies(kernel.body)
        for node in traversal.nodes(*bodies):
            self._note(node)
        self._changed_in_part.update(x for x in kernel.parameters if isinstance(x, tree.Variable))
        uniforms = {x for x in kernel.parameters if isinstance(x, tree.Variable)}
        self.data = uniforms - self._counting(list(traversal.nodes(*bodies))) | set(self._growing())
        while found := {
            variable
            for variable, sources in self._sources.items()
            if variable not in self.data
            and any(self.is_data(x) for x in sources if isinstance(x, tree.Expression))
        }:
            self.data |= found

    def _counting(self, nodes: list[traversal.Node]) -> set[tree.Variable]:
        """The variables that go into an index or a loop's bounds, or are compared with those."""
        found = _variables(*(x.indices for x in nodes if isinstance(x, tree.Element)))
        found |= _variables(*((x.start, x.stop, x.step) for x in nodes if isinstance(x, tree.For)))
        compared = [_variables(x) for x in nodes if getattr(x, "operator", None) in COMPARISONS]
        new = set(found)
        while new:
            sources = (x for variable in new for x in self._sources.get(variable, ()))
            new = _variables(*(x for x in sources if isinstance(x, tree.Expression))).union(
                *(together for together in compared if together & new)
            )
            new -= found
            found |= new
        return found

    def _growing(self) -> Iterator[tree.Variable]:
        """Those that are multiplied over and over, as a hash is. Doubling is a stride's way."""
        for variable, sources in self._sources.items():
            for node in traversal.nodes(*(x for x in sources if isinstance(x, tree.Expression))):
                if isinstance(node, tree.Operation) and node.operator is Operator.MULTIPLY:
                    is_own = any(isinstance(x, tree.Previous) for x in node.operands)
                    if (2,) not in map(self._kernel.possible, node.operands):
                        yield from [variable] * (is_own or variable in _variables(node))

    def is_data(self, expression: tree.Expression) -> bool:
        """Whether it comes from memory or a hash, and not just from IDs, sizes and counters."""
        for node in traversal.nodes(expression):
            if isinstance(node, tree.Element | tree.Atomic | tree.Subgroup | tree.Call):
                return True
            if isinstance(node, tree.Read) and node.variable in self.data:
                return True
            if isinstance(node, tree.Literal) and isinstance(node.value, int):
                if abs(node.value) >= _LARGE:
                    return True
        return False

    def of(self, expression: tree.Expression) -> Bounds:
        """For an integer, or for all the components of a vector of them."""
        if expression not in self._bounds:
            whole, found = _whole(expression), self.unwrapped(expression)
            self._bounds[expression] = found if found and found.within(*whole) else whole
        return self._bounds[expression]

    def unwrapped(self, expression: tree.Expression) -> Bounds | None:
        """Of the result that the expression would have if its last step did not wrap."""
        if numbers := self._kernel.possible(expression):
            if all(isinstance(number, int) for number in numbers):
                return Bounds(int(min(numbers)), int(max(numbers)))
        match expression:
            case tree.Read(variable=variable) if variable not in self._changed_in_part:
                return self._of_variable(variable, _whole(expression))
            case tree.Swizzle(owner=tree.ThreadId(id=name), positions=(axis,)):
                return self._of_id(name, self._kernel.workgroup_size[axis])
            case tree.ThreadId():
                return self._of_id(expression.id, None)
            case tree.Extent():
                return Bounds(0, 2**31 - 1)
            case tree.Swizzle(owner=value) | tree.Sequence(value=value) | tree.Convert(value=value):
                is_float = not isinstance(value.type, Struct) and element_of(value.type).is_float
                return None if is_float else self.of(value)
            case tree.Conditional():
                return _union([self.of(expression.if_true), self.of(expression.if_false)])
            case tree.Call(function=function):
                returns = (x for x in traversal.nodes(function.body) if isinstance(x, tree.Return))
                results = [self.of(x.value) for x in returns if x.value]
                return _union(results) if results else None
            case tree.Operation(operator=operator) if operator in _BIT_COUNTS:
                return Bounds(0, 64)
            case tree.Operation(operator=operator, operands=(left, right)):
                return _of_operation(operator, self.of(left), self.of(right))
        return None

    def _note(self, node: traversal.Node) -> None:
        pairs: list[tuple[tree.Variable, tree.Expression | tree.For]] = []
        match node:
            case tree.Assign(_, target, value) | tree.Update(_, target, value):
                if variable := root_variable(target):
                    pairs = [(variable, value)]
                    if isinstance(node, tree.Update) or not isinstance(target, tree.Read):
                        self._changed_in_part.add(variable)
            case tree.Let(_, variables, values):
                pairs = list(zip(variables, values, strict=True))
            case tree.Call(function=function, arguments=arguments):
                pairs = list(zip(function.parameters, arguments, strict=True))
                self._changed_in_part.update(filter(None, map(root_variable, references(node))))
            case tree.For(variable=variable):
                pairs = [(variable, node)]
        for variable, source in pairs:
            self._sources[variable].append(source)

    def _of_variable(self, variable: tree.Variable, whole: Bounds) -> Bounds:
        if variable not in self._bounds:
            self._bounds[variable] = whole  # For a variable that is computed from itself.
            found = [
                self._of_counter(source) if isinstance(source, tree.For) else self.of(source)
                for source in self._sources[variable]
            ]
            self._bounds[variable] = _union(found) if found else whole
        return self._bounds[variable]

    def _of_counter(self, loop: tree.For) -> Bounds:
        start, stop = self.of(loop.start), self.of(loop.stop)
        if self.of(loop.step).low > 0:
            return Bounds(start.low, max(start.low, stop.high - 1))
        return _union([start, Bounds(min(stop.low + 1, start.high), stop.high)])

    def _of_id(self, name: Id, extent: int | None) -> Bounds:
        x, y, z = self._kernel.workgroup_size
        workgroups = limits.DISPATCH_INVOCATIONS // (x * y * z)
        match name:
            case Id.LOCAL_INVOCATION_ID | Id.LOCAL_INVOCATION_INDEX | Id.SUBGROUP_ID:
                return Bounds(0, (extent or x * y * z) - 1)
            case Id.WORKGROUP_ID | Id.WORKGROUP_INDEX:
                return Bounds(0, workgroups - 1)
            case Id.NUM_WORKGROUPS:
                return Bounds(1, workgroups)
            case Id.SUBGROUP_INVOCATION_ID:
                return Bounds(0, 127)
            case Id.SUBGROUP_SIZE | Id.NUM_SUBGROUPS | Id.WORKGROUP_SIZE:
                return Bounds(1, max(128, x * y * z))
        return Bounds(0, limits.DISPATCH_INVOCATIONS - 1)


def _variables(*roots: object) -> set[tree.Variable]:
    return {node.variable for node in traversal.nodes(*roots) if isinstance(node, tree.Read)}


def _whole(expression: tree.Expression) -> Bounds:
    kind = Scalar("i", 64) if isinstance(expression.type, Struct) else element_of(expression.type)
    if kind.kind == "b":
        return Bounds(0, 1)
    is_sized = kind.is_integer and not kind.is_abstract
    return Bounds(kind.lowest, kind.highest) if is_sized else Bounds(-(2**300), 2**300)


def _union(bounds: list[Bounds]) -> Bounds:
    return Bounds(min(each.low for each in bounds), max(each.high for each in bounds))


def _of_operation(operator: Operator, a: Bounds, b: Bounds) -> Bounds | None:
    match operator:
        case Operator.ADD:
            return Bounds(a.low + b.low, a.high + b.high)
        case Operator.SUBTRACT:
            return Bounds(a.low - b.high, a.high - b.low)
        case Operator.MULTIPLY:
            products = [x * y for x in a for y in b]
            return Bounds(min(products), max(products))
        case Operator.FLOOR_DIVIDE if b.low > 0:
            quotients = [x // y for x in a for y in b]
            return Bounds(min(quotients), max(quotients))
        case Operator.MODULO if b.low >= 0:
            return Bounds(0, max(b.high - 1, 0))
        case Operator.MIN:
            return Bounds(min(a.low, b.low), min(a.high, b.high))
        case Operator.MAX:
            return Bounds(max(a.low, b.low), max(a.high, b.high))
        case Operator.BIT_AND if max(a.low, b.low) >= 0:
            return Bounds(0, min(x.high for x in (a, b) if x.low >= 0))
        case Operator.BIT_OR | Operator.BIT_XOR if min(a.low, b.low) >= 0:
            return Bounds(0, (1 << max(a.high, b.high).bit_length()) - 1)
        case Operator.SHIFT_RIGHT if a.low >= 0:
            return Bounds(0, a.high >> b.low if b.within(0, 31) else a.high)
        case Operator.SHIFT_LEFT if a.low >= 0 and b.within(0, 31):
            return Bounds(a.low << b.low, a.high << b.high)
    return None
