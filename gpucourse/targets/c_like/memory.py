"""Arrays and uniforms: their names and their elements."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from gpucourse.language import layout, tree
from gpucourse.language.operators import Operator
from gpucourse.language.parts import Part, root, unnested
from gpucourse.language.source import Location
from gpucourse.language.types import F32, I32, U32, FixedArray, Matrix, Scalar, Struct, Vector
from gpucourse.targets.c_like import composites, constants, ids, types
from gpucourse.targets.c_like.module import Module
from gpucourse.targets.c_like.nodes import (
    Infix,
    Native,
    Passed,
    apply,
    bit_cast,
    cast,
    literal,
    sharing,
)

_AXES = {1: ["length"], 2: ["rows", "columns"], 3: ["layers", "rows", "columns"]}


def array_name(module: Module, memory: tree.Memory) -> str:
    return module.name(memory, memory.name, f"{memory.space}_{memory.name}")


def extent_name(module: Module, memory: tree.Memory, axis: int) -> str:
    return module.name((memory, axis), f"{memory.name}_{_AXES[memory.rank][axis]}")


def is_read_only(module: Module, memory: tree.Memory) -> bool:
    declared = (x for x in module.kernel.parameters if isinstance(x, tree.BufferParameter))
    return memory in module.choices.read_only or any(
        x.memory is memory and x.type.read_only for x in declared
    )


def atomic_word(module: Module, memory: tree.Memory) -> Scalar | None:
    """Where atomics need an array of integers of their own, which integer that is."""
    if memory not in module.atomic_words:
        atomics = [
            node
            for node in module.nodes
            if isinstance(node, tree.Atomic)
            and getattr(root(_bare(node.target)), "memory", None) is memory
        ]
        kinds = {atomic.target.type for atomic in atomics}
        ordered = {x.target.type for x in atomics if x.operator.value in ("min", "max")}
        word = None
        if atomics and (module.dialect.is_wgsl or (F32 in kinds and module.dialect.name == "HLSL")):
            word = I32 if I32 in ordered or kinds == {I32} else U32
            if len(ordered) > 1 or any(kind.bits != 32 for kind in layout.scalars(memory.element)):
                module.note(
                    "blocks",
                    atomics[0].location,
                    f"{module.dialect.name} can hold `{memory.name}` for atomics only as one "
                    "kind of 32-bit word. Move the atomic fields to an array of their own.",
                )
        module.atomic_words[memory] = word
    return module.atomic_words[memory]


def words_each(memory: tree.Memory) -> int:
    return layout.stride(memory.element) // 4


def remark(module: Module, memory: tree.Memory) -> str:
    """What follows an array's declaration: the learner's comment, and how it holds its elements."""
    own = module.remarks.get(memory, "")
    if atomic_word(module, memory) in (None, memory.element):
        return own
    if isinstance(memory.element, Scalar):
        return f"{own}  // The bits of each {memory.element}."
    paths = {leaf.offset // 4: leaf.path.lstrip(".") for leaf in layout.leaves(memory.element)}
    words = (paths.get(k, "padding") for k in range(words_each(memory)))
    return f"{own}  // Each element is {words_each(memory)} words: {', '.join(words)}."


def element_type(module: Module, memory: tree.Memory) -> str:
    """As the array is declared."""
    if word := atomic_word(module, memory):
        name = types.name_of(module, word, memory.location)
        return f"atomic<{name}>" if module.dialect.is_wgsl else name
    name_of = types.padded_name if memory.space == "buffer" else types.name_of
    return name_of(module, memory.element, memory.location)


def declared_shape(module: Module, memory: tree.Memory) -> tuple[int, ...]:
    """Of a shared or local array."""
    count = words_each(memory) if atomic_word(module, memory) else 1
    if count == 1 and "[" not in memory.spelled((0,) * memory.rank):
        return ()  # One of WGSL's plain variables.
    return (*memory.shape[:-1], memory.shape[-1] * count)


def declarator(module: Module, memory: tree.Memory, name: str) -> str:
    """`name: array<f32, 4>` or `float name[4]`, for a shared or local array."""
    kind, numbers = element_type(module, memory), declared_shape(module, memory)
    is_as_written = numbers == memory.shape and memory in module.shapes
    shape = module.shapes[memory] if is_as_written else list(map(str, numbers))
    if module.dialect.is_wgsl:
        return f"{name}: " + reduce(lambda inner, n: f"array<{inner}, {n}>", reversed(shape), kind)
    return f"{kind} {name}" + "".join(f"[{n}]" for n in shape)


def pointer(module: Module, memory: tree.Memory) -> str:
    """CUDA's parameter for a buffer. Not `__restrict__` if it is written: the compiler could then
    keep a value across a barrier or a fence."""
    kind, name = element_type(module, memory), array_name(module, memory)
    return (
        f"const {kind}* __restrict__ {name}" if is_read_only(module, memory) else f"{kind}* {name}"
    )


def extent(module: Module, node: tree.Extent) -> tree.Expression:
    at, memory, dialect = node.location, node.memory, module.dialect
    if memory.shape:
        return literal(at, memory.shape[node.axis], I32)
    if dialect.is_wgsl and memory.rank == 1 and not module.choices.is_for_wgpu:
        length = module.native(at, U32, f"arrayLength(&{array_name(module, memory)})")
        count = words_each(memory) if atomic_word(module, memory) else 1
        return cast(
            length if count == 1 else Infix(at, U32, "/", length, literal(at, count, U32)), I32
        )
    name = extent_name(module, memory, node.axis)
    if dialect.name == "CUDA":
        return Passed(at, I32, name, f"int {name}")
    return Native(
        at, I32, f"{module.name('uniforms', 'uniforms')}.{name}" if dialect.is_wgsl else name
    )


def element(
    module: Module, node: tree.Element, word: tree.Expression | None = None
) -> tree.Expression:
    """The element, or in an array of words that one of its words."""
    at, memory = node.location, node.memory
    if isinstance(node.indices[0].type, Vector):
        return sharing(
            node.indices,
            lambda at: element(module, replace(node, indices=tuple(composites.leaves(at))), word),
            "index",
        )
    indices = [_index(module, index, memory, axis) for axis, index in enumerate(node.indices)]
    if memory.space == "buffer":
        flat = indices[0]
        for axis, index in enumerate(indices[1:], 1):
            flat = _position(flat, tree.Extent(at, I32, memory, axis), index)
        indices = [flat]
    if word is not None and words_each(memory) > 1:
        indices[-1] = _position(indices[-1], literal(at, words_each(memory), I32), word)
    indices = [ids.unsigned(module, index) for index in indices]
    if memory.shape and not declared_shape(module, memory):
        indices = []
    template = "{0}" + "".join(f"[{{{k + 1}}}]" for k in range(len(indices)))
    is_padded = (
        word is None and memory.space == "buffer" and types.is_padded(module, memory.element)
    )
    kind = node.type if word is None else atomic_word(module, memory) or U32
    return Native(at, kind, template + ".value" * is_padded, (_array(module, memory, at), *indices))


def load(module: Module, place: tree.Expression) -> tree.Expression | None:
    """For a part of an element that is not read plainly."""
    found = root(place)
    if not isinstance(found, tree.Element):
        return None
    if not atomic_word(module, found.memory):
        if place is not found or (found.memory, found.location) not in module.choices.uniform_loads:
            return None
        return module.native(
            place.location,
            place.type,
            "workgroupUniformLoad(&{0})",
            element(module, found),
            acts=True,
        )
    if not isinstance(place.type, Scalar):
        return pinning(
            place, lambda fixed: composites.assembled(fixed.type, composites.leaves(fixed))
        )
    template = "atomicLoad(&{0})" if module.dialect.is_wgsl else "{0}"
    if (found.memory, found.location) in module.choices.uniform_loads:
        template = "workgroupUniformLoad(&{0})"
    word = word_of(module, place)
    return bit_cast(module.native(place.location, word.type, template, word), place.type)


def store(module: Module, place: tree.Expression, value: tree.Expression) -> tree.Statement | None:
    """For a scalar in an array of words."""
    found, at = root(place), place.location
    if not (isinstance(found, tree.Element) and atomic_word(module, found.memory)):
        return None
    word = word_of(module, place)
    template = "atomicStore(&{0}, {1})" if module.dialect.is_wgsl else "{0} = {1}"
    return tree.Evaluate(
        at, module.native(at, tree.NOTHING, template, word, bit_cast(value, word.type))
    )


def pinning(
    place: tree.Expression, use: Callable[[tree.Expression], tree.Expression]
) -> tree.Expression:
    """`use(place)`, with the place's indices evaluated once."""
    if isinstance(place, tree.Sequence):
        inner = pinning(place.value, use)
        return replace(place, type=inner.type, value=inner)
    if isinstance(place, tree.Element):
        return sharing(place.indices, lambda *at: use(replace(place, indices=at)), "index")
    if isinstance(place, tree.Component):

        def with_indices(owner: tree.Expression) -> tree.Expression:
            return sharing(
                place.indices, lambda *at: use(replace(place, owner=owner, indices=at)), "index"
            )

        return pinning(place.owner, with_indices)
    if isinstance(place, tree.Field | tree.Swizzle):
        return pinning(place.owner, lambda owner: use(replace(place, owner=owner)))
    return use(place)


