"""Writes assignments to elements, fields and components."""

from __future__ import annotations

from gpucourse.language import traversal, tree
from gpucourse.language.operators import Operator
from gpucourse.language.parts import root, unnested
from gpucourse.language.types import Scalar, Type
from gpucourse.targets.c_like import composites, memory
from gpucourse.targets.c_like.expressions import ExpressionWriter
from gpucourse.targets.c_like.nodes import apply, is_cheap, read, substituted
from gpucourse.targets.c_like.precedence import Code
from gpucourse.targets.c_like.tidying import SAVED

_UPDATES = ("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>")


def assign(out: ExpressionWriter, place: Code, value: Code, kind: Type) -> None:
    left, symbol, right = value.infix or (None, "", value)
    has_updates = isinstance(kind, Scalar) or out.module.dialect.has_vector_operators
    if left == place and symbol in _UPDATES and has_updates:
        out.write(f"{place.text} {symbol}= {right.text};")
    else:
        out.write(f"{place.text} = {value.text};")


def store(out: ExpressionWriter, target: tree.Expression, value: tree.Expression) -> None:
    module, at = out.module, target.location
    found = root(target)
    is_word = isinstance(found, tree.Element) and memory.atomic_word(module, found.memory)
    is_in_pieces = not isinstance(target.type, Scalar) and (
        isinstance(target, tree.Swizzle) or is_word
    )
    is_plain = isinstance(found, tree.Read | tree.Element) and not module.has_effects(target)
    is_moved = module.has_effects(value) and any(
        isinstance(x, tree.Element) for x in traversal.nodes(*_indices(target))
    )
    if not is_plain or is_in_pieces or is_moved:
        held = tree.Variable("value", value.type, tree.Role.ALIAS)
        is_apart = isinstance(found, tree.Element) and not module.has_effects(_calls(target))
        is_own = isinstance(value, tree.Read) and value.variable.role in SAVED
        if not (is_own or (is_apart and is_cheap(value))):
            out.block((tree.Let(at, (held,), (value,)),))
            value = read(at, held)
    if isinstance(found, tree.Choose):
        out.block((_store_in_choice(target, found, value, 0),))
    elif not is_plain:
        store(out, pinned(out, target), value)
    elif is_in_pieces:
        for piece, part in zip(
            composites.leaves(pinned(out, target)), composites.leaves(value), strict=True
        ):
            store(out, unnested(piece), part)
    elif statement := memory.store(module, unnested(target), value):
        out.block((statement,))
    else:
        code = out.code(value)
        assign(out, place_of(out, unnested(target)), code, target.type)


def place_of(out: ExpressionWriter, target: tree.Expression) -> Code:
    """Not by way of `memory.load`, which may read an element in another form."""
    found = root(target)
    if isinstance(found, tree.Element):
        plain = memory.element(out.module, found)
        target = substituted(target, lambda node: plain if node is found else None)
    return out.code(target)


def pinned(out: ExpressionWriter, target: tree.Expression) -> tree.Expression:
    """Writes the lines that evaluate the place's indices, and gives the place without them."""
    place = memory.pinning(target, lambda fixed: fixed)
    while isinstance(place, tree.Sequence):
        out.block(place.body)
        place = place.value
    return place


def _indices(place: tree.Expression) -> list[tree.Expression]:
    own = list(getattr(place, "indices", ()))
    return own + _indices(place.owner) if hasattr(place, "owner") else own


def _calls(place: tree.Expression) -> tuple[tree.Expression, ...]:
    """What in it could change a variable."""
    return tuple(x for x in traversal.nodes(place) if isinstance(x, tree.Call | tree.Sequence))


def _store_in_choice(
    target: tree.Expression, choice: tree.Choose, value: tree.Expression, first: int
) -> tree.Statement:
    at, options = choice.location, choice.options[first:]
    store = tree.Assign(
        at, substituted(target, lambda node: options[0] if node is choice else None), value
    )
    if len(options) == 1:
        return store
    return tree.If(
        at,
        apply(Operator.EQUAL, choice.index, first),
        (store,),
        (_store_in_choice(target, choice, value, first + 1),),
    )
