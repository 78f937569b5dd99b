"""What to tell a learner who writes Python that the kernel language does not have."""

from __future__ import annotations

import ast

NUMPY_ADVICE = "NumPy runs on the host. Use Taichi's names, such as ti.sqrt or ti.u32, or a loop."
_LOOP_INSTEAD = "a comprehension. Write a `for` loop, with gpu.local(…) if you need an array"
_DEFINE_OUTSIDE = "a nested function. Define it above the kernel, with @gpu.func"
_IMPORT_OUTSIDE = "an import. Move it above the kernel"
_NO_OUTER_VARIABLES = "a way to change an outer variable. Write the result to a buffer"
_NO_EXCEPTIONS = "exceptions. Test with `if`, and write a flag to a buffer"

_SYNTAX: dict[type[ast.AST], str] = {
    ast.ListComp: _LOOP_INSTEAD,
    ast.SetComp: _LOOP_INSTEAD,
    ast.DictComp: _LOOP_INSTEAD,
    ast.GeneratorExp: _LOOP_INSTEAD,
    ast.Lambda: _DEFINE_OUTSIDE,
    ast.FunctionDef: _DEFINE_OUTSIDE,
    ast.Import: _IMPORT_OUTSIDE,
    ast.ImportFrom: _IMPORT_OUTSIDE,
    ast.Global: _NO_OUTER_VARIABLES,
    ast.Nonlocal: _NO_OUTER_VARIABLES,
    ast.Try: _NO_EXCEPTIONS,
    ast.Raise: _NO_EXCEPTIONS,
    ast.ClassDef: "a nested class. Define a struct above the kernel, with @ti.dataclass",
    ast.Dict: "a dictionary. Use a buffer, or a constant tuple",
    ast.Set: "a set. Compare with `==` and `or`",
    ast.Slice: (
        "slices. An invocation works on one element at a time, so index with its ID: "
        "`i = t.global_invocation_id.x`, then `values[i]`. If it needs several, loop over them"
    ),
    ast.Starred: "`*` unpacking. Name each value",
    ast.NamedExpr: "`:=`. Assign on a line of its own",
    ast.Match: "`match`. Use `if` and `elif`",
    ast.With: "`with`. Leave it out: a kernel has nothing to open or close",
    ast.Delete: "`del`. Leave it out: variables end with the invocation",
    ast.JoinedStr: "text, except in print(…)",
    ast.Is: "`is`. Use `==`",
    ast.IsNot: "`is not`. Use `!=`",
    ast.In: "`in` as a test. Compare with `==` and `or`, or with `<`",
    ast.NotIn: "`not in`. Compare with `!=` and `and`",
}


def syntax(node: ast.AST) -> str:
    missing = _SYNTAX.get(type(node), f"this ({type(node).__name__}). Use `if`, loops and helpers")
    return f"The kernel language does not have {missing}."


def call(name: str, function: object) -> str:
    """`name` is the function as the learner wrote it."""
    last = name.rpartition(".")[2]
    module = str(getattr(function, "__module__", type(function).__module__))
    if last.startswith("atomic_"):
        advice = f"Write gpu.{last}(array[i], …)."
    elif last in ("sync", "syncthreads"):
        advice = "Write gpu.barrier()."
    elif last == "SharedArray":
        advice = "Write gpu.shared(type, size)."
    elif last == "random":
        advice = "Hash the invocation's index, or pass in a buffer of random numbers."
    elif last in ("ndrange", "grouped", "enumerate", "zip"):
        advice = "Write `for` loops over `range`."
    elif hasattr(function, "dispatch"):
        advice = "Only Python can dispatch a kernel. Put the shared code in a @gpu.func."
    elif module.startswith("numpy"):
        advice = NUMPY_ADVICE
    elif module.startswith(("taichi", "builtins", "math", "gpucourse")):
        advice = "The kernel language reference lists the functions that it has."
    else:
        advice = "If it is a function of your own, put @gpu.func above it."
    return f"A kernel cannot call `{name}`. {advice}"