def _bare(place: tree.Expression) -> tree.Expression:
    """Without the statements that it may carry."""
    if isinstance(place, tree.Sequence):
        return _bare(place.value)
    return replace(place, owner=_bare(place.owner)) if isinstance(place, Part) else place


def _array(module: Module, memory: tree.Memory, at: Location) -> tree.Expression:
    name = array_name(module, memory)
    if module.dialect.name == "CUDA" and memory.space == "buffer":
        return Passed(at, memory.element, name, pointer(module, memory))
    if module.dialect.name == "CUDA" and memory.space == "local" and memory in module.lent:
        return Passed(at, memory.element, name, declarator(module, memory, f"(&{name})"))
    return Native(at, memory.element, name)


def _index(
    module: Module, index: tree.Expression, memory: tree.Memory, axis: int
) -> tree.Expression:
    if (
        isinstance(index.type, Scalar)
        and index.type.bits == 64
        and module.dialect.has_vector_operators
    ):
        return cast(index, U32)
    numbers = module.kernel.possible(index)
    limit = memory.shape[axis] if memory.shape else I32.highest
    if numbers and not 0 <= numbers[0] < limit and constants.is_constant(index):
        return sharing(
            [index], lambda held: held, "index", lambda _: False
        )  # A compiler would refuse it.
    return _without_wrapping(index)


