"""The built-in IDs and the subgroup operations. What a target lacks is derived from what it has."""

from __future__ import annotations

import math
from dataclasses import replace

from gpucourse.language import tree
from gpucourse.language.operators import VECTOR_IDS, Id, Operator, SubgroupOperator
from gpucourse.language.types import I32, U32, Scalar, Vector, element_of
from gpucourse.targets.c_like import composites
from gpucourse.targets.c_like.module import Module
from gpucourse.targets.c_like.nodes import Infix, Native, Passed, apply, cast, literal, sharing


def derived(module: Module, node: tree.Expression) -> tuple[str, tree.Expression] | None:
    """For an ID that takes some arithmetic: a name for it, and that arithmetic."""
    match node:
        case tree.ThreadId(id=Id.WORKGROUP_INDEX | Id.GLOBAL_INVOCATION_INDEX | Id.SUBGROUP_ID):
            return node.id.value.replace("_invocation", ""), thread_id(module, node)
        case tree.Swizzle(owner=tree.ThreadId(id=Id.GLOBAL_INVOCATION_ID) as owner, positions=(k,)):
            if owner.id not in module.dialect.ids:
                return f"global_{'xyz'[k]}", coordinate(module, owner, k)
    return None


def unsigned(module: Module, node: tree.Expression) -> tree.Expression:
    """An ID as the target gives it, before it is made an i32. Anything else is left as it is."""
    found = node
    if isinstance(node, tree.ThreadId) and not derived(module, node):
        found = thread_id(module, node)
    elif isinstance(node, tree.Swizzle) and isinstance(node.owner, tree.ThreadId):
        found = node if derived(module, node) else coordinate(module, node.owner, node.positions[0])
    return found.value if found is not node and isinstance(found, tree.Convert) else node


def coordinate(module: Module, node: tree.ThreadId, axis: int) -> tree.Expression:
    """One component of an ID that has three."""
    at, size = node.location, module.kernel.workgroup_size
    if node.id is Id.WORKGROUP_SIZE:
        return literal(at, size[axis], I32)
    if module.choices.grid and node.id is not Id.LOCAL_INVOCATION_ID:
        return _in_folded_grid(module, node, axis)
    if node.id not in module.dialect.ids:
        group, local = (_given(module, node, x) for x in (Id.WORKGROUP_ID, Id.LOCAL_INVOCATION_ID))
        letter, side = "xyz"[axis], module.workgroup_size[axis]
        template = f"{{0}}.{letter}" + f" * {side} + {{1}}.{letter}" * (size[axis] > 1)
        return cast(Native(at, U32, template, (group, local)), I32)
    whole = _given(module, node, node.id)
    return cast(Native(at, element_of(whole.type), f"{{0}}.{'xyz'[axis]}", (whole,)), I32)


def thread_id(module: Module, node: tree.ThreadId) -> tree.Expression:
    at, size = node.location, module.kernel.workgroup_size
    count = math.prod(size)

    def of(name: Id, axis: int | None = None) -> tree.Expression:
        other = tree.ThreadId(at, I32 if axis is None else Vector(I32, 3), name)
        return other if axis is None else coordinate(module, other, axis)

    def flat(name: Id, width: tree.Expression, height: tree.Expression) -> tree.Expression:
        row = Infix(at, I32, "+", Infix(at, I32, "*", of(name, 2), height), of(name, 1))
        return Infix(at, I32, "+", Infix(at, I32, "*", row, width), of(name, 0))

    is_given = node.id in module.dialect.ids and not (module.choices.grid and node.id in VECTOR_IDS)
    if is_given and (node.id not in VECTOR_IDS or module.dialect.has_vector_operators):
        return cast(_given(module, node, node.id), I32)
    if node.id in VECTOR_IDS:
        return tree.Construct(at, node.type, tuple(coordinate(module, node, k) for k in range(3)))
    match node.id:
        case Id.LOCAL_INVOCATION_INDEX if size[0] == count:
            return of(Id.LOCAL_INVOCATION_ID, 0)
        case Id.LOCAL_INVOCATION_INDEX:
            row = f"({{0}}.z * {size[1]} + {{0}}.y)" if size[2] > 1 else "{0}.y"
            local = _given(module, node, Id.LOCAL_INVOCATION_ID)
            return cast(Native(at, U32, f"{row} * {size[0]} + {{0}}.x", (local,)), I32)
        case Id.WORKGROUP_INDEX:
            return _launched_index(module, node)
        case Id.GLOBAL_INVOCATION_INDEX if size[0] == count:
            first = Infix(at, I32, "*", of(Id.WORKGROUP_INDEX), literal(at, count, I32))
            return Infix(at, I32, "+", first, of(Id.LOCAL_INVOCATION_INDEX))
        case Id.GLOBAL_INVOCATION_INDEX:
            extents = (
                Infix(at, I32, "*", of(Id.NUM_WORKGROUPS, k), literal(at, size[k], I32))
                for k in (0, 1)
            )
            return flat(Id.GLOBAL_INVOCATION_ID, *extents)
        case Id.SUBGROUP_INVOCATION_ID:
            return Infix(at, I32, "%", of(Id.LOCAL_INVOCATION_INDEX), of(Id.SUBGROUP_SIZE))
        case Id.SUBGROUP_ID:
            _caution_about_order(module, node)
            return Infix(at, I32, "/", of(Id.LOCAL_INVOCATION_INDEX), of(Id.SUBGROUP_SIZE))
    rounded_up = Infix(at, I32, "+", literal(at, count - 1, I32), of(Id.SUBGROUP_SIZE))
    return Infix(at, I32, "/", rounded_up, of(Id.SUBGROUP_SIZE))


