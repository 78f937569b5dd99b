"""`gpu.wgsl` and the `%%wgsl` cell: a compute shader as a kernel.

The front end is imported on first use, so that kernels in Python do not wait for it.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from gpucourse.language.inspection import mistake, running_shell
from gpucourse.language.source import KernelError, Location, Source
from gpucourse.lowering import lower, scalar_tree
from gpucourse.runtime.buffers import Buffer
from gpucourse.runtime.kernel import Kernel

if TYPE_CHECKING:
    from gpucourse.frontends.wgsl import ParsedModule, Resource

Overrides = Mapping[Any, Any]  # By name or by @id.
TEXT_NAME = "the WGSL"  # What messages call a text that has no file.
_CELL_MAGIC = re.compile(r"\s*%%wgsl\b(.*)")


@dataclass(frozen=True, eq=False)
class ShaderTree(scalar_tree.Kernel):
    """A kernel that was read from WGSL. Its parameters are the resources that it uses."""

    resources: tuple[Resource, ...] = ()  # All that its module declares.

    @property
    def used(self) -> list[Resource]:
        return [resource for resource in self.resources if resource.parameter is not None]


@lru_cache(maxsize=8)
def parsed(source: Source) -> ParsedModule:
    from gpucourse.frontends.wgsl import parse

    return parse(source)


def read_shader(source: Source, entry: str | None, overrides: Overrides | None) -> ShaderTree:
    from gpucourse.frontends.wgsl import read

    shader = read(parsed(source), entry, overrides)
    return ShaderTree(**vars(lower(shader.kernel)), resources=shader.resources)


class ShaderKernel(Kernel):
    """One compute entry point of a WGSL module."""

    def __init__(self, shader: ShaderTree) -> None:
        super().__init__(lambda: shader, None)
        self._shader = shader

    def unchecked(self) -> ShaderKernel:
        return ShaderKernel(self._shader.unguarded())

    @property
    def source(self) -> str:
        return self._shader.location.source.text

    @property
    def bindings(self) -> dict[str, str]:
        from gpucourse.frontends.wgsl.types import spelled

        return {each.name: spelled(each.type) for each in self._shader.used}

    def _arguments(self, given: Sequence[Any], named: dict[str, Any]) -> list[Any]:
        from gpucourse.runtime.resources import argument_for

        used, declared = self._shader.used, [each.name for each in self._shader.resources]
        if strangers := [name for name in named if name not in declared]:
            raise mistake(
                f"This shader declares no resource called `{strangers[0]}`. {self._takes()}"
            )
        unnamed = [each.name for each in used if each.name not in named]
        if len(given) != len(unnamed):
            lacking = [f"`{name}` is missing." for name in unnamed[len(given) :]]
            raise mistake(f"{next(iter(lacking), 'These are too many.')} {self._takes()}")
        values = named | dict(zip(unnamed, given, strict=True))
        arguments = [argument_for(each, values[each.name]) for each in used]
        self._require_one_form(arguments)
        return super()._arguments(arguments, {})

    def _require_one_form(self, arguments: Sequence[Any]) -> None:
        """A buffer's contents are in one form at a time, so a write would miss the other."""
        seen: dict[int, tuple[Resource, Buffer[Any]]] = {}
        for resource, value in zip(self._shader.used, arguments, strict=True):
            if isinstance(value, Buffer):
                other, form = seen.setdefault(value.identity, (resource, value))
                if form is not value and {resource.access, other.access} != {"read"}:
                    raise mistake(
                        f"One buffer is given for both `{other.name}` and `{resource.name}`, and "
                        "one of them is writable. WebGPU refuses that."
                    )

    def _takes(self) -> str:
        names = ", ".join(each.name for each in self._shader.used) or "nothing"
        return f"After the number of workgroups, {self.name} takes the resources it uses: {names}."

    def __repr__(self) -> str:
        return f"<gpu.wgsl {self.name}>"


def wgsl(source: str, entry: str | None = None, overrides: Overrides | None = None) -> Kernel:
    """Makes a kernel of a compute shader's text. Name `entry` if it has several entry points.

    `overrides` gives its pipeline constants their values, by name or by @id.
    """
    if not isinstance(source, str) or source.lower().endswith(".wgsl") and "\n" not in source:
        raise mistake('gpu.wgsl takes the text itself: Path("blur.wgsl").read_text("utf-8").')
    if overrides is not None and not isinstance(overrides, Mapping):
        raise mistake('overrides is a dictionary, such as {"block_size": 64}.')
    return ShaderKernel(read_shader(Source(TEXT_NAME, source, language="wgsl"), entry, overrides))


def cell_source(cell: Source) -> tuple[Source, Overrides] | None:
    """The WGSL of a `%%wgsl` cell, on the cell's own lines, and the overrides after the magic."""
    magic = _CELL_MAGIC.match(cell.text)
    if magic is None:
        return None
    above = cell.text.count("\n", 0, magic.end())
    overrides = {}
    for setting in magic[1].split():
        name, _, value = setting.partition("=")
        try:
            overrides[name] = json.loads(value)
        except (ValueError, RecursionError):
            raise KernelError(
                "After %%wgsl come only the values of overrides, as in %%wgsl block_size=64. Each "
                "entry point becomes a kernel of its own name.",
                Location(cell, above + 1),
            ) from None
    return replace(cell, text="\n" * above + cell.text[magic.end() :], language="wgsl"), overrides


def register_magic() -> None:
    """Where IPython is running, teaches it `%%wgsl`."""
    shell = running_shell()
    if shell is None:
        return

    def define(line: str, cell: str) -> None:
        """Defines a kernel for each compute entry point of the WGSL in this cell."""
        name = f"cell [{len(shell.history_manager.input_hist_raw) - 1}]"
        found = cell_source(Source(name, f"%%wgsl {line}\n{cell}", is_cell=True))
        assert found is not None
        source, overrides = found
        entries = parsed(source).entry_points or [None]  # With none, the reader says so.
        kernels = [ShaderKernel(read_shader(source, entry, overrides)) for entry in entries]
        for kernel in kernels:
            shell.user_ns[kernel.name] = kernel
            print(f"Defined {kernel.name}.dispatch({', '.join(['workgroups', *kernel.bindings])})")

    shell.register_magic_function(define, "cell", "wgsl")
