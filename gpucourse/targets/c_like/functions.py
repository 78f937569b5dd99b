"""Writes helpers as they are called. Two that come out alike are written once."""

from __future__ import annotations

import itertools
from collections.abc import Hashable

from gpucourse.language import traversal, tree
from gpucourse.language.source import Location
from gpucourse.language.types import Scalar
from gpucourse.targets.c_like import types
from gpucourse.targets.c_like.expressions import Callee
from gpucourse.targets.c_like.module import Line, Module
from gpucourse.targets.c_like.names import as_comment
from gpucourse.targets.c_like.precedence import Code, Level
from gpucourse.targets.c_like.statements import StatementWriter
from gpucourse.targets.c_like.wrapping import WIDTH, in_lines


def documentation(text: str, at: Location) -> list[Line]:
    paragraphs = (as_comment(paragraph) for paragraph in text.split("\n\n"))
    lines = (line for paragraph in paragraphs for line in in_lines(paragraph, 96))
    return [Line(f"// {as_comment(line)}", at) for line in lines]


class Functions:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._written: dict[tree.Function, Callee] = {}
        self._by_text: dict[Hashable, Callee] = {}
        self._overloads: set[tuple[str, ...]] = set()

    def writer(self, body: tree.Body, given: set[tree.Variable]) -> StatementWriter:
        uniforms = {x for x in self._module.kernel.parameters if isinstance(x, tree.Variable)}
        return StatementWriter(self._module, self.callee, body, given | uniforms)

    def callee(self, function: tree.Function) -> Callee:
        if function not in self._written:
            self._written[function] = self._write(function)
        return self._written[function]

    def _write(self, function: tree.Function) -> Callee:
        module, dialect, at = self._module, self._module.dialect, function.location
        writer = self.writer(function.body, set(function.parameters))
        out, parameters = writer.out, []
        out.location = at
        kept = tuple(not self._is_folded(function, k) for k in range(len(function.parameters)))
        for variable in itertools.compress(function.parameters, kept):
            name, template = out.variable(variable), dialect.parameter
            if variable.role is tree.Role.REFERENCE:
                template = dialect.reference
                out.stands_for[variable] = (
                    Code(f"*{name}", Level.PREFIX) if dialect.is_wgsl else Code(name)
                )
            elif dialect.is_wgsl and writer.assignments[variable]:  # Its parameters cannot change.
                own, name = name, out.names.of((variable, "given"), f"{variable.name}_in")
                out.write(f"var {own} = {name};")
            parameters.append(out.declaration(template, variable.type, name))
        writer.block(writer.body)
        passed = dict(sorted(out.passed.items()))
        parameters += passed.values()
        result = (
            "" if function.result is tree.NOTHING else types.name_of(module, function.result, at)
        )
        body = [*out.prologue, *out.lines]
        if result and not _always_returns(writer.body):
            body.append(Line(f"return {out.declaration('{zero}', function.result, '')};", at))

        key = (function.name, result, kept, *parameters, *(line.text for line in body))
        if key not in self._by_text:
            name = self._name(function, key, parameters)
            head = dialect.function(name, ", ".join(parameters), result)
            lines = [Line(f"{head} {{ {body[0].text if body else ''} }}", at)]
            if len(body) != 1 or not is_support(function) or len(lines[0].text) > WIDTH:
                indented = (line.indented() for line in body)
                lines = [Line(f"{head} {{", at), *indented, Line("}", at)]
            module.functions[key] = [*documentation(function.documentation, at), *lines]
            if is_support(function):  # It serves many lines, and was written from none.
                module.functions[key] = [Line(line.text) for line in module.functions[key]]
                module.support[key] = out.depth, name
            self._by_text[key] = Callee(name, passed, kept, out.depth)
        return self._by_text[key]

    def _is_folded(self, function: tree.Function, number: int) -> bool:
        """Whether a parameter is a constant that was used up as the function was read."""
        parameter, module = function.parameters[number], self._module
        if any(getattr(x, "variable", None) is parameter for x in traversal.nodes(function.body)):
            return False
        calls = [x for x in module.nodes if isinstance(x, tree.Call) and x.function is function]
        return bool(calls) and all(module.kernel.possible(x.arguments[number]) for x in calls)

    def _name(self, function: tree.Function, key: Hashable, parameters: list[str]) -> str:
        module, name = self._module, function.name
        if name.startswith("operator") and not name.isidentifier():
            return name
        signature = (name, *(text.rpartition(" ")[0] for text in parameters))
        if is_support(function) and not module.dialect.is_wgsl and signature not in self._overloads:
            self._overloads.add(signature)
            has_vector = any(not isinstance(x.type, Scalar) for x in function.parameters)
            is_own = name in module.dialect.reserved_outside_functions
            if is_own and has_vector and not module.dialect.has_vector_operators:
                module.called.add(name)  # As CUDA's own samples do, it extends `min` to vectors.
                return name
            return module.name(("overload", name), name)
        # Versions are told apart by their arrays, or else by their types.
        kinds = (types.name_of(module, x.type, function.location) for x in function.parameters)
        detail = next(itertools.chain((x.name for _, x in function.arrays), kinds), "")
        everyone = {x.function for x in module.nodes if isinstance(x, tree.Call)}
        twins = {_traits(x) for x in (*everyone, *self._written, function) if x.name == name}
        return module.name(key, f"{name}_{detail}" if len(twins) > 1 and detail else name)


def _traits(function: tree.Function) -> object:
    return function.arrays[:1] or tuple(x.type for x in function.parameters[:1])


def is_support(function: tree.Function) -> bool:
    """Whether it is a built-in function or one of the printer's, and not the learner's."""
    is_hidden = bool(function.parameters) and all(x.hidden for x in function.parameters)
    return is_hidden or function.built_in is not None


def _always_returns(body: tree.Body) -> bool:
    """As a compiler sees it, which does not know that a `while True` has no other way out."""
    last = next((x for x in reversed(body) if not isinstance(x, tree.Comment)), None)
    if isinstance(last, tree.If):
        return _always_returns(last.then) and _always_returns(last.otherwise)
    return isinstance(last, tree.Return)
