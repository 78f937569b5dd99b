"""The heads of counted loops. Each function gives the head, and the lines that start the body."""

from __future__ import annotations

from collections import Counter

from gpucourse.language import traversal, tree
from gpucourse.language.operators import Operator
from gpucourse.language.types import BOOL, I32, Scalar, element_of
from gpucourse.targets.c_like import composites, constants, types
from gpucourse.targets.c_like.expressions import ExpressionWriter
from gpucourse.targets.c_like.module import Line, Module
from gpucourse.targets.c_like.nodes import (
    Infix,
    Native,
    apply,
    cast,
    is_cheap,
    literal,
    read,
    sharing,
)
from gpucourse.targets.c_like.precedence import Level

_NAMES = ("i", "stop", "step")


def counted(
    out: ExpressionWriter, loop: tree.For, is_own: bool, changed: Counter[tree.Variable | None]
) -> tuple[str, list[Line], tree.Variable]:
    """Also gives the counter. `is_own`: nothing after the loop reads its variable. `changed` is
    what its body assigns."""
    module, dialect, at = out.module, out.module.dialect, loop.location
    kind, ranges = element_of(loop.start.type), module.ranges

    def is_steady(bound: tree.Expression) -> bool:
        return not any(
            isinstance(x, tree.Element | tree.Call | tree.Atomic | tree.Subgroup | tree.Sequence)
            or (isinstance(x, tree.Read) and (changed[x.variable] or x.variable is loop.variable))
            for x in traversal.nodes(bound)
        )

    def evaluated(bound: tree.Expression, name: str, is_kept: bool) -> tree.Expression:
        return (
            bound
            if is_kept
            else Native(at, bound.type, out.saved(out.code(bound), bound.type, name).text)
        )

    start = evaluated(loop.start, "start", not module.has_effects(loop.start, loop.stop, loop.step))
    stop = evaluated(loop.stop, "stop", is_steady(loop.stop))
    is_simple = is_cheap(loop.step) or len(module.kernel.possible(loop.step)) == 1
    step = evaluated(loop.step, "step", is_steady(loop.step) and is_simple)
    is_direct = is_own and not changed[loop.variable] and loop.variable.type == kind
    variable = loop.variable if is_direct else tree.Variable(f"next_{loop.variable.name}", kind)
    if not any(isinstance(x, tree.Read) and x.variable is loop.variable for x in module.nodes):
        is_direct, variable = True, tree.Variable(loop.variable.name, kind)
    counter, name = read(at, variable), out.variable(variable)

    first, last, stride = (ranges.of(x) for x in (loop.start, loop.stop, loop.step))
    is_up, is_down = stride.low > 0, stride.high < 0
    size = literal(at, -stride.low, kind) if stride.low == stride.high < 0 else cast(step, kind)
    sign = "-" if stride.low == stride.high < 0 else "+"
    reach = last.high + stride.high - 1 if is_up else last.low + stride.low + 1
    condition: tree.Expression = apply(Operator.LESS if is_up else Operator.GREATER, counter, stop)
    if not (is_up or is_down):
        condition = _has_more(module, counter, stop, step)
    # A step past the end of the type must end the loop, not start it over.
    if (is_up or is_down) and kind.lowest <= reach <= kind.highest:
        advance = _advance(name, sign, out.code(size).text)
    elif (is_up and first.low >= 0) or (sign == "-" and last.low >= 0):
        left = Infix(at, kind, "-", *((stop, counter) if is_up else (counter, stop)))
        advance = _advance(name, sign, out.code(apply(Operator.MIN, size, left)).text)
    else:
        advance = f"{name} = {out.code(_following(module, counter, stop, step)).text}"
    head = _head(out, kind, name, out.code(start).text, out.code(condition).text, advance)
    if is_direct:
        return head, [], variable
    own, value = (
        out.variable(loop.variable),
        out.code(cast(counter, element_of(loop.variable.type))),
    )
    target = out.declaration(dialect.mutable, loop.variable.type, own) if is_own else own
    return head, [Line(f"{target} = {value.text};", at)], variable


def static(out: ExpressionWriter, loop: tree.StaticFor) -> tuple[str, list[Line]]:
    module, dialect, at = out.module, out.module.dialect, loop.location
    if dialect.unroll:
        out.write(dialect.unroll)
    numbers = [module.kernel.possible(value) for turn in loop.turns for value in turn]
    stride = numbers[1][0] - numbers[0][0]
    is_range = len(loop.variables) == 1 and types.concrete(loop.variables[0].type) == I32 and stride
    is_range = is_range and numbers == [(numbers[0][0] + k * stride,) for k in range(len(numbers))]
    if is_range and abs(numbers[-1][0] + stride) <= I32.highest:
        variable, ends = (
            loop.variables[0],
            (numbers[0][0], numbers[-1][0] + (1 if stride > 0 else -1)),
        )
        bounds = loop.bounds[:2] or [literal(at, end, I32) for end in ends]
        start, stop = (out.code(cast(bound, I32)).within(Level.SUM) for bound in bounds)
        name, sign = out.variable(variable), "+" if stride > 0 else "-"
        advance = _advance(name, sign, str(abs(stride)))
        test = f"{name} {'<' if stride > 0 else '>'} {stop}"
        return _head(out, I32, name, start, test, advance), []
    turn = tree.Variable("turn", I32)
    name = out.variable(turn)
    with out.into([]) as first:
        for variable, column in zip(loop.variables, zip(*loop.turns, strict=True), strict=True):
            kind = element_of(types.concrete(variable.type))
            options = tuple(constants.as_type(module, value, kind) for value in column)
            value = out.code(
                tree.Choose(at, kind, read(at, turn), options, f"{variable.name.upper()}_VALUES")
            )
            out.declare(dialect.immutable, kind, out.variable(variable), value.text)
    return _head(out, I32, name, "0", f"{name} < {len(loop.turns)}", f"{name}++"), first


def _advance(name: str, sign: str, size: str) -> str:
    return f"{name}{sign}{sign}" if size in ("1", "1u") else f"{name} {sign}= {size}"


def _has_more(module: Module, *given: tree.Expression) -> tree.Expression:
    def compute(
        i: tree.Expression, stop: tree.Expression, step: tree.Expression
    ) -> tree.Expression:
        ways = (apply(operator, i, stop) for operator in (Operator.LESS, Operator.GREATER))
        return apply(Operator.SELECT, apply(Operator.GREATER, step, 0), *ways)

    return composites.through_function(module, "is_before", BOOL, given, compute, names=_NAMES)


def _following(module: Module, *given: tree.Expression) -> tree.Expression:
    def compute(
        i: tree.Expression, stop: tree.Expression, step: tree.Expression
    ) -> tree.Expression:
        def chosen(following: tree.Expression) -> tree.Expression:
            return apply(Operator.SELECT, _has_more(module, i, following, step), following, stop)

        return sharing(
            [apply(Operator.ADD, i, cast(step, element_of(i.type)))], chosen, "following"
        )

    return composites.through_function(
        module,
        "next_in_range",
        given[0].type,
        given,
        compute,
        names=_NAMES,
        documentation="Takes a step, as Python's range does. One that wraps around ends the loop.",
    )


def _head(out: ExpressionWriter, kind: Scalar, name: str, start: str, test: str, step: str) -> str:
    counter = out.declaration(out.module.dialect.mutable, kind, name)
    return f"for ({counter} = {start}; {test}; {step}) {{"
