"""Follows the top level of a submission from statement to statement, running none of it.

A name whose value cannot be followed becomes `Unreadable`. That harms nothing until a kernel uses
it, so a notebook may hold any other code.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import re
import warnings
from collections import ChainMap, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from gpucourse.frontends.python import Definition, Helper, Unreadable
from gpucourse.frontends.python.definition import names_in
from gpucourse.grading.reading import constant_calls, effects, limits, modules, tables
from gpucourse.grading.reading.constants import CannotFollow, Evaluation, UnknownOperand
from gpucourse.grading.reading.functions import DeclaredKernel, PlainFunction, defaults_of
from gpucourse.grading.reading.parsing import BrokenCode, parse, parse_around_errors
from gpucourse.grading.reading.shaders import DeclaredShader
from gpucourse.language import KernelError, LimitError, Location, Source
from gpucourse.language.stand_in import ti

_FIX = "Write its value out, with numbers, arithmetic, lists and other such constants."
_TRUE_OR_FALSE = ast.Constant(True), ast.Constant(False)
_DEFINED_IN_TEXT = re.compile(r"^[ \t]*(?:def[ \t]+(\w+)|(?:class[ \t]+)?(\w+)[ \t]*[=:])", re.M)


@dataclass(frozen=True)
class OverLimit(Unreadable):
    """Unreadable because of its size."""


@dataclass(frozen=True)
class Attempt:
    """One definition of a function, or why it could not be read."""

    location: Location
    result: DeclaredKernel | DeclaredShader | Helper | PlainFunction | KernelError


class Namespace:
    def __init__(self, sources: list[Source], is_script: bool) -> None:
        self.attempts: dict[str, list[Attempt]] = defaultdict(list)
        self.errors: list[KernelError] = []  # Of the cells that could not be parsed.
        self.shaders: list[DeclaredShader] = []
        self.limit_reasons: set[str] = set()
        self._values: dict[str, Any] = {**modules.usual_imports(), "__name__": "__main__"}
        self._spoiled: dict[int, tuple[object, Unreadable]] = {}  # Tables, by identity.
        self._changes = effects.ChangeFinder(self._values)
        self._volatile: dict[str, Unreadable] = {}  # Names that a function declares global.
        self._steps_left: float = limits.SUBMISSION_STEPS
        # A function may name what is defined only further down, and then sees its last value.
        self._final: dict[str, object] = {}
        self._named_early: set[str] = set()
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            for source in sources:
                self._read(source, is_script)
        for name in sorted(self._named_early & self._values.keys()):
            if isinstance(self._values[name], Helper) or not hasattr(builtins, name):
                self._final[name] = self._for_kernels(name)

    def _read(self, source: Source, is_script: bool) -> None:
        self._source, whole = source, range(len(source.lines))
        try:
            if shader := DeclaredShader.of(source):
                self._define_shader(shader)
                return
            for part in parse_around_errors(source) if is_script else parse(source).body:
                if isinstance(part, BrokenCode):
                    self._skip_broken(part)
                else:
                    self._block([part])
        except KernelError as error:
            self._skip_broken(BrokenCode(whole, error))
        except RecursionError:
            too_deep = LimitError(f"The code in {source.name} is nested too deeply.")
            self._skip_broken(BrokenCode(whole, too_deep))

    def _block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self._location = Location(self._source, statement.lineno)
            try:
                self._follow(statement)
            except (UnknownOperand, CannotFollow, KernelError) as cause:
                self._give_up(statement, cause)

    def _follow(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Import() | ast.ImportFrom():
                self._import(statement)
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.For() | ast.While():
                self._run(statement)
            case ast.Expr(ast.Call()):
                self._run(statement)
            case ast.FunctionDef():
                self._define(statement)
            case ast.ClassDef(decorator_list=[marker]) if self._value(marker) is ti.dataclass:
                self._define_struct(statement)
            case ast.If(test, body, otherwise):
                self._block(body if self._value(ast.IfExp(test, *_TRUE_OR_FALSE)) else otherwise)
            case ast.With(items, body):
                for item in items:
                    self._give_up(item, CannotFollow(item.context_expr))
                self._block(body)
            case ast.Try(body) if all(isinstance(s, ast.Import | ast.ImportFrom) for s in body):
                self._block([*body, *statement.orelse, *statement.finalbody])
            case _:
                raise CannotFollow(statement)

    def _import(self, statement: ast.Import | ast.ImportFrom) -> None:
        known = modules.importable()
        for alias in statement.names:
            if isinstance(statement, ast.Import):
                module = alias.name if alias.asname else alias.name.partition(".")[0]
                name, value = alias.asname or module, known.get(module)
            else:
                module = "." * statement.level + (statement.module or "")
                members: Any = modules.public_names(known[module]) if module in known else {}
                if alias.name == "*":
                    self._values.update(members)
                    continue
                name, value = alias.asname or alias.name, members.get(alias.name)
            refusal = Unreadable(
                f"`{name}` is imported from {module}, where the checker does not look. Define "
                "what your kernel needs in the same file or notebook."
            )
            self._values[name] = refusal if value is None else value

    def _run(self, statement: ast.stmt) -> None:
        with self._evaluation(statement) as evaluation:
            evaluation.run([statement], evaluation.bound)
        for name, item in evaluation.bound.items():
            self._values[name] = item
            if isinstance(item, DeclaredKernel | DeclaredShader | Helper):
                earlier = self.attempts[name]
                if earlier and isinstance(earlier[-1].result, PlainFunction):
                    earlier.pop()  # `f = gpu.func(f)` completes a definition; it is not another.
                earlier.append(Attempt(self._location, item))

    def _define(self, node: ast.FunctionDef) -> None:
        function = self._values[node.name] = self._function(node)
        self.attempts[node.name].append(Attempt(self._location, function))

    def _define_shader(self, shader: DeclaredShader) -> None:
        self.shaders.append(shader)
        for entry in shader.entry_points:
            self._values[entry.name] = shader
            self.attempts[entry.name].append(
                Attempt(Location(shader.source, entry.name_line), shader)
            )

    def _define_struct(self, node: ast.ClassDef) -> None:
        fields = {
            line.target.id: self._value(line.annotation)
            for line in node.body
            if isinstance(line, ast.AnnAssign) and isinstance(line.target, ast.Name)
        }
        if not fields:
            raise CannotFollow(node)
        struct = self._values[node.name] = constant_calls.struct_type(fields, node.name)
        methods = vars(struct)["methods"] = {}
        for line in node.body:
            if isinstance(line, ast.FunctionDef):
                with contextlib.suppress(CannotFollow):  # A property, say. Kernels do without it.
                    methods[line.name] = Helper(self._function(line).definition)

    def _function(self, node: ast.FunctionDef) -> Any:
        names = names_in(node)
        for child in ast.walk(node):
            if isinstance(child, ast.Global):
                for name in child.names:
                    self._volatile[name] = Unreadable(
                        f"`{node.name}` can change `{name}` ({self._location}), so the checker "
                        "cannot know its value. Give the kernel a constant of its own."
                    )
        # Taken now, so that a later cell that reuses a name does not change this function.
        frozen = {name: self._for_kernels(name) for name in names if name in self._values}
        self._named_early |= names - frozen.keys()
        defaults = {}
        for name, default in defaults_of(node.args).items():
            with contextlib.suppress(UnknownOperand, CannotFollow, KernelError):
                defaults[name] = self._value(default)
        definition = Definition(node, self._source, ChainMap(frozen, self._final))
        function: Any = PlainFunction(node, defaults, definition=definition)
        for decorator in reversed(node.decorator_list):
            marker = self._value(decorator)
            if marker is not ti.func and marker is not ti.kernel:
                try:
                    function = constant_calls.rule_for(marker)(function)
                except (KeyError, TypeError):
                    raise CannotFollow(decorator) from None
        if not isinstance(function, DeclaredKernel | Helper | PlainFunction):
            raise CannotFollow(node.decorator_list[0])
        return function

    def _value(self, node: ast.expr) -> Any:
        with self._evaluation(node) as evaluation:
            return evaluation.value(node, evaluation.bound)

    @contextlib.contextmanager
    def _evaluation(self, node: ast.AST) -> Iterator[Evaluation]:
        allowed = min(limits.STATEMENT_STEPS, self._steps_left)
        if allowed < limits.STATEMENT_STEPS:
            # However much earlier cells used up, there is always enough for a plain expression.
            allowed += 4 * sum(1 for _ in ast.walk(node))
        evaluation = Evaluation(self._look_up, self._spoiled, allowed)
        try:
            yield evaluation
        except (UnknownOperand, CannotFollow, KernelError) as cause:
            for table in evaluation.changed.values():  # It is left half done.
                self._spoil(table, self._unreadable("a table", cause))
            raise
        finally:
            self._steps_left = max(0, self._steps_left - evaluation.steps)

    def _look_up(self, name: str) -> Any:
        value = self._values[name] if name in self._values else vars(builtins)[name]
        if isinstance(value := self._volatile.get(name, value), Unreadable):
            raise UnknownOperand(value)
        return value

    def _for_kernels(self, name: str) -> object:
        value = self._volatile.get(name, self._values[name])
        if isinstance(value, PlainFunction | DeclaredKernel | DeclaredShader):
            return Unreadable(f"A kernel can call only helpers. Put @gpu.func above `{name}`.")
        if not isinstance(value, (*tables.TABLES, ti.Matrix)):
            return value
        try:
            return tables.copied(self._value(ast.Name(name)))
        except (UnknownOperand, LimitError) as cause:
            return self._unreadable(f"`{name}`", cause)

    def _spoil(self, table: object, reason: Unreadable) -> None:
        self._spoiled[id(tables.storage_of(table))] = table, reason

    def _give_up(self, statement: ast.AST, cause: Exception) -> None:
        """Marks all that a statement may change or bind as unknown."""
        nodes = list(effects.outside_functions(statement))
        for name in self._changes.changed_by(nodes):
            if isinstance(self._values.get(name), (*tables.CHANGEABLE, ti.Matrix)):
                self._spoil(self._values[name], self._unreadable(f"`{name}`", cause))
        for node in nodes:
            if bound := effects.bound_name(node):
                self._values[bound] = self._unreadable(f"`{bound}`", cause)
            if isinstance(node, ast.FunctionDef):
                location = Location(self._source, node.lineno)
                unknown = self._values[node.name]
                kind = LimitError if isinstance(unknown, OverLimit) else KernelError
                if node is not statement:
                    kind, reason = KernelError, f"Define `{node.name}` outside any other block."
                elif isinstance(cause, CannotFollow):
                    reason = (
                        f"The checker cannot follow `{self._excerpt(cause)}` above "
                        f"`{node.name}`. A kernel has one decorator, with a plain constant: "
                        "@gpu.kernel(workgroup_size=64)."
                    )
                else:
                    reason = unknown.reason
                self._values[node.name] = Unreadable(reason)
                self.attempts[node.name].append(Attempt(location, kind(reason, location)))

    def _unreadable(self, what: str, cause: Exception) -> Unreadable:
        if isinstance(cause, UnknownOperand):
            return cause.cause
        where = f"{what} ({self._location})"
        if isinstance(cause, LimitError):
            self.limit_reasons.add(reason := f"{where} is past a limit. {cause.reason}")
            return OverLimit(reason)
        if isinstance(cause, KernelError):
            return Unreadable(f"{where} has no value. {cause.reason}")
        assert isinstance(cause, CannotFollow)
        return Unreadable(
            f"The checker reads your code but does not run it, so it cannot work out {where} "
            f"from `{self._excerpt(cause)}`. {_FIX}"
        )

    def _excerpt(self, cause: CannotFollow) -> str:
        """What could not be followed: a short expression, or else the start of its statement."""
        is_short = sum(1 for _ in islice(ast.walk(cause.node), 40)) < 40
        if isinstance(cause.node, ast.expr) and hasattr(cause.node, "lineno") and is_short:
            with contextlib.suppress(ValueError):  # A number too long to print.
                return ast.unparse(cause.node)[:80]
        return self._location.code[:80]

    def _skip_broken(self, broken: BrokenCode) -> None:
        """Python would run none of this. If it meant to define a function, that try failed."""
        line, position, error = broken.lines.start + 1, 0, broken.error
        text = "\n".join(self._source.lines[broken.lines.start : broken.lines.stop])
        reason = f"is in code that cannot be read. {error}"
        for match in _DEFINED_IN_TEXT.finditer(text):
            line, position = line + text.count("\n", position, match.start()), match.start()
            function, constant = match.groups()
            if function:
                self.attempts[function].append(Attempt(Location(self._source, line), error))
            if function or constant not in self._values:
                self._values[function or constant] = Unreadable(
                    f"`{function or constant}` {reason}"
                )
        self.errors.append(error)