def _without_wrapping(index: tree.Expression) -> tree.Expression:
    """An index that is in range has not overflowed, so its sums need no care."""
    if not isinstance(index, tree.Operation) or index.operator.value not in ("+", "-", "*"):
        return index
    if index.type != I32 or constants.is_constant(index):
        return index
    operands = map(_without_wrapping, index.operands)
    return Infix(index.location, I32, index.operator.value, *operands)


def _position(
    row: tree.Expression, width: tree.Expression, column: tree.Expression
) -> tree.Expression:
    """`row * width + column`, without the steps that do nothing."""

    def is_number(value: tree.Expression, number: int) -> bool:
        value = value.value if isinstance(value, tree.Convert) else value
        return isinstance(value, tree.Literal) and value.value == number

    at, row, column = row.location, cast(row, I32), cast(column, I32)
    if is_number(row, 0):
        return column
    start = width if is_number(row, 1) else Infix(at, I32, "*", row, width)
    return start if is_number(column, 0) else Infix(at, I32, "+", start, column)


def word_of(module: Module, place: tree.Expression) -> tree.Expression:
    """The word that holds one scalar."""
    at, fixed = place.location, 0
    moving: list[tree.Expression] = []
    while isinstance(place, Part):
        owner = place.owner.type
        if isinstance(place, tree.Field):
            assert isinstance(owner, Struct)
            fixed += layout.leaves(owner)[layout.field_leaves(owner, place.name).start].offset // 4
        elif isinstance(place, tree.Swizzle) and isinstance(place.owner, tree.Swizzle):
            place = unnested(place)
            continue
        elif isinstance(place, tree.Swizzle):
            fixed += place.positions[0]
        elif isinstance(owner, FixedArray):
            words = layout.stride(place.type) // 4
            moving.append(apply(Operator.MULTIPLY, cast(place.indices[0], I32), words))
        else:
            moving.append(cast(place.indices[0], I32))
            if isinstance(owner, Matrix):
                column = layout.stride(Vector(owner.element, owner.rows)) // 4
                moving.append(apply(Operator.MULTIPLY, cast(place.indices[1], I32), column))
        place = place.owner
    assert isinstance(place, tree.Element)
    terms = [*moving, *([literal(at, fixed, I32)] if fixed or not moving else [])]
    return element(module, place, reduce(lambda a, b: Infix(at, I32, "+", a, b), terms))
