"""Writes expressions as text, and ahead of them the statements that they need."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gpucourse.analyses.ranges import references
from gpucourse.language import traversal, tree
from gpucourse.language.operators import Operator
from gpucourse.language.parts import root
from gpucourse.language.types import (
    BOOL,
    I32,
    Scalar,
    Vector,
    element_of,
)
from gpucourse.targets.c_like import atomics, composites, constants, ids, types
from gpucourse.targets.c_like.built_ins import own_built_in
from gpucourse.targets.c_like.module import Line, Module
from gpucourse.targets.c_like.nodes import (
    Infix,
    Native,
    Out,
    Passed,
    apply,
    cast,
    is_cheap,
    substituted,
)
from gpucourse.targets.c_like.output import Output
from gpucourse.targets.c_like.precedence import Code, Level, as_argument, joined, outside_brackets
from gpucourse.targets.c_like.rewriting import on_elements, rewritten
from gpucourse.targets.c_like.tidying import without_cheap_aliases


@dataclass(frozen=True)
class Callee:
    name: str
    passed: dict[str, str]  # The parameters that it has beyond its own, by name.
    kept: tuple[bool, ...]  # For each of its own, whether it is written.
    depth: int  # Of the calls below it.


class ExpressionWriter(Output):
    """For one function. `block` writes the statements that an expression holds."""

    def __init__(
        self,
        module: Module,
        callee: Callable[[tree.Function], Callee],
        block: Callable[[tree.Body], None],
    ) -> None:
        super().__init__(module)
        self.passed: dict[str, str] = {}
        self.depth = 1
        self.stands_for: dict[tree.Variable, Code] = {}
        self._derived_ids: dict[str, Code] = {}
        self._callee, self.block = callee, block

    def first_value(self, variable: tree.Variable, value: tree.Expression) -> Code | None:
        """What to declare the variable with. None if that took statements, which declared it."""
        if isinstance(value, tree.Conditional) and value.type == types.concrete(value.type):
            code = self._conditional(value, variable)
            return None if code.text == self.variable(variable) else code
        if isinstance(value, tree.Atomic) and self._fills_in(variable, value):
            return None
        name, formula = ids.derived(self.module, value) or ("", value)
        return self._derived_ids.get(name) or self.code(formula)

    def _fills_in(self, variable: tree.Variable, atomic: tree.Atomic) -> bool:
        """HLSL's atomics give the old value through an argument, which can be the variable."""
        used = {getattr(node, "variable", None) for node in traversal.nodes(atomic)}
        if "{old}" not in self.module.dialect.atomics.get(atomic.operator, "") or variable in used:
            return False
        match atomics.atomic(self.module, atomic):
            case tree.Sequence(body=(tree.Evaluate() as call,), value=tree.Read(variable=old)):
                if old.type == variable.type:
                    self.block((substituted(call, lambda x: variable if x is old else None),))
                    return True
        return False

    def extents(
        self, numbers: Sequence[int], written: Sequence[tree.Expression | None]
    ) -> list[str]:
        """Each as the source wrote it, if every target takes that for a constant."""
        return [
            self.code(node).text
            if node and constants.is_plain_size(self.module, node, number)
            else str(number)
            for number, node in zip(numbers, (*written, None, None, None), strict=False)
        ]

    def code(self, node: tree.Expression) -> Code:
        module = self.module
        if isinstance(node.type, Scalar) and node.type.is_abstract:
            concrete = types.concrete(node.type)
            return self.code(constants.as_type(module, node, element_of(concrete)))
        match node:
            case tree.Read(variable=variable):
                if variable in module.global_uniforms and module.dialect.name == "CUDA":
                    name = self.variable(variable)
                    self.passed[name] = self.declaration("const {T}& {name}", variable.type, name)
                return (
                    self.stands_for.get(variable)
                    or module.uniforms.get(variable)
                    or Code(self.variable(variable))
                )
            case Native():
                return self._native(node)
            case Infix():
                left, right = self.operands([node.left, node.right])
                return joined(left, node.symbol, right)
            case Passed():
                self.passed[node.name] = node.declaration
                return Code(node.name)
            case Out(variable=variable):
                self.declare(module.dialect.mutable, node.type, self.variable(variable))
                return Code(self.variable(variable))
            case tree.Sequence():
                node = without_cheap_aliases(module, node)
                self.block(node.body)
                return self.code(node.value)
            case tree.Named():
                return self._named(node)
            case tree.Conditional():
                return self._conditional(node)
            case tree.Choose():
                return self._choose(node)
            case tree.Call():
                return self._call(node)
        if derived := ids.derived(module, node):
            return self._derived(*derived)
        return self.code(rewritten(module, node))

    def operands(self, nodes: Sequence[tree.Expression]) -> list[Code]:
        """C leaves the order of operands open, so where it matters they are saved in order."""
        if len(nodes) < 2 or not self.module.has_effects(*nodes):
            return [self.code(node) for node in nodes]
        by_method = any(
            isinstance(part, tree.Call)
            and any(x.role is tree.Role.REFERENCE for x in part.function.parameters)
            for part in traversal.nodes(*nodes)
        )
        kinds = (tree.Element, tree.Call, *((tree.Read,) if by_method else ()))
        affected = [
            node
            for node in nodes
            if self.module.has_effects(node)
            or any(isinstance(x, kinds) for x in traversal.nodes(node))
        ]
        return [
            self.saved(self.code(node), node.type) if node in affected[:-1] else self.code(node)
            for node in nodes
        ]

    def _native(self, node: Native) -> Code:
        template, codes = node.template, self.operands(node.operands)
        for number, operand in enumerate(node.operands):
            if template.count(f"{{{number}}}") > 1 and not is_cheap(operand):
                codes[number] = self.saved(codes[number], operand.type)
        if template == "{0}":
            return codes[0]

        def filled(match: re.Match[str]) -> str:
            code, before, after = (
                codes[int(match[1])],
                template[: match.start()],
                template[match.end() :],
            )
            if before.endswith(("(", "[", ", ", "= ")) and after[:1] in ("", ")", "]", ","):
                return self.argument(code) if after[:1] == "," else code.text
            if after.startswith((" ?", " :")) or before.endswith(": "):
                return code.within(Level.LOGIC)
            is_tight = after.startswith((".", "[")) or before.endswith(("-", "~", "!", "&"))
            return code.within(Level.ATOM if is_tight else Level.PREFIX)

        outside = outside_brackets(template)
        is_prefixed = template.startswith(("-", "!", "~", "*")) or re.match(
            r"\([\w ]+\)[{0]", template
        )
        level = Level.LOOSE if " " in outside else Level.PREFIX if is_prefixed else Level.ATOM
        return Code(re.sub(r"\{(\d+)\}", filled, template), level)

    def _named(self, node: tree.Named) -> Code:
        module = self.module
        with self.into([]) as needed:
            value = self.code(node.value)
        is_plain = all(
            abs(x.value) < 3.4e38 or isinstance(x.value, int)
            for x in traversal.nodes(node)
            if isinstance(x, tree.Literal)
        )
        is_simple = isinstance(node.type, Scalar) or (
            module.dialect.has_vector_operators and types.is_native(module, node.type)
        )
        if needed or not is_plain or not is_simple:
            self.lines += needed
            return value
        name = module.name(("constant", node.name, value.text), node.name, node.name.upper())
        text = f"{self.declaration(module.dialect.constant, node.type, name)} = {value.text};"
        module.constants.setdefault(name, [Line(text)])
        return Code(name)

    def _derived(self, name: str, formula: tree.Expression) -> Code:
        """An ID that is computed once, at the top of the function."""
        if name not in self._derived_ids:
            with self.into([]) as lines:
                code = self.saved(self.code(formula), I32, name)
            self.names.lasting.add(code.text)
            self._derived_ids[name], self.prologue = code, [*self.prologue, *lines]
        return self._derived_ids[name]

    def _choose(self, node: tree.Choose) -> Code:
        module, options, index = self.module, node.options, node.index
        inner = options[0]
        if isinstance(inner, tree.Choose) and all(
            isinstance(x, tree.Choose) and len(x.options) == len(inner.options) for x in options
        ):
            first = apply(Operator.MULTIPLY, cast(index, I32), len(inner.options))
            flat = tuple(
                item for row in options if isinstance(row, tree.Choose) for item in row.options
            )
            if all(map(constants.is_constant, flat)):
                return self._choose(
                    replace(
                        node, index=apply(Operator.ADD, first, cast(inner.index, I32)), options=flat
                    )
                )
        if isinstance(node.type, Scalar) and all(map(constants.is_constant, options)):
            items = [self.code(option).text for option in options]
            if not any("from_bits" in item for item in items):
                name = module.name(("table", node.table, *items), node.table or "TABLE")
                rows = [", ".join(items[k : k + 12]) for k in range(0, len(items), 12)]
                text = self.declaration(module.dialect.table, node.type, name).replace(
                    "{count}", str(len(items))
                )
                text = text.replace(
                    "{items}", rows[0] if len(rows) == 1 else "\n    " + ",\n    ".join(rows) + "\n"
                )
                module.constants.setdefault(name, [*map(Line, text.split("\n"))])
                return Code(f"{name}[{self.code(index).text}]")
        return self.code(composites.choose(module, node))

    def _conditional(self, node: tree.Conditional, into: tree.Variable | None = None) -> Code:
        module, dialect = self.module, self.module.dialect
        condition = self.code(node.condition)
        with self.into([]) as then:
            if_true = self.code(node.if_true)
        with self.into([]) as otherwise:
            if_false = self.code(node.if_false)
        branches = node.if_true, node.if_false
        # Before HLSL 2021, neither `&&` nor `?:` skips an operand.
        is_inline = not (
            then or otherwise or (dialect.name == "HLSL" and module.has_effects(branches))
        )
        if is_inline and node.type == BOOL and if_false.text == "false":
            return joined(condition, "&&", if_true)
        if is_inline and node.type == BOOL and if_true.text == "true":
            return joined(condition, "||", if_false)
        is_selectable = isinstance(node.type, Scalar | Vector) and types.is_native(
            module, node.type
        )
        if is_inline and not dialect.is_wgsl and (is_selectable or dialect.name == "CUDA"):
            parts = (code.within(Level.LOGIC) for code in (condition, if_true, if_false))
            return Code("{} ? {} : {}".format(*parts), Level.LOOSE)
        is_harmless = not any(
            isinstance(x, tree.Element | tree.Call) for x in traversal.nodes(*branches)
        )
        if is_inline and is_selectable and is_harmless and not module.has_effects(node):
            module.called.add("select")
            return Code(
                f"select({as_argument(if_false)}, {as_argument(if_true)}, {condition.text})"
            )
        name = self.variable(into) if into else self.names.of(object(), "chosen")
        start = self.declaration(dialect.mutable, node.type, name)
        if constants.is_constant(node.if_false) and not otherwise:
            self.write(f"{start} = {if_false.text};")
        else:
            self.declare(dialect.blank, node.type, name)
            otherwise.append(Line(f"{name} = {if_false.text};", self.location))
        self.write(self.condition("if", condition))
        self.indented([*then, Line(f"{name} = {if_true.text};", self.location)])
        if otherwise:
            self.write("} else {")
            self.indented(otherwise)
        self.write("}")
        return Code(name)

    def _call(self, node: tree.Call) -> Code:
        module, function, arguments = self.module, node.function, node.arguments
        if native := own_built_in(module, node):
            return self.code(native)
        if places := references(node):
            if all(isinstance(root(place), tree.Read) for place in places):
                return self._call_by_reference(node)
            return self._call(on_elements(node))
        typed = [
            constants.as_type(module, x, element_of(types.concrete(x.type)))
            if types.concrete(x.type) != x.type
            else x
            for x in arguments
        ]
        return self._called(function, self.operands(typed))

    def _called(self, function: tree.Function, codes: Sequence[Code]) -> Code:
        callee = self._callee(function)
        self.passed |= callee.passed
        self.depth = max(self.depth, callee.depth + 1)
        codes = list(itertools.compress(codes, callee.kept))
        if symbol := re.fullmatch(r"operator(\W)", callee.name):
            is_prefix = len(codes) == 1
            return (
                Code(f"-{codes[0].within(Level.ATOM)}", Level.PREFIX)
                if is_prefix
                else joined(codes[0], symbol[1], codes[1])
            )
        texts = [
            *map(self.argument, codes[:-1]),
            *(code.text for code in codes[-1:]),
            *callee.passed,
        ]
        return Code(f"{callee.name}({', '.join(texts)})")

    def _call_by_reference(self, node: tree.Call) -> Code:
        """Of a function that may change its caller's variables."""
        places, codes, copies = references(node), [], []
        has_effects = self.module.has_effects(node.arguments)
        for argument in node.arguments:
            code = self.code(argument)
            if argument not in places:
                code = self.saved(code, argument.type) if has_effects else code
            elif self.module.dialect.is_wgsl:
                if not isinstance(argument, tree.Read):  # Core WGSL takes no pointer to a part.
                    copy = self.names.of(object(), "part")
                    self.write(f"var {copy} = {code.text};")
                    copies.append(f"{code.text} = {copy};")
                    code = Code(copy)
                code = Code(code.text[1:] if code.text.startswith("*") else f"&{code.text}")
            codes.append(code)
        result = self._called(node.function, codes)
        if copies and node.type is tree.NOTHING:
            copies, result = [f"{result.text};", *copies], Code("")
        elif copies:
            result = self.saved(result, node.type, "result")
        for text in copies:
            self.write(text)
        return result
