"""The Taichi module that is being written: its lines, names, arguments and guard sites."""

from __future__ import annotations

import builtins
import keyword
import re
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from gpucourse.language.source import Unsupported
from gpucourse.language.tree import Guards
from gpucourse.language.types import BOOL, I32, Scalar
from gpucourse.lowering import scalar_tree
from gpucourse.targets.taichi import support
from gpucourse.targets.taichi.program import Guard, Parameter, TaichiKernel, Target

_MOST_ARGUMENTS = 64  # Taichi's limit.
_RESERVED = {"ti", *keyword.kwlist, *dir(builtins), *support.NAMES}


def taichi_type(kind: Scalar) -> str:
    return "ti.u1" if kind == BOOL else f"ti.{kind}"


class Module:
    def __init__(self, kernel: scalar_tree.Kernel, target: Target) -> None:
        self.kernel = kernel
        self.target = target
        self.watches_loops = kernel.guards is not Guards.NONE
        # On the CPU a bad index or a division by zero would end the notebook's process.
        guards_cpu = self.watches_loops and target.name == "cpu"
        self.checks_accesses = kernel.guards is Guards.ALL or guards_cpu
        self.lines: list[str] = []
        self._indent = 1
        self._names: dict[Hashable, str] = {}
        self._taken = set(_RESERVED)
        self._repeats: Counter[str] = Counter()
        self._arguments: dict[Hashable, Parameter] = {}
        self._guards: list[Guard] = []
        # The learner's own names are handed out first, so that they are the ones left unchanged.
        self.name(kernel, kernel.name)

    def name(self, key: Hashable, wish: str) -> str:
        """An identifier for `key` alone, as close to `wish` as it can be."""
        if key not in self._names:
            stem = re.sub(r"[^0-9A-Za-z]+", "_", wish).strip("_")
            name = stem = stem if stem[:1].isalpha() else f"v{stem}"
            while name in self._taken:
                self._repeats[stem] += 1
                name = f"{stem}_{self._repeats[stem] + 1}"
            self._taken.add(name)
            self._names[key] = name
        return self._names[key]

    def argument(
        self, role: Any, wish: str = "", kind: Scalar = I32, parameter: int = 0, part: int = 0
    ) -> str:
        """The name of an argument of the kernel, which is added if it is new."""
        key = (role, kind, parameter, 0 if role == "scratch" else part)
        self._arguments[key] = Parameter(self.name(key, wish or role), role, kind, parameter, part)
        return self._arguments[key].name

    def guard(self, *guards: Guard) -> str:
        """The last two arguments of a guard function. Its guards have consecutive numbers."""
        site = self.target.first_site + len(self._guards)
        self._guards += guards
        return f"{site}, {self.argument('faults')}"

    @property
    def indentation(self) -> str:
        return "    " * self._indent

    def write(self, line: str) -> None:
        self.lines.append(self.indentation + line)

    @contextmanager
    def indented(self, header: str) -> Iterator[None]:
        self.write(header)
        start = len(self.lines)
        self._indent += 1
        yield
        if all(line.lstrip().startswith("#") for line in self.lines[start:]):
            self.write("pass")
        self._indent -= 1

    def finish(self) -> TaichiKernel:
        # Each argument adds to the cost of a launch, so a buffer that no line uses is left out.
        used = set(re.findall(r"\w+", "\n".join(self.lines)))
        arguments = tuple(x for x in self._arguments.values() if x.name in used or not x.is_array)
        if len(arguments) > _MOST_ARGUMENTS:
            raise Unsupported(
                f"its parameters hold more than Taichi's {_MOST_ARGUMENTS} numbers. Put some of "
                "them in a buffer",
                self.kernel.location,
            )
        name = self.name(self.kernel, self.kernel.name)
        parameters = [f"    {argument.name}: {_annotation(argument)}," for argument in arguments]
        kernel = "\n".join(["@ti.kernel", f"def {name}(", *parameters, "):", *self.lines])
        functions = support.needed_by(kernel, self.target)
        # The kernel comes first because it is what a reader looks for. Taichi resolves names late.
        source = "\n\n\n".join(["import taichi as ti", kernel, *functions]) + "\n"
        return TaichiKernel(name, source, arguments, tuple(self._guards))


def _annotation(argument: Parameter) -> str:
    kind = taichi_type(argument.type)
    kind = f"ti.types.vector(4, {kind})" if argument.role == "quads" else kind
    return f"ti.types.ndarray({kind}, ndim=1)" if argument.is_array else kind
