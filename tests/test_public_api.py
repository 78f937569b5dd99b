"""Programs written against public_api.txt must keep working: add lines to it, never change one.

A line is a command or one of its options, or a dotted name. A name may be followed by its
parameters: positional ones first and in order, and after a `*` those that are passed by name.
"""

import ast
import importlib
import inspect
import json
import pkgutil
from pathlib import Path

import pytest
import typer.main

from gpucourse.cli import app
from gpucourse.workspace import course_folder

LINES = Path(__file__).with_name("public_api.txt").read_text(encoding="utf-8").splitlines()
PROMISES = [(x.partition("(")[0], x.partition("(")[2][:-1]) for x in LINES if x[:1] == "g"]
NAMES = {name for name, _ in PROMISES}


def is_set_on_instances(cls, attribute):
    return any(
        attribute in getattr(base, "__annotations__", {})
        or f"self.{attribute}" in inspect.getsource(base)
        for base in cls.__mro__
        if base.__module__.startswith("gpucourse")
    )


def fault_of(name, promised):
    owner, _, attribute = name.rpartition(".")
    owner = pkgutil.resolve_name(owner)
    if inspect.isclass(owner) and not promised:
        return (
            None if hasattr(owner, attribute) or is_set_on_instances(owner, attribute) else "gone"
        )
    # A function may have the name of its module, as `algorithms.histogram` does.
    thing = getattr(owner, attribute) if hasattr(owner, attribute) else pkgutil.resolve_name(name)
    if not promised:
        return None
    positional, _, named = (part.replace(",", " ").split() for part in promised.partition("*"))
    signature = inspect.signature(thing)
    present = [each for each in signature.parameters if each != "self"]
    if present[: len(positional)] != positional or not set(named) <= set(present):
        return f"now takes {present}"
    added = (signature.parameters[each] for each in set(present) - {*positional, *named})
    variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    required = [p.name for p in added if p.default is p.empty and p.kind not in variadic]
    return f"now requires {required}" if required else None


def test_every_promised_name_is_there_and_takes_its_parameters():
    faults = {promise: fault_of(*promise) for promise in PROMISES}
    assert faults and {promise: fault for promise, fault in faults.items() if fault} == {}


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("gpucourse.Buffer.to_list", ""),
        ("gpucourse.groups_for", "workgroup_size, count"),
        ("gpucourse.groups_for", "count"),
        ("gpucourse.kernel", "workgroup_size, *, guarded"),
    ],
)
def test_a_broken_promise_is_noticed(name, parameters):
    assert fault_of(name, parameters)


def test_every_promised_command_and_option_is_there():
    present = set()
    for name, command in typer.main.get_command(app).commands.items():
        options = (option for each in command.params for option in each.opts if option[0] == "-")
        present |= {f"$ gpucourse {name}", *(f"$ gpucourse {name} {each}" for each in options)}
    promised = {line for line in LINES if line.startswith("$")}
    assert promised and promised - present == set()


@pytest.mark.parametrize("module", ["", ".algorithms", ".classroom", ".grading", ".views"])
def test_what_a_public_module_exports_is_promised(module):
    exported = importlib.import_module(f"gpucourse{module}").__all__
    assert {f"gpucourse{module}.{name}" for name in exported} - NAMES == set()


def notebooks():
    """For each, its syntax, and the full name of all that it imports from the course."""
    for path in course_folder("notebooks").glob("*.ipynb"):
        cells = json.loads(path.read_bytes())["cells"]
        sources = ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
        code = "\n".join(source for source in sources if not source.startswith("%%wgsl"))
        nodes, imported = list(ast.walk(ast.parse(code))), {"gpu": "gpucourse"}
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("gpucourse"):
                imported |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
        yield nodes, imported


def imported_by_notebooks():
    for nodes, imported in notebooks():
        yield from (name for name in imported.values() if name != "gpucourse")
        for node in nodes:
            if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in imported:
                owner = imported[node.value.id]
                if owner != "gpucourse.ti" and inspect.ismodule(pkgutil.resolve_name(owner)):
                    yield f"{owner}.{node.attr}"


def test_what_the_notebooks_import_is_promised_since_edited_ones_outlive_an_upgrade():
    assert set(imported_by_notebooks()) - NAMES == set()


def test_a_parameter_that_a_notebook_names_is_promised():
    passed = set()
    for nodes, imported in notebooks():
        for call in (node for node in nodes if isinstance(node, ast.Call)):
            first, dot, rest = ast.unparse(call.func).partition(".")
            if (name := imported.get(first, "") + dot + rest) in NAMES:
                passed |= {(name, keyword.arg) for keyword in call.keywords}
    promised = {(name, word.strip(",")) for name, words in PROMISES for word in words.split()}
    unpromised = [(pkgutil.resolve_name(name), word) for name, word in passed - promised]
    assert passed and not [
        (function, word)
        for function, word in unpromised
        if callable(function) and word in inspect.signature(function).parameters
    ]
