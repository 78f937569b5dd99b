"""Reads one entry point of a shader as a kernel."""

from __future__ import annotations

import contextlib
import math
from dataclasses import dataclass, replace

from gpucourse.frontends.wgsl import attributes, conversion, local_names, syntax, types, variables
from gpucourse.frontends.wgsl.builder import Builder, PassedOver
from gpucourse.frontends.wgsl.declarations import Declarations, Overrides, Resource
from gpucourse.frontends.wgsl.expressions import Entry, ExpressionReader
from gpucourse.frontends.wgsl.functions import FUNCTION_ATTRIBUTES, Functions
from gpucourse.frontends.wgsl.places import Statements
from gpucourse.frontends.wgsl.types import Structure, WgslType, spelled
from gpucourse.frontends.wgsl.values import Computed, Handle, Reference, Root
from gpucourse.language import KernelError, LimitError, Location, layout, limits, tree
from gpucourse.language.axes import three_axes
from gpucourse.language.operators import VECTOR_IDS, Id
from gpucourse.language.types import I32, U32, BufferType, Vector

_INPUTS = {each.value: each for each in Id if each is not Id.WORKGROUP_SIZE}


@dataclass(frozen=True)
class Shader:
    kernel: tree.Kernel  # Its parameters are the resources that it uses, in their order.
    resources: tuple[Resource, ...]  # All that are declared, by group and then binding.


def read(
    module: syntax.ParsedModule, entry: str | None = None, overrides: Overrides | None = None
) -> Shader:
    """Raises `KernelError`. `overrides` go by name or by @id."""
    function = _entry_point(module, entry)
    try:
        return _Reader(module, function, overrides or {}).shader()
    except RecursionError:
        raise LimitError("This shader is nested too deeply to be read.", function.at) from None


def _entry_point(module: syntax.ParsedModule, entry: str | None) -> syntax.Fn:
    names, at = module.entry_points, Location(module.source, 1)
    if not names:
        raise KernelError("This shader has no function with `@compute` before it.", at)
    if entry not in names and (entry is not None or len(names) > 1):
        start = f"There is no compute entry point `{entry}`" if entry else "Say which entry to run"
        reason = f"{start}. This shader has {', '.join(names[:50])}."
        raise KernelError(reason, module.declarations[names[0]].at)
    function = module.declarations[entry or names[0]]
    assert isinstance(function, syntax.Fn)
    return function


