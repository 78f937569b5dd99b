"""Texture functions. A texture is a buffer of texels, with one mip level."""

from __future__ import annotations

from collections.abc import Sequence

from gpucourse.frontends.wgsl import conversion, support, types
from gpucourse.frontends.wgsl.builder import Builder
from gpucourse.frontends.wgsl.conversion import cast, held, node_of
from gpucourse.frontends.wgsl.formats import FORMATS
from gpucourse.frontends.wgsl.operators import library_call
from gpucourse.frontends.wgsl.types import Sampler, Shaped, Texture, spelled
from gpucourse.frontends.wgsl.values import Argument, Computed, Constant, Handle, Operand
from gpucourse.language import tree
from gpucourse.language.types import F32, I32, U32, Scalar, Struct, Vector

SAMPLER = Struct(
    tuple((name, I32) for name in "address_u address_v address_w mag_linear min_linear".split()),
    "Sampler",
)
# The arguments of each function. One in brackets may be left out.
_FORMS = {
    "textureDimensions": "texture [level]",
    "textureNumLayers": "texture",
    "textureNumLevels": "texture",
    "textureLoad": "texture coords array_index level",
    "textureStore": "texture coords array_index value",
    "textureSampleLevel": "texture sampler uv array_index mip [offset]",
    "textureSampleGrad": "texture sampler uv array_index ddx ddy [offset]",
    "textureSampleBaseClampToEdge": "texture sampler uv",
    "textureGather": "component texture sampler uv array_index [offset]",
}
NAMES = frozenset(_FORMS)
_AXES = {"1d": 1, "2d": 2, "2d_array": 2, "3d": 3, "external": 2}


def handle_of(builder: Builder, name: str, kind: Texture | Sampler) -> Handle:
    if isinstance(kind, Sampler):
        if kind.compares:
            raise builder.left_out("sampler_comparison")
        return Handle(kind, tree.Variable(name, SAMPLER))
    if kind.dimension not in _AXES:
        raise builder.left_out(spelled(kind))
    texel = FORMATS[kind.format].texel if kind.format else Vector(kind.sampled, 4)
    rank = _AXES[kind.dimension] + (kind.dimension == "2d_array")
    return Handle(kind, tree.Memory(name, "buffer", texel, rank, (), builder.at))


def call(
    builder: Builder, name: str, arguments: Sequence[Argument]
) -> Operand | list[tree.Statement]:
    texture = next((x for x in arguments if isinstance(x.type, Texture)), None)
    if not isinstance(texture, Handle):
        raise builder.error(f"{name} takes a texture.")
    kind, memory, at = texture.type, texture.home, builder.at
    assert isinstance(kind, Texture) and isinstance(memory, tree.Memory)
    if name == "textureSampleLevel" and kind == Texture("1d", F32):
        raise builder.left_out("sampling a texture_1d")
    if not _is_for(name, kind):
        raise builder.error(f"{name} cannot take a {spelled(kind)}.")
    first: list[tree.Statement] = []
    given = _arguments(builder, name, kind, arguments)
    if "level" in given:
        first.append(tree.CheckIndex(at, f"the mip levels of {memory.name}", given["level"], 1))
    extents = [cast(tree.Extent(at, I32, memory, axis), U32) for axis in range(memory.rank)]
    result: tree.Expression
    match name:
        case "textureDimensions":
            sizes = tuple(reversed(extents[-_AXES[kind.dimension] :]))
            result = tree.Construct(at, Vector(U32, len(sizes)), sizes) if sizes[1:] else sizes[0]
        case "textureNumLayers":
            result = extents[0]
        case "textureNumLevels":
            result = tree.Literal(at, U32, 1)
        case "textureLoad":
            result = _as_four(_texel(memory, given, first))
        case "textureStore":
            target = _texel(memory, given, first)
            return [*first, tree.Assign(at, target, _encoded(builder, kind, given["value"]))]
        case _:
            result = _sampled(builder, name, kind, memory, given)
    assert isinstance(result.type, Shaped)
    builder.count(4)
    return Computed(result.type, tree.after(first, result))


def _has_levels(kind: Texture) -> bool:
    return not kind.format and kind.dimension != "external"


def _is_for(name: str, kind: Texture) -> bool:
    match name:
        case "textureDimensions":
            return True
        case "textureNumLayers":
            return kind.dimension == "2d_array"
        case "textureLoad":
            return kind.access != "write"
        case "textureStore":
            return kind.access != "read"
        case "textureNumLevels":
            return _has_levels(kind)
        case "textureGather":
            return not kind.format and kind.dimension.startswith("2d")
        case "textureSampleBaseClampToEdge":
            return kind in (Texture("2d", F32), Texture("external", F32))
    return _has_levels(kind) and kind.sampled == F32 and kind.dimension != "1d"


