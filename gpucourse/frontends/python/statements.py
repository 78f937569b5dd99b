"""Reads the statements of a kernel or a helper. Loops over constants are in `static_loops`."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from gpucourse.frontends.python import assignments, refusals, static_loops
from gpucourse.frontends.python.comments import comments_before
from gpucourse.frontends.python.constants import TurnsDiffer
from gpucourse.frontends.python.conversion import common_scalar, convert, typed
from gpucourse.frontends.python.expressions import CallReader, ExpressionReader
from gpucourse.frontends.python.scope import Scope
from gpucourse.frontends.python.values import Range, Value, expressions_in
from gpucourse.language import traversal, tree
from gpucourse.language.source import Location


@dataclass(frozen=True)
class EndlessLoop:
    location: Location
    names: tuple[str, ...]  # In its condition.


class StatementReader:
    def __init__(self, scope: Scope, read_call: CallReader) -> None:
        self.scope = scope
        self.builder = scope.builder
        self.expressions = ExpressionReader(scope, read_call)
        self.endless: EndlessLoop | None = None
        self._static_branches = 0

    def block(self, nodes: Sequence[ast.stmt]) -> bool:
        """Reads statements, and tells whether execution can go on after them."""
        for node in nodes:
            with self.builder.at(self.scope.location(node.lineno)):
                if not self.scope.called_at:
                    last = node.lineno if hasattr(node, "body") else node.end_lineno or 0
                    self.builder.block += comments_before(self.scope.definition, node.lineno, last)
                if not self._statement(node):
                    return False
        return True

    def _statement(self, node: ast.stmt) -> bool:
        builder, read = self.builder, self.expressions
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case ast.Expr():
                self._discard(node.value)
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
                assignments.read(read, node)
            case ast.Assert():
                self._assert(node)
            case ast.If():
                return self._if(node)
            case ast.While() | ast.For() if node.orelse:
                raise builder.error("A loop cannot have an `else` here. Use a flag.")
            case ast.While():
                return self._while(node)
            case ast.For():
                return self._for(node)
            case ast.Break() | ast.Continue():
                self._jump(isinstance(node, ast.Break))
                return False
            case ast.Return():
                self._return(read.value(node.value) if node.value else None)
                return False
            case _:
                raise builder.error(refusals.syntax(node))
        return True

    def _discard(self, node: ast.expr) -> None:
        self.expressions.discarded = node
        value = self.expressions.value(node)
        if not isinstance(node, ast.Call):
            hint = "To call it, add `()`." if callable(value) else "Assign it to something."
            raise self.builder.error(f"This line has no effect. {hint}")
        for part in filter(traversal.has_effects, expressions_in(value)):
            self.builder.emit(tree.Evaluate(self.builder.location, part))

    def _assert(self, node: ast.Assert) -> None:
        builder = self.builder
        if isinstance(node.test, ast.Tuple):
            raise builder.error('Write `assert condition, "text"`, without brackets around both.')
        condition = self.expressions.condition(node.test)
        is_formatted = isinstance(node.msg, ast.JoinedStr)
        text = self.expressions.value(node.msg) if node.msg and not is_formatted else ""
        if is_formatted or not isinstance(text, str):
            raise builder.error("The message of an `assert` is plain text. To see values, `print`.")
        builder.emit(tree.Assert(builder.location, condition, text))

    @contextmanager
    def _branch(self, block: list[tree.Statement]) -> Iterator[None]:
        """Reads code that may not run."""
        scope = self.scope
        before = dict(scope.holds)
        scope.open_branches += 1
        try:
            with self.builder.into(block):
                yield
        finally:
            scope.open_branches -= 1
            scope.holds = before

    def _if(self, node: ast.If) -> bool:
        builder = self.builder
        condition = self.expressions.condition(node.test)
        answers = builder.constants.possible(condition)
        if len(answers) == 1:
            builder.settled(condition)
            return self.block(node.body if answers[0] else node.orelse)
        is_static = bool(answers)
        builder.saw_static_branch |= is_static
        bodies, held = [], []
        self._static_branches += is_static
        try:
            for nodes in (node.body, node.orelse):
                body: list[tree.Statement] = []
                with self._branch(body):
                    if self.block(nodes):
                        held.append(self.scope.holds)
                bodies.append(tuple(body))
        finally:
            self._static_branches -= is_static
        builder.emit(tree.If(builder.location, condition, *bodies))
        if len(held) == 1:
            self.scope.holds = held[0]
        return bool(held)

    def _while(self, node: ast.While) -> bool:
        builder = self.builder
        body: list[tree.Statement] = []
        with self._branch(body), self.scope.loop(None):
            condition = self.expressions.condition(node.test)
            condition = tree.after(body[:], condition)
            body.clear()
            self.block(node.body)
        builder.emit(tree.While(builder.location, condition, tuple(body)))
        if builder.constants.possible(condition) != (True,) or _breaks(tuple(body)):
            return True
        names = (part.id for part in ast.walk(node.test) if isinstance(part, ast.Name))
        own = tuple(name for name in names if name in self.scope.variables)
        self.endless = EndlessLoop(builder.location, own)
        return False

    def _for(self, node: ast.For) -> bool:
        builder = self.builder
        items = self.expressions.value(node.iter)
        if isinstance(items, tuple):
            return static_loops.read(self.expressions, self.block, node, items)
        if not isinstance(items, Range) or not isinstance(node.target, ast.Name):
            raise builder.error(
                "A `for` loop runs one name over a range, as in `for k in range(n):`, or over a "
                "tuple. For all of an array, write `for k in range(len(array)):`. Usually, though, "
                "each invocation finds one element of its own through `t`."
            )
        start, stop, step = items.bounds
        kind = common_scalar(builder, [start, stop])
        bounds = convert(builder, start, kind), convert(builder, stop, kind), typed(builder, step)
        body: list[tree.Statement] = []
        with self._branch(body), self.scope.loop(None):
            counter = tree.Expression(builder.location, kind)
            variable = assignments.variable_for(self.scope, node.target.id, counter)
            convert(builder, counter, variable.type, f"The variable `{variable.name}`")
            self.block(node.body)
        builder.emit(tree.For(builder.location, variable, *bounds, tuple(body)))
        return True

    def _jump(self, is_break: bool) -> None:
        location, loops = self.builder.location, self.scope.loops
        if not loops:
            raise self.builder.error("`break` and `continue` belong inside a loop.")
        if labels := loops[-1]:
            self.builder.emit(tree.Leave(location, labels[0] if is_break else labels[1]))
        else:
            self.builder.emit(tree.Break(location) if is_break else tree.Continue(location))

    def _return(self, value: Value) -> None:
        statement = tree.Return(self.builder.location)
        if self.scope.caller:
            if self._static_branches:
                raise TurnsDiffer  # Each turn's call could have a result of another type.
            self.scope.returns[statement] = value
        elif value is not None:
            raise self.builder.error("A kernel cannot return a value. Write it to a buffer.")
        self.builder.emit(statement)


def _breaks(body: tree.Body) -> bool:
    """Whether a `break` in this body ends the loop that the body belongs to."""
    return any(
        isinstance(statement, tree.Break)
        or (isinstance(statement, tree.If) and _breaks(statement.then + statement.otherwise))
        or (isinstance(statement, tree.Block) and _breaks(statement.body))
        for statement in body
    )