class _Reader:
    def __init__(self, module: syntax.ParsedModule, entry: syntax.Fn, overrides: Overrides) -> None:
        self._module, self._entry, self._builder = module, entry, Builder(entry.at)
        for directive in module.directives:
            attributes.follow(self._builder, directive)
        self._names: dict[str, Entry] = {}
        self._functions = Functions(self._builder, module, self._names)
        self._declarations = Declarations(self._functions.reader(), self._names, overrides)

    def shader(self) -> Shader:
        builder, entry, functions = self._builder, self._entry, self._functions
        self._declarations.read(self._module)
        builder.used.clear()
        builder.start(entry.at)
        size, first = self._workgroup_size(), Statements()
        body = functions.body(entry, self._inputs(first), None, "")
        first += self._module_variables()
        builder.at, resources = entry.at, self._resources()
        if builder.weight > limits.WGSL_SCALARS:
            raise builder.limit(limits.WGSL_TOO_LONG)
        arrays = tuple(builder.arrays)
        _require_room(builder, arrays)
        self._check_other_functions()
        kernel = tree.Kernel(
            entry.name,
            entry.at,
            entry.body.end.line,
            functions.documentation(entry),
            size,
            tuple(resource.parameter for resource in resources if resource.parameter),
            arrays,
            {},
            (*first, *body),
            builder.possible,
            browser=tree.BrowserRules(
                tuple(builder.refusals),
                frozenset(builder.uniform_loads),
                frozenset(builder.excused_lines),
            ),
        )
        return Shader(kernel, resources)

    def _workgroup_size(self) -> tuple[int, int, int]:
        builder, reader = self._builder, self._functions.reader()
        given = attributes.checked(builder, self._entry.attributes, FUNCTION_ATTRIBUTES, "@compute")
        if "subgroup_size" in given:
            raise builder.left_out("@subgroup_size")
        if "workgroup_size" not in given or self._entry.result:
            raise builder.error("A compute entry point needs a @workgroup_size, and has no result.")
        extents = [reader.constant(x, "@workgroup_size", True) for x in given["workgroup_size"]]
        reason = "The extents of @workgroup_size must be all i32, or all u32."
        if any(types.concrete(extent.type) not in (I32, U32) for extent in extents):
            raise builder.error(reason)
        if not conversion.common([extent.type for extent in extents]):
            builder.browser_refuses(reason)
        x, y, z = three_axes([int(extent.leaves[0]) for extent in extents])
        if min(x, y, z) < 1:
            raise builder.error("Each extent of @workgroup_size must be at least 1.")
        if x * y * z > limits.WORKGROUP_INVOCATIONS:
            raise builder.limit(
                f"A workgroup has at most {limits.WORKGROUP_INVOCATIONS:,} invocations, and this "
                f"@workgroup_size asks for {x * y * z:,}."
            )
        return x, y, z

    def _inputs(self, first: Statements) -> list[Computed]:
        """Each parameter is a variable, which is set on its own line."""
        reader, taken, inputs = self._functions.reader(), set[Id](), []
        for parameter in self._entry.parameters:
            at, kind = parameter.at, reader.type(parameter.type)
            declaration = self._module.declarations.get(getattr(kind, "name", ""))
            if isinstance(kind, Structure) and isinstance(declaration, syntax.StructDeclaration):
                parts = tuple(_input(reader, member, taken) for member in declaration.members)
                node: tree.Expression = tree.Construct(at, types.in_tree(kind), parts)
            else:
                node = _input(reader, parameter, taken)
            own = tree.Read(at, node.type, tree.Variable(parameter.name, node.type))
            first.append(tree.Assign(at, own, node))
            assert isinstance(kind, types.Plain)
            inputs.append(Computed(kind, own))
        return inputs

    def _module_variables(self) -> Statements:
        """Declares the workgroup and private variables that the entry point uses."""
        builder, statements = self._builder, Statements()
        for name, declaration in self._module.declarations.items():
            place = self._names[name]
            if isinstance(place, Reference) and place.root in builder.used:
                builder.at, value = (
                    declaration.at,
                    self._declarations.private_values.get(place.root),
                )
                builder.arrays += (memories := variables.memories_of(place.root))
                if memories:
                    statements += local_names.initialized(self._functions.reader(), place, value)
        return statements

    def _resources(self) -> tuple[Resource, ...]:
        resources, taken = [], dict[tuple[int, int], str]()
        for resource in sorted(self._declarations.resources, key=lambda x: (x.group, x.binding)):
            entry, name = self._names[resource.name], resource.name
            holder = entry.root if isinstance(entry, Reference) else entry
            if isinstance(holder, Root | Handle) and holder in self._builder.used:
                if (other := taken.setdefault((resource.group, resource.binding), name)) != name:
                    reason = (
                        f"{self._entry.name} uses `{other}` and `{name}`, which share a binding."
                    )
                    raise KernelError(reason, resource.location)
                resource = replace(resource, parameter=_parameter(resource, holder))
            resources.append(resource)
        return tuple(resources)

    def _check_other_functions(self) -> None:
        """A mistake in any of them would keep the whole shader from compiling."""
        for function in self._module.declarations.values():
            if isinstance(function, syntax.Fn) and function not in self._functions.seen:
                self._builder.start(function.at)
                if function.stage in (None, "compute"):
                    with contextlib.suppress(PassedOver):
                        self._functions.check(function)


def _input(reader: ExpressionReader, input: syntax.TypedName, taken: set[Id]) -> tree.Expression:
    builder = reader.builder
    given = attributes.checked(builder, input.attributes, "builtin align size", "a compute input")
    kind: WgslType = reader.type(input.type)
    builder.at = at = input.at
    found = _INPUTS.get(attributes.word(given["builtin"][0])) if "builtin" in given else None
    if found is None or found in taken:
        raise builder.error(f"`{input.name}` needs a @builtin of its own: {', '.join(_INPUTS)}.")
    taken.add(found)
    if "subgroup" in found.value:
        builder.require_enabled("subgroups")
    wanted = Vector(U32, 3) if found in VECTOR_IDS else U32
    if kind != wanted:
        raise builder.error(f"@builtin({found.value}) is {spelled(wanted)}, not {spelled(kind)}.")
    return conversion.cast(tree.ThreadId(at, types.shaped_like(wanted, I32), found), U32)


def _parameter(resource: Resource, holder: Root | Handle) -> tree.BufferParameter | tree.Variable:
    home = holder.home
    if isinstance(home, tree.Variable):
        return home
    assert isinstance(home, tree.Memory)
    kind = BufferType(home.element, home.rank, resource.access == "read")
    return tree.BufferParameter(resource.name, kind, home)


def _require_room(builder: Builder, arrays: tuple[tree.Memory, ...]) -> None:
    for space, limit, what in (
        ("shared", limits.WORKGROUP_MEMORY_BYTES, "`workgroup` variables"),
        ("local", limits.WGSL_LOCAL_MEMORY_BYTES, "private variables and arrays of an invocation"),
    ):
        own = [array for array in arrays if array.space == space]
        used = sum(math.prod(array.shape) * layout.stride(array.element) for array in own)
        if used > limit:
            builder.at = own[-1].location
            raise builder.limit(f"The {what} take {used:,} bytes, and the limit is {limit:,}.")
