"""The stub of an exercise in WGSL: its kernels' exports, joined into one module."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from gpucourse.grading.exercise import Exercise
from gpucourse.grading.reading.declarations import Declaration, declarations
from gpucourse.grading.reading.submission import Submission
from gpucourse.language import layout
from gpucourse.language.source import CourseError
from gpucourse.language.types import BufferType

_HEADER = re.compile(r"\A(//.*\n)+\n")
_KEEPS_A_BINDING = re.compile(r"^ *_ = &\w+;.*\n", re.MULTILINE)
_BLANK = re.compile(r"^([ \t]*)pass +(#.*)", re.MULTILINE)


def obstacle(exercise: Exercise) -> str:
    """Why WGSL cannot pose it. Empty if it can."""
    reason = exercise.not_in_wgsl
    for signature in exercise.kernels:
        for name, kind in signature.parameters.items():
            scalars = layout.scalars(kind.element if isinstance(kind, BufferType) else kind)
            if wide := [scalar for scalar in scalars if scalar.bits == 64]:
                reason = reason or f"`{name}` holds {wide[0]}, which WGSL lacks."
    return reason and f"{exercise.name} cannot be posed in WGSL, so answer it in Python. {reason}"


def python_stub(exercise: Exercise) -> str:
    """A student may have only the file that was handed out."""
    path = None if exercise.stub or exercise.solution_path else exercise.stub_path
    if path and path.is_file():
        return "".join(Submission.from_file(path).code)
    return exercise.stub or exercise.solution().stub


@lru_cache(maxsize=100)
def wgsl_stub(exercise: Exercise) -> str:
    """A bug that is to be found stays in it, even one for which a browser refuses it."""
    if reason := obstacle(exercise):
        raise CourseError(reason)
    if exercise.wgsl_stub:
        return exercise.wgsl_stub
    python = python_stub(exercise)
    # An export drops `pass`, and with it the comment that says where to write.
    text = as_module(exercise, Submission.from_text(_BLANK.sub(r"\1\2\n\1pass", python)))
    text = _KEEPS_A_BINDING.sub("", text)
    return text + "".join(_left_out(python, text))


def wgsl_solution(exercise: Exercise) -> str:
    if reason := obstacle(exercise):
        raise CourseError(reason)
    if exercise.wgsl_fixes:
        return with_fixes(exercise, exercise.wgsl_fixes)
    return as_module(exercise, Submission.from_text(exercise.solution().code))


def with_fixes(exercise: Exercise, fixes: Iterable[tuple[str, str]]) -> str:
    text = wgsl_stub(exercise)
    for old, new in fixes:
        text = text.replace(old, new)
    return text


def as_module(exercise: Exercise, submission: Submission) -> str:
    """The exports of a submission's kernels for an exercise, valid or not."""
    # Slow to import, and a check of Python needs none.
    from gpucourse.targets.export import attempt

    return joined(attempt(submission.kernel(each.name), "wgsl").text for each in exercise.kernels)


def joined(modules: Iterable[str]) -> str:
    """What two declare alike stands once. Where they differ, the later one's name gets a number."""
    directives: dict[str, None] = {}
    sections, known = [], dict[str, list[str]]()
    for text in (_HEADER.sub("", module) for module in modules):
        parts = declarations(text)
        for old, new in zip(parts, _renamed(parts, known), strict=True):
            if old.words[:1] in (["enable"], ["diagnostic"]):
                directives[old.text] = None
            is_there = old.text in directives or new.name in known
            text = text.replace(f"{old.text}\n", "" if is_there else f"{new.text}\n", 1)
            known |= {new.name: new.words} if new.name else {}
        sections.append(re.sub(r"\n{3,}", "\n\n", text).strip())
    return "\n\n".join(filter(None, ["\n".join(directives), *sections])) + "\n"


def _renamed(parts: Sequence[Declaration], known: dict[str, list[str]]) -> list[Declaration]:
    taken = {*known, *(word for each in parts for word in each.words)}
    names: dict[str, str] = {}
    while True:  # A new name changes those that use it, which may then need one too.
        renamed = [_with_names(each, names) for each in parts]
        clashes = [x.name for x in renamed if x.name in known and known[x.name] != x.words]
        if not clashes:
            return renamed
        for name in clashes:
            names[name] = next(x for k in itertools.count(2) if (x := f"{name}_{k}") not in taken)


def _with_names(declaration: Declaration, names: dict[str, str]) -> Declaration:
    text = declaration.text
    for word, at in reversed(list(declaration.uses())):
        text = text[:at] + names.get(word, word) + text[at + len(word) :]
    return Declaration(declaration.line, text)


def _left_out(python: str, text: str) -> Iterable[str]:
    """An export has only the helpers that its kernel calls, and a blank kernel calls none."""
    for node in ast.parse(python).body:
        if isinstance(node, ast.FunctionDef) and not re.search(rf"\bfn {node.name}", text):
            lines = python.split("\n")[node.lineno - 1 : node.end_lineno]
            yield "\n// The stub in Python also has this helper:\n"
            yield "".join(f"//   {line}".rstrip() + "\n" for line in lines)
