"""Writes the statements of one function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from gpucourse.language import traversal, tree
from gpucourse.language.operators import BarrierScope
from gpucourse.language.types import BOOL, I32
from gpucourse.targets.c_like import atomics, loops, memory, scopes, stores
from gpucourse.targets.c_like.expressions import Callee, ExpressionWriter
from gpucourse.targets.c_like.module import Line, Module
from gpucourse.targets.c_like.names import as_comment
from gpucourse.targets.c_like.nodes import Native, read, substituted
from gpucourse.targets.c_like.precedence import Code, Level
from gpucourse.targets.c_like.tidying import tidied

_JUMPS = ("return;", "return ", "break;", "continue;")


class StatementWriter:
    def __init__(
        self,
        module: Module,
        callee: Callable[[tree.Function], Callee],
        body: tree.Body,
        given: set[tree.Variable],
    ) -> None:
        self.module, self.body = module, tidied(module, body)
        self.out = ExpressionWriter(module, callee, self.block)
        self.assignments = scopes.assignments(self.body)
        self._scopes = scopes.Scopes(self.body, given)
        self._declared = {*given, *(x for each in self._scopes.ahead_of.values() for x in each)}
        self._declared |= {variable for _, variable in self._scopes.by_assignment}
        self._arrays: set[tree.Memory] = set()  # Those declared so far.
        self._continuing: list[tree.Body] = [()]  # What a `continue` must do first, in each loop.
        self._current = self.body  # The innermost block that is being written.

    def block(self, body: tree.Body) -> None:
        out, trailing = self.out, ""
        outer, self._current = (out.location, self._current), body
        for statement in body:
            out.location, start = statement.location, len(out.lines)
            if isinstance(statement, tree.Comment) and statement.trailing:
                trailing += f"  // {as_comment(statement.text)}"
                continue
            if isinstance(statement, tree.Declare) and statement.memory.space == "shared":
                self.module.remarks[statement.memory], trailing = trailing, ""
            for variable in self._scopes.ahead_of.get(statement, ()):
                out.declare(self.module.dialect.blank, variable.type, out.variable(variable))
            self._statement(statement)
            if trailing and len(out.lines) > start:
                out.lines[start] = replace(out.lines[start], text=out.lines[start].text + trailing)
                trailing = ""
        out.location, self._current = outer

    def nested(self, head: str, body: tree.Body, first: Sequence[Line] = ()) -> None:
        out = self.out
        with out.into(list(first)) as lines, out.names.block():
            self.block(body)
        out.write(head)
        out.indented(lines)
        out.write("}")

    def _statement(self, statement: tree.Statement) -> None:
        module, out, dialect, at = self.module, self.out, self.module.dialect, statement.location
        match statement:
            case tree.Comment(text=text):
                if text or (out.lines and out.lines[-1].text):
                    out.write(f"// {as_comment(text)}" if text else "")
            case tree.Assign(_, tree.Read(variable=variable), value):
                self._set(statement, variable, value)
            case tree.Assign(_, target, value):
                stores.store(self.out, target, value)
            case tree.Update():
                self._update(statement)
            case tree.Let(_, variables, values):
                for variable, value in zip(variables, values, strict=True):
                    self._set(statement, variable, value)
            case tree.Evaluate(value=value):
                self._evaluate(value)
            case tree.Declare(memory=array) if array.space == "local":
                self._declare(statement, array)
            case tree.Barrier(scope=scope):
                if scope is BarrierScope.SUBGROUP:
                    module.features.add("subgroup barrier")
                self._evaluate(module.native(at, tree.NOTHING, dialect.barriers[scope]))
            case tree.Fence() if dialect.fence:
                self._evaluate(module.native(at, tree.NOTHING, dialect.fence))
            case tree.Fence():
                module.note(
                    "blocks",
                    at,
                    f"{dialect.name} has no fence. Hand the data over in a second dispatch, or "
                    "pack it into the atomic's own word.",
                )
            case tree.Assert() | tree.Print():
                self._leave_out(statement)
            case tree.If():
                self._if(statement)
            case tree.While():
                self._while(statement)
            case tree.For():
                is_own = (statement, statement.variable) in self._scopes.by_assignment
                changed = scopes.assignments(statement.body)
                head, first, counter = loops.counted(out, statement, is_own, changed)
                self._loop(head, statement.body, first)
                for variable in (counter, *[statement.variable] * is_own):
                    out.names.release(variable)
            case tree.StaticFor():
                with out.names.block():
                    head, first = loops.static(out, statement)
                    self._loop(head, statement.body, first)
            case tree.Block(body=body):  # A loop that runs once, so that `break` can leave it.
                self.nested(dialect.forever, (*body, tree.Break(at)))
            case tree.Leave() | tree.Break():
                out.write("break;")
            case tree.Continue():
                self.block(self._continuing[-1])
                out.write("continue;")
            case tree.Return(value=tree.Conditional() as value) if self._takes_statements(value):
                early = tree.If(at, value.condition, (tree.Return(at, value.if_true),))
                self.block((early, tree.Return(at, value.if_false)))
            case tree.Return(value=value):
                out.write(f"return {out.code(value).text};" if value else "return;")

    def _takes_statements(self, value: tree.Conditional) -> bool:
        with self.out.into([]) as lines, self.out.names.block():
            self.out.code(replace(value, condition=Native(value.location, BOOL, "c")))
        return bool(lines)

    def _set(
        self, statement: tree.Statement, variable: tree.Variable, value: tree.Expression
    ) -> None:
        out, dialect = self.out, self.module.dialect
        if variable in self._declared and (statement, variable) not in self._scopes.by_assignment:
            code = out.code(value)
            stores.assign(out, out.code(read(statement.location, variable)), code, variable.type)
            return
        if first := out.first_value(variable, value):
            places = sum(own is variable for _, own in self._scopes.by_assignment)
            is_fixed = self.assignments[variable] <= max(places, 1)
            template = dialect.immutable if is_fixed else dialect.mutable
            out.declare(template, variable.type, out.variable(variable), first.text)

    def _update(self, update: tree.Update) -> None:
        target = update.target
        is_carrying = any(isinstance(x, tree.Sequence) for x in traversal.nodes(target))
        if self.module.has_effects(target, update.value) or is_carrying:
            target = stores.pinned(self.out, target)
        value = substituted(
            update.value, lambda node: target if isinstance(node, tree.Previous) else None
        )
        if isinstance(target, tree.Read):
            self._set(update, target.variable, value)
        else:
            stores.store(self.out, target, value)

    def _evaluate(self, value: tree.Expression) -> None:
        module = self.module
        while isinstance(value, tree.Sequence):
            self.block(value.body)
            value = value.value
        if isinstance(value, tree.Atomic):
            self._evaluate(atomics.atomic(module, value, is_discarded=True))
        elif (
            isinstance(value, tree.Operation | tree.Convert)
            and len(parts := _acting(module, value)) < 2
        ):
            for part in parts:
                self._evaluate(part)
        elif module.has_effects(value) or isinstance(value, Native) and value.type is tree.NOTHING:
            text = self.out.code(value).text
            is_must_use = value.type is not tree.NOTHING and not text.startswith("atomic")
            if text and not text.isidentifier():
                self.out.write(f"{'_ = ' * (is_must_use and module.dialect.is_wgsl)}{text};")
        elif value.type is tree.NOTHING and isinstance(value, tree.Call):
            self.out.write(f"{self.out.code(value).text};")

    def _declare(self, statement: tree.Declare, array: tree.Memory) -> None:
        module, out = self.module, self.out
        name, dialect = memory.array_name(module, array), module.dialect
        declarator = memory.declarator(module, array, name)
        declaration = dialect.local_array.replace("{declarator}", declarator)
        uses = (_uses(array, body) for body in (self.body, self._current))
        is_new = array not in module.lent and array not in self._arrays
        is_here = is_new and len(set(uses)) == 1
        self._arrays.add(array)
        if is_here:
            out.write(declaration)
        elif is_new:
            out.prologue.append(Line(declaration, statement.location))
        if is_here and dialect.name != "HLSL":
            return
        with out.names.block():
            counters = [out.names.of(object(), "k") for _ in range(array.rank)]
        indices = tuple(Native(statement.location, I32, counter) for counter in counters)
        place = stores.place_of(
            out, tree.Element(statement.location, array.element, array, indices)
        )
        if dialect.is_wgsl:
            out.write(f"{name} = {declarator.partition(': ')[2]}();")
            return
        heads = "".join(
            f"for (int {k} = 0; {k} < {n}; {k}++) "
            for k, n in zip(counters, memory.declared_shape(module, array), strict=False)
        )
        out.write(f"{heads}{out.declaration('{name} = {zero}', array.element, place.text)};")

    def _leave_out(self, statement: tree.Assert | tree.Print) -> None:
        at, what = statement.location, "assert" if isinstance(statement, tree.Assert) else "print"
        self.module.note(
            "cautions",
            at,
            f"An export leaves `{what}` out. To see a value there, write it to a buffer.",
        )
        self.out.write(f"// {as_comment(at.code)}")
        pieces = (
            [statement.condition]
            if isinstance(statement, tree.Assert)
            else [x[0] for x in statement.pieces if isinstance(x, tuple)]
        )
        for value in filter(self.module.has_effects, pieces):
            self.out.saved(self.out.code(value), value.type, "unused")

    def _if(self, statement: tree.If) -> None:
        out = self.out
        opening = out.condition("if", out.code(statement.condition))
        start = len(out.lines)
        self.nested(opening, statement.then)
        if not statement.otherwise and len(out.lines) == start + 3 and self._is_guard(start):
            head, jump, _ = out.lines[start:]
            out.lines[start:] = [replace(head, text=out.guard(head.text, jump.text.strip()))]
        with out.into([]) as otherwise, out.names.block():
            self.block(statement.otherwise)
        closings = [line for line in otherwise if line.text == "}"]
        if otherwise and otherwise[0].text.startswith("if ") and closings == otherwise[-1:]:
            out.lines[-1:] = [
                replace(otherwise[0], text=f"}} else {otherwise[0].text}"),
                *otherwise[1:],
            ]
        elif otherwise:
            out.lines[-1] = replace(out.lines[-1], text="} else {")
            out.indented(otherwise)
            out.write("}")

    def _is_guard(self, start: int) -> bool:
        head, jump = (line.text.strip() for line in self.out.lines[start : start + 2])
        return jump.startswith(_JUMPS) and "//" not in jump and len(head + jump) < 72

    def _while(self, loop: tree.While) -> None:
        out = self.out
        with out.into([]) as first:
            condition = out.code(loop.condition)
            if first:
                is_over = Code("!" + condition.within(Level.ATOM))
                out.write(out.guard(out.condition("if", is_over), "break;"))
        with out.into([]) as update, out.names.block():
            self.block(loop.continuing)
        if len(update) == 1 and not first and not update[0].text.startswith("if "):
            start, counter = self._counter(loop)
            self._loop(f"for ({start}; {condition.text}; {update[0].text[:-1]}) {{", loop.body)
            out.names.release(counter)
            return
        is_plain = not first and condition.text != "true"
        head = out.condition("while", condition) if is_plain else self.module.dialect.forever
        self._loop(head, loop.body, first, loop.continuing)

    def _loop(
        self, head: str, body: tree.Body, first: Sequence[Line] = (), continuing: tree.Body = ()
    ) -> None:
        self._continuing.append(continuing)
        self.nested(head, (*body, *continuing), first)
        self._continuing.pop()

    def _counter(self, loop: tree.While) -> tuple[str, tree.Variable | None]:
        """Takes back the declaration just before a loop, if only the loop uses its variable."""
        out, at = self.out, self._current.index(loop)
        match self._current[max(at - 1, 0)]:
            case tree.Assign(target=tree.Read(variable=variable)) as statement:
                is_declared = (statement, variable) in self._scopes.by_assignment
                later = traversal.nodes(self._current[at + 1 :])
                is_over = not any(getattr(x, "variable", None) is variable for x in later)
                template = self.module.dialect.mutable + " = "
                start = out.declaration(template, variable.type, out.variable(variable))
                text = out.lines[-1].text if out.lines else ""
                if is_declared and is_over and text.startswith(start) and "//" not in text:
                    return out.lines.pop().text[:-1], variable
        return "", None


def _acting(module: Module, node: tree.Operation | tree.Convert) -> list[tree.Expression]:
    operands = node.operands if isinstance(node, tree.Operation) else (node.value,)
    return list(filter(module.has_effects, operands))


def _uses(array: tree.Memory, body: tree.Body) -> int:
    return sum(getattr(node, "memory", None) is array for node in traversal.nodes(body))