def _arguments(
    builder: Builder, name: str, kind: Texture, arguments: Sequence[Argument]
) -> dict[str, tree.Expression]:
    absent = ["array_index"] * (kind.dimension != "2d_array")
    absent += ["level", "[level]"] * (not _has_levels(kind))
    form = [word for word in _FORMS[name].split() if word not in absent]
    if not len(form) - form[-1].startswith("[") <= len(arguments) <= len(form):
        words = ", ".join(form).replace("mip", "level").replace("uv", "coords")
        raise builder.error(f"For a {spelled(kind)}, call it as {name}({words}).")
    axes = _AXES[kind.dimension]
    floats, integers = (Vector(x, axes) if axes > 1 else x for x in (F32, I32))
    wanted: dict[str, Shaped] = {
        **dict.fromkeys(("uv", "ddx", "ddy"), floats),
        **dict.fromkeys(("coords", "offset"), integers),
        **dict.fromkeys(("array_index", "level", "component"), I32),
        "mip": F32,
        "value": Vector(kind.sampled, 4),
    }
    given = {}
    for word, argument in zip((word.strip("[]") for word in form), arguments, strict=False):
        if word in wanted:
            given[word] = _argument(builder, word, argument, wanted[word])
        elif not isinstance(argument.type, Texture if word == "texture" else Sampler):
            raise builder.error(f"{name} needs a {word} where it has {spelled(argument.type)}.")
        elif isinstance(argument, Handle) and isinstance(argument.home, tree.Variable):
            given[word] = tree.Read(builder.at, SAMPLER, argument.home)
    return given


def _argument(builder: Builder, word: str, argument: Argument, kind: Shaped) -> tree.Expression:
    may_be_unsigned = types.scalar_of(kind) == I32 and word not in ("offset", "value")
    if may_be_unsigned and argument.type == types.shaped_like(kind, U32):
        kind = types.shaped_like(kind, U32)
    value = conversion.convert(builder, argument, kind, f"The argument `{word}`")
    if allowed := {"offset": range(-8, 8), "component": range(4)}.get(word):
        is_const = isinstance(value, Constant) and not value.is_override
        if not (is_const and all(leaf in allowed for leaf in getattr(value, "leaves", ()))):
            raise builder.error(f"The {word} is a `const` from {allowed[0]} to {allowed[-1]}.")
    return node_of(builder, value)


def _texel(
    memory: tree.Memory, given: dict[str, tree.Expression], first: list[tree.Statement]
) -> tree.Expression:
    coords = given["coords"]
    at, indices = coords.location, [coords]
    if isinstance(kind := coords.type, Vector):
        coords, axes = held(coords, first, "coords"), reversed(range(kind.length))
        indices = [tree.Swizzle(at, kind.element, coords, (axis,)) for axis in axes]
    layer = [given["array_index"]] if "array_index" in given else []
    return tree.Element(at, memory.element, memory, (*layer, *indices))


def _as_four(texel: tree.Expression) -> tree.Expression:
    """A missing channel reads as 0, and a missing alpha as 1."""
    assert isinstance(texel.type, Scalar | Vector)
    at, scalar = texel.location, types.scalar_of(texel.type)
    missing = (0, 0, 0, 1)[types.count_of(texel.type) :]
    rest = (cast(tree.Literal(at, I32, number), scalar) for number in missing)
    return tree.Construct(at, Vector(scalar, 4), (texel, *rest)) if missing else texel


def _encoded(builder: Builder, kind: Texture, value: tree.Expression) -> tree.Expression:
    """As the texel would read back."""
    at, texel = builder.at, FORMATS[kind.format or ""]
    if texel.channels < 4:
        value = tree.Swizzle(at, texel.texel, value, tuple(range(texel.channels)))
    if texel.bits == 32:
        return value
    if texel.family == "float":
        return library_call(builder, "as_half", F32, value)
    channel = Scalar("u" if texel.family in ("unorm", "uint") else "i", texel.bits)
    if texel.scalar == F32:
        bounds = (
            tree.Literal(at, F32, float(x)) for x in (max(channel.lowest, -1), channel.highest)
        )
        return builder.library_call(support.normalized_texel, [value, *bounds])
    bounds = (tree.Literal(at, texel.scalar, x) for x in (channel.lowest, channel.highest))
    return library_call(builder, "clamp", texel.scalar, value, *bounds)


def _sampled(
    builder: Builder,
    name: str,
    kind: Texture,
    memory: tree.Memory,
    given: dict[str, tree.Expression],
) -> tree.Expression:
    at, start = builder.at, (memory, given["sampler"], given["uv"])
    if name == "textureSampleBaseClampToEdge":
        return builder.library_call(support.sample_inside, start)
    offset = given.get("offset") or tree.Construct(at, Vector(I32, _AXES[kind.dimension]), ())
    layer = cast(given.get("array_index") or tree.Literal(at, I32, 0), I32)
    if name == "textureGather":
        channel = cast(given["component"], I32)
        return builder.library_call(support.gather, [*start, layer, channel, offset])
    level = given.get("mip") or builder.library_call(
        support.level_of_detail, [memory, given["ddx"], given["ddy"]]
    )
    if kind.dimension == "3d":
        return builder.library_call(support.sample_volume, [*start, level, offset])
    return builder.library_call(support.sample_layer, [*start, layer, level, offset])
