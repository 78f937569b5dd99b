"""Atomics, barriers, and the other built-in functions that take a pointer."""

from __future__ import annotations

from collections.abc import Sequence

from gpucourse.frontends.wgsl import conversion, places, support, types
from gpucourse.frontends.wgsl.builder import Builder
from gpucourse.frontends.wgsl.constructors import bits_as
from gpucourse.frontends.wgsl.conversion import cast, convert, held, node_of
from gpucourse.frontends.wgsl.types import Array, Atomic, spelled
from gpucourse.frontends.wgsl.values import Address, Argument, Computed, Reference
from gpucourse.language import traversal, tree
from gpucourse.language.operators import FLOAT_ATOMICS, AtomicOperator, BarrierScope, Operator
from gpucourse.language.types import BOOL, I32, U32, Scalar

_ATOMICS = {
    **{
        f"atomic{name}": AtomicOperator(name.lower())
        for name in "Load Store Add Sub Min Max And Or Xor Exchange".split()
    },
    "atomicCompareExchangeWeak": AtomicOperator.COMPARE_EXCHANGE,
}
_BARRIERS = {
    "workgroupBarrier": BarrierScope.WORKGROUP,
    "storageBarrier": BarrierScope.STORAGE,
    "textureBarrier": BarrierScope.STORAGE,  # A texture is a buffer here.
    "subgroupBarrier": BarrierScope.SUBGROUP,
}
NAMES = frozenset((*_ATOMICS, *_BARRIERS, "arrayLength", "workgroupUniformLoad"))
MAY_BE_DROPPED = frozenset(_ATOMICS)  # The result of any other built-in must be used.


def call(
    builder: Builder, name: str, arguments: Sequence[Argument]
) -> Computed | places.Statements:
    if name in _BARRIERS:
        if arguments:
            raise builder.error(f"{name} takes no arguments.")
        if name == "subgroupBarrier":
            builder.browser_refuses("WGSL has no subgroupBarrier: that is wgpu's own addition.")
        return [tree.Barrier(builder.at, _BARRIERS[name])]
    wanted = {"atomicStore": 2, "atomicCompareExchangeWeak": 3}.get(name)
    wanted = wanted or (2 if name in _ATOMICS and name != "atomicLoad" else 1)
    if len(arguments) != wanted or not isinstance(arguments[0], Address):
        raise builder.error(f"Call it as {name}(&variable{', value' * (wanted - 1)}).")
    place = arguments[0].target
    if name == "arrayLength":
        if not isinstance(place.type, Array) or place.type.count is not None:
            raise builder.error(f"arrayLength is for an array<T>, not for {spelled(place.type)}.")
        return Computed(U32, cast(places.runtime_length(builder, place), U32))
    builder.effects += 1
    builder.touch(place.root, is_write="Load" not in name)
    if name == "workgroupUniformLoad":
        return _uniform_load(builder, place)
    return _atomic(builder, name, place, arguments[1:])


def _uniform_load(builder: Builder, place: Reference) -> Computed:
    kind = place.type.element if isinstance(place.type, Atomic) else place.type
    if place.root.space != "workgroup" or not types.is_constructible(kind):
        raise builder.error(
            "workgroupUniformLoad takes a pointer to a value in `workgroup` memory, not a "
            f"{spelled(Address(place).type)}."
        )
    conversion.require_small(builder, kind)
    at, statements = builder.at, places.Statements()
    node = places.loaded(builder, places.checked(builder, place, statements))
    elements = (x for x in traversal.nodes(node) if isinstance(x, tree.Element))
    builder.uniform_loads.update((element.memory, at) for element in elements)
    statements.append(tree.Barrier(at, BarrierScope.WORKGROUP))
    value = held(node, statements)
    statements.append(tree.Barrier(at, BarrierScope.WORKGROUP))
    return Computed(kind, tree.after(statements, value))


def _atomic(
    builder: Builder, name: str, place: Reference, arguments: Sequence[Argument]
) -> Computed | places.Statements:
    if not isinstance(place.type, Atomic):
        raise builder.error(
            f"{name} is for an atomic<u32> or an atomic<i32>, and this is {spelled(place.type)}."
        )
    at, scalar, operator = builder.at, place.type.element, _ATOMICS[name]
    if place.root.access == "read" and operator is not AtomicOperator.LOAD:
        raise builder.error(
            f"`{place.root.name}` is read-only. Declare it var<storage, read_write>."
        )
    if scalar.is_float and operator not in FLOAT_ATOMICS:
        raise builder.error(f"{name} is for integers.")
    what = f"The value for {name}"
    values = [node_of(builder, convert(builder, x, scalar, what)) for x in arguments]
    first = places.Statements()
    compares = operator is AtomicOperator.COMPARE_EXCHANGE
    target = None if compares else places.direct(builder, place)
    target = target or places.cell(builder, places.checked(builder, place, first))
    word = target.type
    assert isinstance(word, Scalar)
    if word != scalar and operator.value in ("min", "max") and scalar == I32:
        assert isinstance(target, tree.Element)
        is_max = tree.Literal(at, BOOL, operator is AtomicOperator.MAX)
        given = (target.memory, target.indices[0], values[0], is_max)
        retried = builder.library_call(support.atomic_signed_extreme, given)
        return Computed(scalar, tree.after(first, retried))
    if word != scalar and scalar.is_float:
        raise builder.left_out("an atomic<f32> beside integers, in a struct that holds an array")
    if compares:
        values[0] = held(values[0], first, "expected")
    operands = tuple(bits_as(value, word) for value in values)
    if operator is AtomicOperator.STORE:
        return [
            *first,
            tree.Evaluate(at, tree.Atomic(at, tree.NOTHING, operator, target, operands)),
        ]
    old = cast(tree.Atomic(at, word, operator, target, operands), scalar)
    if not compares:
        return Computed(scalar, tree.after(first, old))
    old, fields = held(old, first, "old"), (("old_value", scalar), ("exchanged", BOOL))
    kind = types.result_structure("atomic_compare_exchange", *fields)
    parts = old, tree.Operation(at, BOOL, Operator.EQUAL, (old, values[0]))
    return Computed(kind, tree.after(first, tree.Construct(at, types.in_tree(kind), parts)))
