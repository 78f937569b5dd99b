"""Puts a kernel's text together: the parts that all targets share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from gpucourse.language import tree
from gpucourse.targets.c_like import memory
from gpucourse.targets.c_like.dialect import Dialect
from gpucourse.targets.c_like.from_wgsl import prepared
from gpucourse.targets.c_like.functions import Functions, documentation
from gpucourse.targets.c_like.module import Choices, Line, Module, Objection
from gpucourse.targets.c_like.names import as_comment
from gpucourse.targets.c_like.statements import StatementWriter
from gpucourse.targets.c_like.wrapping import wrapped


@dataclass(frozen=True)
class Uniform:
    """One value in the block of uniforms."""

    name: str
    offset: int
    parameter: int  # Which of the kernel's parameters it comes from.
    axis: int | None = None  # Set if it is that buffer's extent.


@dataclass(frozen=True)
class Declared:
    """A buffer, or another of CUDA's parameters, as the text spells it."""

    name: str
    type_name: str  # Of one element, for a buffer.
    is_in_words: bool = False  # Whether each element is declared as several words.


@dataclass(frozen=True)
class Interface:
    """What a target declares around the entry point's body."""

    directives: Sequence[str]
    bindings: Sequence[Line]
    head: Sequence[str]
    uniforms: Sequence[Uniform] = ()
    uniform_bytes: int = 0
    block: str = ""  # The name of HLSL's cbuffer.
    declared: Sequence[Declared] = ()  # For a host that binds by name.


@dataclass(frozen=True)
class Printed:
    lines: tuple[Line, ...]
    entry_point: str
    objections: tuple[Objection, ...]
    features: frozenset[str]
    interface: Interface
    names: frozenset[str]  # All that it declares or calls.

    @property
    def is_blocked(self) -> bool:
        return any(objection.severity == "blocks" for objection in self.objections)

    @property
    def text(self) -> str:
        return "".join(f"{line.text}\n" for line in self.lines)


# Prepares the writer of the entry point, calls `write_body`, and then declares what that used.
InterfaceWriter = Callable[[Module, StatementWriter, Callable[[], None]], Interface]


def print_kernel(
    kernel: tree.Kernel, dialect: Dialect, write_interface: InterfaceWriter, choices: Choices
) -> Printed:
    # wgpu, unlike a browser, may leave workgroup memory as it finds it.
    clears_memory = dialect.is_wgsl and not choices.is_for_wgpu
    module = Module(prepared(kernel, clears_memory) if kernel.browser else kernel, dialect, choices)
    for array in kernel.arrays:
        memory.array_name(module, array)
    writer = Functions(module).writer(module.kernel.body, set())
    module.workgroup_size = writer.out.extents(kernel.workgroup_size, kernel.written_workgroup_size)
    module.shapes = {x: writer.out.extents(x.shape, x.written_shape) for x in kernel.arrays}
    interface = write_interface(module, writer, lambda: writer.block(writer.body))

    # A name of the learner's may have hidden one of the target's own functions.
    if hidden := module.called & module.declared - choices.avoid - dialect.library.keys():
        return print_kernel(
            kernel, dialect, write_interface, replace(choices, avoid=choices.avoid | hidden)
        )

    at, out = kernel.location, writer.out
    header = [
        f"// {as_comment(kernel.name)}, exported by gpucourse from {as_comment(at.source.name)}.",
        "// Its buffers must be distinct, and none may be empty.",
    ]
    if "wrapping" in module.features:
        header.append("// A sum that may wrap is made unsigned, as a signed overflow is undefined.")
    entry = [
        *documentation(kernel.documentation, at),
        *(Line(text, at) for text in interface.head),
        *(line.indented() for line in (*out.prologue, *out.lines)),
        Line("}", at),
    ]
    sections = [
        [*map(Line, (*header, *interface.directives))],
        [line for lines in module.constants.values() for line in lines],
        *_grouped(module.types.values()),
        list(interface.bindings),
        *_grouped(module.functions[key] for key in _in_order(module)),
        entry,
    ]
    lines = [
        replace(line, text=text)
        for section in filter(None, sections)
        for line in (*section, Line(""))
        for text in wrapped(line.text)
    ]
    objections = sorted(module.objections, key=lambda each: each.location.line)
    return Printed(
        tuple(lines[:-1]),
        module.entry_point,
        tuple(objections),
        frozenset(module.features),
        interface,
        frozenset(module.declared | module.called),
    )


def _in_order(module: Module) -> list[Hashable]:
    """What the language lacks comes first, with overloads together. Then the kernel's helpers."""
    support = sorted(module.support, key=module.support.__getitem__)
    return [*support, *(key for key in module.functions if key not in module.support)]


def _grouped(declarations: Iterable[list[Line]]) -> list[list[Line]]:
    """Those of one line stand together."""
    groups: list[list[Line]] = []
    joins = False
    for lines in declarations:
        if joins and len(lines) == 1:
            groups[-1] += lines
        else:
            groups.append(list(lines))
        joins = len(lines) == 1
    return groups
