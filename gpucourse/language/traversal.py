"""Walks over the structured tree, for passes that care about only a few kinds of node."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar, cast

from gpucourse.language import tree

Node = tree.Expression | tree.Statement
Part = TypeVar("Part")

_REBUILT = (tree.Expression, tree.Statement, tree.Variable, tree.Label)


def _parts(node: object) -> tuple[object, ...]:
    """Its fields, in their order."""
    return tuple(vars(node).values())


def nodes(*roots: object) -> Iterator[Node]:
    """The given nodes and all inside them, but not the bodies of the functions that they call."""
    pending = list(reversed(roots))
    while pending:
        part = pending.pop()
        if isinstance(part, tuple):
            pending += reversed(part)
        elif isinstance(part, Node):
            yield part
            pending += reversed(_parts(part))


def rebuilt(node: Part, change: Callable[[object], object]) -> Part:
    """The node with `change` applied to each node, variable and label directly inside it.

    `node` may be a tuple of them. Where nothing changes, the result is the node itself.
    """
    old = node if isinstance(node, tuple) else _parts(node)
    new = [
        change(part)
        if isinstance(part, _REBUILT)
        else (rebuilt(part, change) if isinstance(part, tuple) else part)
        for part in old
    ]
    if all(map(operator.is_, old, new)):
        return node
    return cast(Part, tuple(new) if isinstance(node, tuple) else type(node)(*new))


def transformed(body: tree.Body, change: Callable[[Node], Node]) -> tree.Body:
    """`change` applied to every node from the inside out, in the functions that it calls too."""
    done: dict[tree.Function, tree.Function] = {}

    def visit(node: object) -> object:
        if isinstance(node, tree.Call):
            if node.function not in done:
                done[node.function] = replace(
                    node.function, body=rebuilt(node.function.body, visit)
                )
            node = replace(node, function=done[node.function])
        return change(rebuilt(node, visit)) if isinstance(node, Node) else node

    return rebuilt(body, visit)


def has_effects(*roots: object) -> bool:
    """Whether evaluating these may do more than read."""
    kinds = (tree.Call, tree.Atomic, tree.Subgroup, tree.Sequence)
    return any(isinstance(node, kinds) for node in nodes(*roots))


def functions(body: tree.Body) -> list[tree.Function]:
    """Every function that the body calls, directly or not, each after those that it calls."""
    found: dict[tree.Function, None] = {}

    def visit(body: tree.Body) -> None:
        for node in nodes(body):
            if isinstance(node, tree.Call) and node.function not in found:
                visit(node.function.body)
                found[node.function] = None

    visit(body)
    return list(found)


def bodies(body: tree.Body) -> list[tree.Body]:
    """The body, and then that of every function that it calls."""
    return [body, *(function.body for function in functions(body))]
