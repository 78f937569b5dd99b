"""Atomic operations, and the loops that stand in for those that a target lacks."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from gpucourse.language import traversal, tree
from gpucourse.language.operators import AtomicOperator, Operator
from gpucourse.language.parts import root
from gpucourse.language.types import F32, I32
from gpucourse.targets.c_like import types
from gpucourse.targets.c_like.memory import array_name, atomic_word, pinning, word_of
from gpucourse.targets.c_like.module import Line, Module
from gpucourse.targets.c_like.nodes import (
    Native,
    Out,
    apply,
    bit_cast,
    cast,
    is_cheap,
    read,
    sharing,
)


def atomic(module: Module, node: tree.Atomic, is_discarded: bool = False) -> tree.Expression:
    at, operator, dialect = node.location, node.operator, module.dialect
    parts = traversal.nodes(node.target)
    is_plain = isinstance(node.target, tree.Element) and all(map(is_cheap, node.target.indices))
    is_plain &= not any(isinstance(x, tree.Call) for x in traversal.nodes(node.operands))
    is_carrying = any(isinstance(x, tree.Sequence) for x in parts)
    if is_carrying or (module.has_effects(node.target, node.operands) and not is_plain):

        def settled(target: tree.Expression) -> tree.Expression:
            return sharing(
                node.operands, lambda *values: replace(node, target=target, operands=values)
            )

        return pinning(node.target, settled)
    found, kind = root(node.target), node.target.type
    assert isinstance(found, tree.Element)
    is_word = atomic_word(module, found.memory) is not None
    place = word_of(module, node.target) if is_word else node.target
    operands: Sequence[tree.Expression] = node.operands
    if kind == F32 and operator is AtomicOperator.SUB:
        operator, operands = AtomicOperator.ADD, [apply(Operator.NEGATE, operands[0])]
    if is_word and (
        kind == F32 and operator is AtomicOperator.ADD or operator not in dialect.atomics
    ):
        return _retried(module, replace(node, operator=operator), found.memory, place, operands)
    template = dialect.atomics[operator].replace("{T}", types.name_of(module, place.type, at))
    operands = [place, *(bit_cast(operand, place.type) for operand in operands)]
    if is_discarded and "Exchange" not in template:
        template = template.replace(", {old}", "")
    if "{old}" not in template:
        result = module.native(
            at,
            node.type if node.type is tree.NOTHING else place.type,
            template,
            *operands,
            acts=True,
        )
        return result if node.type is tree.NOTHING else bit_cast(result, kind)
    old = tree.Variable("old", place.type, tree.Role.TEMPORARY)
    template = template.replace("{old}", f"{{{len(operands)}}}")
    call = module.native(at, tree.NOTHING, template, *operands, Out(at, old.type, old), acts=True)
    return tree.Sequence(at, kind, (tree.Evaluate(at, call),), bit_cast(read(at, old), kind))


def _retried(
    module: Module,
    node: tree.Atomic,
    memory: tree.Memory,
    word: tree.Expression,
    operands: Sequence[tree.Expression],
) -> tree.Expression:
    """A loop around compare-exchange, in a function for this one array."""
    at, dialect, operator = node.location, module.dialect, node.operator.value
    if isinstance(word, tree.Sequence):
        inner = _retried(module, node, memory, word.value, operands)
        return replace(word, type=inner.type, value=inner)
    assert isinstance(word, Native)
    indices = [cast(index, I32) for index in word.operands[1:]]
    letters = [module.name(("index", k), "at") for k in range(len(indices))]
    name = module.name((memory, operator), f"atomic_{operator}_{memory.name}")
    source = dialect.retries[node.operator].format(
        name=name,
        indices="".join(
            dialect.parameter.format(T=dialect.scalars[I32], name=x) + ", " for x in letters
        ),
        place=array_name(module, memory) + "".join(f"[{letter}]" for letter in letters),
        T=types.name_of(module, word.type, at),
    )
    # The function's own variables must not hide the array.
    module.called |= set(re.findall(r"(\w+)[(<]", source.partition("{")[2]))
    module.called |= {"old", "value", "expected", "attempt", "sum"} & {array_name(module, memory)}
    module.functions.setdefault(name, [Line(text, at) for text in source.split("\n")])
    module.support[name] = 0, name
    is_float = operator == "add"
    values = [*indices, *(x if is_float else bit_cast(x, word.type) for x in operands)]
    template = f"{name}({', '.join(f'{{{k}}}' for k in range(len(values)))})"
    return bit_cast(
        Native(at, F32 if is_float else word.type, template, tuple(values), True), node.type
    )
