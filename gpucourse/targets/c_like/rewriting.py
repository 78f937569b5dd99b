"""Turns an expression into what the target language can say, before any text is written."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from gpucourse.language import tree
from gpucourse.language.parts import root
from gpucourse.lowering.inline import pinned
from gpucourse.targets.c_like import atomics, composites, constants, ids, memory, operations
from gpucourse.targets.c_like.module import Module
from gpucourse.targets.c_like.nodes import (
    substituted,
)


def rewritten(module: Module, node: tree.Expression) -> tree.Expression:
    if loaded := memory.load(module, node):
        return loaded
    match node:
        case tree.Literal():
            return constants.spelled(module, node)
        case tree.Swizzle(owner=tree.ThreadId() as owner, positions=(axis,)):
            return ids.coordinate(module, owner, axis)
        case tree.Swizzle(owner=tree.ThreadId() as owner) if (
            not module.dialect.has_vector_operators
        ):
            return tree.Construct(
                node.location,
                node.type,
                tuple(ids.coordinate(module, owner, k) for k in node.positions),
            )
    rule = _RULES[next(kind for kind in _RULES if isinstance(node, kind))]
    return rule(module, node)


_RULES: dict[type, Callable[..., tree.Expression]] = {
    tree.Operation: operations.operation,
    tree.Convert: operations.convert,
    tree.Element: memory.element,
    tree.Extent: memory.extent,
    tree.Atomic: atomics.atomic,
    tree.Field: composites.field,
    tree.Swizzle: composites.swizzle,
    tree.Component: composites.component,
    tree.Construct: composites.construct,
    tree.Reduce: composites.reduce,
    tree.ThreadId: ids.thread_id,
    tree.Subgroup: ids.subgroup,
}


def on_elements(node: tree.Call) -> tree.Call:
    """For a function that changes elements of arrays: a version of it that takes the indices."""
    given: dict[tree.Variable, tree.Expression] = {}
    places: dict[tree.Variable, tree.Expression] = {}
    for parameter, argument in zip(node.function.parameters, node.arguments, strict=True):
        is_reference = parameter.role is tree.Role.REFERENCE
        if is_reference and not isinstance(root(argument), tree.Read):
            places[parameter] = pinned(argument, given)
        else:
            given[parameter] = argument
    body = substituted(
        node.function.body, lambda x: places.get(x.variable) if isinstance(x, tree.Read) else None
    )
    special = replace(node.function, parameters=tuple(given), body=body)
    return replace(node, function=special, arguments=tuple(given.values()))
