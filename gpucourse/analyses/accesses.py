"""Which arrays a kernel reads, and which it writes."""

from __future__ import annotations

from gpucourse.lowering import scalar_tree


def written(kernel: scalar_tree.Kernel) -> set[scalar_tree.Memory]:
    return {
        statement.place.memory
        for statement in scalar_tree.statements(kernel.body)
        if isinstance(statement, scalar_tree.Store | scalar_tree.Atomic)
    }


def read(kernel: scalar_tree.Kernel) -> set[scalar_tree.Memory]:
    return {
        node.place.memory
        for statement in scalar_tree.statements(kernel.body)
        for node in (statement, *scalar_tree.expressions(*scalar_tree.operands(statement)))
        if isinstance(node, scalar_tree.Load | scalar_tree.Atomic)
    }


def atomic(kernel: scalar_tree.Kernel) -> set[scalar_tree.Memory]:
    statements = scalar_tree.statements(kernel.body)
    return {each.place.memory for each in statements if isinstance(each, scalar_tree.Atomic)}
