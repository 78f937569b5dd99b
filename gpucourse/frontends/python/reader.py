"""Reads a kernel: its workgroup size, its parameters, and then its body."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Integral

from gpucourse.frontends.python.builder import Builder
from gpucourse.frontends.python.constructors import as_type
from gpucourse.frontends.python.definition import Definition, Helper
from gpucourse.frontends.python.functions import definition_for, read_call
from gpucourse.frontends.python.scope import Scope
from gpucourse.frontends.python.statements import StatementReader
from gpucourse.frontends.python.values import TaichiName, ThreadValue, Value
from gpucourse.language import limits, traversal, tree
from gpucourse.language.axes import three_axes
from gpucourse.language.built_ins import BuiltInFunction
from gpucourse.language.intrinsics import Thread
from gpucourse.language.source import KernelError, LimitError, Location
from gpucourse.language.taichi_types import is_type
from gpucourse.language.types import BufferType, Type


def read(definition: Definition, workgroup_size: object, checked: bool = True) -> tree.Kernel:
    """The structured tree of a kernel. Raises `KernelError`, and runs none of the source."""
    node, location = definition.node, definition.location
    builder = Builder(location, _workgroup_shape(workgroup_size, location))
    reader = StatementReader(Scope(builder, definition), read_call)
    try:
        written_size = _written_workgroup_size(reader)
        parameters = _parameters(reader)
        reader.block(node.body)
    except RecursionError:
        raise LimitError("This kernel is nested too deeply to be read.", location) from None
    # A kernel in a notebook is there to be edited, and a hung one could not be interrupted.
    unchecked = tree.Guards.HANGS if definition.source.is_cell else tree.Guards.NONE
    return tree.Kernel(
        node.name,
        location,
        node.end_lineno or node.lineno,
        ast.get_docstring(node) or "",
        builder.workgroup_size,
        parameters,
        tuple(builder.arrays),
        builder.struct_names,
        tuple(builder.block),
        builder.constants.possible,
        tree.Guards.ALL if checked else unchecked,
        written_workgroup_size=written_size,
    )


def read_helper(
    definition: Definition, arguments: Sequence[Type | tree.Memory], location: Location
) -> tree.Function:
    """A helper on its own, for arguments of these types and arrays. Its lines count as
    `location`."""
    return _call(Builder(location, (1, 1, 1)), definition, arguments).function


class LibraryReader:
    """Reads functions that are written in the kernel language, for another front end."""

    def __init__(self, location: Location) -> None:
        self._builder = Builder(location, (1, 1, 1))
        self.possible = self._builder.constants.possible

    def call(
        self,
        function: BuiltInFunction | Callable[..., object],
        arguments: Sequence[Type | tree.Memory],
        location: Location,
    ) -> tuple[tree.Call, int]:
        """A call with blanks for the arguments, and the pieces of syntax that it will inline."""
        builder, steps = self._builder, self._builder.steps
        builder.location = location
        call = _call(builder, definition_for(function), arguments)
        row = (
            function
            if isinstance(function, BuiltInFunction)
            else BuiltInFunction(call.function.name)
        )
        return replace(call, function=replace(call.function, built_in=row)), builder.steps - steps


def _call(
    builder: Builder, definition: Definition, arguments: Sequence[Type | tree.Memory]
) -> tree.Call:
    at = builder.location
    values = [x if isinstance(x, tree.Memory) else tree.Expression(at, x) for x in arguments]
    with builder.into([]) as statements:
        scope = Scope(builder, definition, called_at=at)
        result = read_call(scope, Helper(replace(definition)), values, {}, True)
    return next(x for x in traversal.nodes(*statements, result) if isinstance(x, tree.Call))


def _workgroup_shape(size: object, location: Location) -> tuple[int, int, int]:
    extents = tuple(size) if isinstance(size, tuple | list) else (size,)
    whole = all(
        isinstance(n, Integral) and not isinstance(n, bool) and int(n) >= 1 for n in extents
    )
    if not whole or not 1 <= len(extents) <= 3:
        raise KernelError(
            "workgroup_size is a whole number from 1, or a tuple of two or three: 64, or (8, 8).",
            location,
        )
    x, y, z = three_axes(extents)
    if math.prod((x, y, z)) > limits.WORKGROUP_INVOCATIONS:
        raise LimitError(
            f"A workgroup has at most {limits.WORKGROUP_INVOCATIONS:,} invocations, and this "
            "workgroup_size asks for more. Dispatch more workgroups instead.",
            location,
        )
    return x, y, z


def _written_workgroup_size(reader: StatementReader) -> tuple[tree.Expression | None, ...]:
    """The named constants in the decorator, so that an export can keep their names."""

    def constant(extent: ast.expr) -> tree.Expression | None:
        with suppress(KernelError):
            value = reader.expressions.value(extent) if isinstance(extent, ast.Name) else None
            return value if isinstance(value, tree.Named) else None
        return None

    match reader.scope.definition.node.decorator_list:
        case [ast.Call(keywords=[ast.keyword("workgroup_size", size), *_])]:
            return tuple(map(constant, size.elts if isinstance(size, ast.Tuple) else [size]))
    return ()


def _parameters(
    reader: StatementReader,
) -> tuple[tree.BufferParameter | tree.Variable, ...]:
    scope, builder = reader.scope, reader.builder
    signature = scope.definition.node.args
    extras = (signature.vararg, signature.kwarg, signature.kwonlyargs, signature.posonlyargs)
    if any(extras) or signature.defaults:
        raise builder.error("A kernel has plain parameters, without defaults, `*` or `/`.")
    if not signature.args or _annotation(reader, signature.args[0]) is not Thread:
        raise builder.error("The first parameter of a kernel is `t: gpu.Thread`.")
    names = [argument.arg for argument in signature.args]
    if len(set(names)) < len(names):
        raise builder.error("Two parameters of this kernel have the same name.")
    # Annotations first: as in Python, a parameter does not hide a name that they use.
    annotations = [_annotation(reader, argument) for argument in signature.args[1:]]
    scope.fixed[names[0]] = ThreadValue()
    parameters = []
    for argument, annotation in zip(signature.args[1:], annotations, strict=True):
        with builder.at(scope.location(argument.lineno)):
            parameters.append(_parameter(scope, argument.arg, annotation))
    return tuple(parameters)


def _annotation(reader: StatementReader, argument: ast.arg) -> Value:
    node = argument.annotation
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        try:
            node = ast.increment_lineno(ast.parse(node.value, mode="eval").body, node.lineno - 1)
        except (SyntaxError, ValueError, MemoryError):
            return None
    return reader.expressions.value(node) if node else None


def _parameter(scope: Scope, name: str, annotation: Value) -> tree.BufferParameter | tree.Variable:
    builder = scope.builder
    if isinstance(annotation, BufferType):
        element, rank = annotation.element, annotation.rank
        memory = tree.Memory(name, "buffer", element, rank, (), builder.location)
        scope.fixed[name] = memory
        if annotation.read_only:
            builder.read_only.add(memory)
        return tree.BufferParameter(name, annotation, memory)
    if not is_type(annotation) and not isinstance(annotation, TaichiName):
        raise builder.error(
            f"The parameter `{name}` needs a type: `{name}: gpu.Buffer[ti.f32]` for a buffer, or "
            f"`{name}: ti.i32` for a number."
        )
    if annotation is bool:
        raise builder.error(
            f"A parameter cannot be a bool. Write `{name}: ti.i32`, and pass 0 or 1."
        )
    kind = as_type(builder, annotation, stored=True)
    scope.variables[name] = scope.variable(name, kind, tree.Role.VARIABLE)
    return scope.variables[name]