def subgroup(module: Module, node: tree.Subgroup) -> tree.Expression:
    at, operator, (value, *lane) = node.location, node.operator, node.operands
    _require_subgroups(module, node)
    if not isinstance(node.type, Scalar):

        def each(whole: tree.Expression, *lane: tree.Expression) -> tree.Expression:
            parts = (
                replace(node, type=x.type, operands=(x, *lane)) for x in composites.leaves(whole)
            )
            return composites.assembled(node.type, list(parts))

        return sharing(node.operands, each)
    if operator in (SubgroupOperator.INCLUSIVE_SUM, SubgroupOperator.EXCLUSIVE_SUM):
        _caution_about_order(module, node)
    own, size = (tree.ThreadId(at, I32, x) for x in (Id.SUBGROUP_INVOCATION_ID, Id.SUBGROUP_SIZE))
    templates = module.dialect.subgroups
    if module.dialect.subgroups_in_branches and at.line in module.lines_in_branches:
        templates = module.dialect.subgroups_in_branches
    if not lane:
        template = templates[operator]
        extras = (own, _lanes_present(module, node))[: 2 * ("{1}" in template)]
        return module.native(at, node.type, template, value, *extras, acts=True)
    source = (
        apply(Operator.BIT_XOR, own, lane[0])
        if operator is SubgroupOperator.SHUFFLE_XOR
        else lane[0]
    )
    if not module.ranges.of(source).within(0, 3):
        source = apply(Operator.BIT_AND, source, Infix(at, I32, "-", size, literal(at, 1, I32)))

    def shuffled(value: tree.Expression, source: tree.Expression) -> tree.Expression:
        template = templates[SubgroupOperator.SHUFFLE]
        return module.native(at, node.type, template, value, source, acts=True)

    def or_zero(value: tree.Expression, source: tree.Expression) -> tree.Expression:
        is_present = apply(Operator.LESS, source, _lanes_present(module, node))
        return apply(
            Operator.SELECT,
            is_present,
            shuffled(value, source),
            literal(at, 0, element_of(node.type)),
        )

    # What a missing lane gives is 0 in Python, and left open in WGSL.
    if (
        module.kernel.browser
        or _is_whole_subgroups(module)
        or module.kernel.possible(lane[0]) == (0,)
    ):
        return shuffled(value, source)
    return sharing([value, source], or_zero, "lane")


def _is_whole_subgroups(module: Module) -> bool:
    widest = module.dialect.widest_subgroup
    return math.prod(module.kernel.workgroup_size) % (module.choices.subgroup_size or widest) == 0


def _lanes_present(module: Module, node: tree.Expression) -> tree.Expression:
    """The last subgroup of a workgroup may be short."""
    at = node.location
    size, index = (tree.ThreadId(at, I32, x) for x in (Id.SUBGROUP_SIZE, Id.SUBGROUP_ID))
    if _is_whole_subgroups(module):
        return size
    count = literal(at, math.prod(module.kernel.workgroup_size), I32)
    return apply(Operator.MIN, size, Infix(at, I32, "-", count, Infix(at, I32, "*", index, size)))


def _given(module: Module, node: tree.Expression, name: Id) -> tree.Expression:
    at, given = node.location, module.dialect.ids[name]
    kind = Vector(U32, 3) if name in VECTOR_IDS else U32
    if "subgroup" in name.value:
        _require_subgroups(module, node)
    if name is Id.SUBGROUP_SIZE and (module.choices.subgroup_size or given == "32"):
        return literal(at, module.choices.subgroup_size or 32, I32)
    if isinstance(given, str):
        module.features.add(name.value)
        return module.native(at, kind, given)
    wish, declaration, meaning = given
    own = module.name(name, wish)
    module.ids[own] = meaning.replace("{name}", own)
    return Passed(at, kind, own, declaration.replace("{name}", own))


def _launched_index(module: Module, node: tree.Expression) -> tree.Expression:
    group, count = (_given(module, node, x) for x in (Id.WORKGROUP_ID, Id.NUM_WORKGROUPS))
    return cast(
        Native(node.location, U32, "({0}.z * {1}.y + {0}.y) * {1}.x + {0}.x", (group, count)), I32
    )


def _in_folded_grid(module: Module, node: tree.ThreadId, axis: int) -> tree.Expression:
    """The device launched at least as many workgroups as were asked for, in another shape."""
    at, grid = node.location, module.choices.grid
    assert grid is not None
    counts = composites.leaves(tree.Read(at, grid.type, grid))
    if node.id is Id.NUM_WORKGROUPS:
        return counts[axis]
    group = _launched_index(module, node)
    for count in counts[:axis]:
        group = Infix(at, I32, "/", group, count)
    group = Infix(at, I32, "%", group, counts[axis])
    if node.id is Id.WORKGROUP_ID:
        return group
    first = Infix(at, I32, "*", group, literal(at, module.kernel.workgroup_size[axis], I32))
    return Infix(
        at, I32, "+", first, coordinate(module, replace(node, id=Id.LOCAL_INVOCATION_ID), axis)
    )


def _require_subgroups(module: Module, node: tree.Expression) -> None:
    if "subgroups" not in module.features and (need := module.dialect.subgroups_need):
        reason = f"Subgroups need {need}. Workgroup memory and barriers do not."
        module.note("needs", node.location, reason)
    module.features.add("subgroups")


def _caution_about_order(module: Module, node: tree.Expression) -> None:
    if module.dialect.name != "CUDA" and "lane order" not in module.features:
        module.features.add("lane order")
        module.note(
            "cautions",
            node.location,
            f"{module.dialect.name} does not promise that a subgroup is a run of consecutive local "
            "indices, though drivers make it so. To be sure, number the subgroups with an atomic.",
        )
