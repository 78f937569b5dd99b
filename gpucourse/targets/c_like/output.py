"""The lines of one function as they are written, and the names in them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gpucourse.language import tree
from gpucourse.language.types import (
    Scalar,
    Type,
)
from gpucourse.targets.c_like import types
from gpucourse.targets.c_like.module import Line, Module
from gpucourse.targets.c_like.names import Names
from gpucourse.targets.c_like.precedence import Code, as_argument


class Output:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.prologue: list[Line] = []
        self.lines: list[Line] = []
        self.location = module.kernel.location
        self.names = Names(
            module.is_reserved, lambda name: name in module.names.used, module.declared
        )

    def write(self, text: str) -> None:
        self.lines.append(Line(text, self.location))

    @contextmanager
    def into(self, lines: list[Line]) -> Iterator[list[Line]]:
        outer, self.lines = self.lines, lines
        yield lines
        self.lines = outer

    def indented(self, lines: Sequence[Line]) -> None:
        self.lines += (line.indented() for line in lines)

    def condition(self, keyword: str, code: Code) -> str:
        return (
            f"{keyword} {code.text} {{"
            if self.module.dialect.is_wgsl
            else f"{keyword} ({code.text}) {{"
        )

    def guard(self, opening: str, jump: str) -> str:
        """An `if` that only jumps, on one line."""
        return f"{opening} {jump} }}" if self.module.dialect.is_wgsl else f"{opening[:-1]}{jump}"

    def declaration(self, template: str, kind: Type, name: str) -> str:
        type_name = types.name_of(self.module, kind, self.location)
        zero = self.module.dialect.zero.replace("{T}", type_name)
        zero = "0" if isinstance(kind, Scalar) else zero
        return template.replace("{zero}", zero).replace("{T}", type_name).replace("{name}", name)

    def declare(self, template: str, kind: Type, name: str, value: str = "") -> None:
        self.write(self.declaration(template, kind, name) + f" = {value}" * bool(value) + ";")

    def variable(self, variable: tree.Variable) -> str:
        if variable in self.module.global_uniforms:
            return self.module.global_uniforms[variable]
        return self.names.of(variable, variable.name if variable.name.strip("_") else "turn")

    def argument(self, code: Code) -> str:
        return as_argument(code) if self.module.dialect.is_wgsl else code.text

    def saved(self, code: Code, kind: Type, wish: str = "value") -> Code:
        name = self.names.of(object(), wish)
        self.declare(self.module.dialect.immutable, kind, name, code.text)
        return Code(name)
