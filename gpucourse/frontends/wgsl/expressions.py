"""Reads expressions and types, in one scope."""

from __future__ import annotations

import difflib
from collections import ChainMap
from collections.abc import Callable, Sequence

from gpucourse.frontends.wgsl import (
    access,
    constructors,
    conversion,
    maths,
    memory_calls,
    operators,
    subgroups,
    syntax,
    textures,
    type_names,
    types,
)
from gpucourse.frontends.wgsl.builder import Builder
from gpucourse.frontends.wgsl.conversion import convert, node_of
from gpucourse.frontends.wgsl.literals import literal
from gpucourse.frontends.wgsl.places import Statements, pinned
from gpucourse.frontends.wgsl.types import Plain, WgslType, spelled
from gpucourse.frontends.wgsl.values import (
    Address,
    Argument,
    Computed,
    Constant,
    Handle,
    Meaning,
    Operand,
    Reference,
)
from gpucourse.language import KernelError, tree
from gpucourse.language.types import BOOL, Scalar

# What a name stands for. An error waits there until the name is used.
Entry = Meaning | WgslType | syntax.Fn | KernelError
Outcome = Operand | Statements  # Of a call.
FunctionCaller = Callable[[syntax.Fn, Sequence[Argument]], Outcome]

_FAMILIES: dict[str, Callable[[Builder, str, Sequence[Argument]], Outcome]] = {
    **dict.fromkeys(maths.NAMES, maths.call),
    **dict.fromkeys(memory_calls.NAMES, memory_calls.call),
    **dict.fromkeys(subgroups.NAMES, subgroups.call),
    **dict.fromkeys(textures.NAMES, textures.call),
}
_FOR_FRAGMENTS = (
    *(f"{name}{how}" for name in ("dpdx", "dpdy", "fwidth") for how in ("", "Coarse", "Fine")),
    *("textureSample", "textureSampleBias", "textureSampleCompare"),
)
_LEFT_OUT = """textureSampleCompareLevel textureGatherCompare textureNumSamples bufferView
bufferArrayView bufferLength""".split()
_LONGEST_CHAIN = 24  # A longer sum is cut into pieces, or the tree would be as deep as it is long.


class ExpressionReader:
    def __init__(
        self, builder: Builder, names: ChainMap[str, Entry], call_function: FunctionCaller
    ) -> None:
        self.builder, self.names, self._call_function = builder, names, call_function

    def meaning(self, phrase: syntax.Phrase) -> Meaning:
        builder = self.builder
        builder.at = phrase.at
        builder.descend()
        builder.count(1)
        meaning = self._meaning(phrase)
        builder.depth -= 1
        builder.at = phrase.at
        return meaning

    def value(self, phrase: syntax.Phrase) -> Argument:
        return access.value_of(self.builder, self.meaning(phrase))

    def operand(self, phrase: syntax.Phrase) -> Operand:
        return self._plain(self.value(phrase))

    def typed(self, phrase: syntax.Phrase, kind: Plain, what: str) -> tree.Expression:
        return node_of(self.builder, convert(self.builder, self.value(phrase), kind, what))

    def constant(self, phrase: syntax.Phrase, what: str, overridable: bool = False) -> Constant:
        value = self.value(phrase)
        if not isinstance(value, Constant) or (value.is_override and not overridable):
            allowed = "`const` and `override` values" if overridable else "`const` values"
            raise self.builder.error(f"{what} may use only literals, {allowed} and built-ins.")
        return value

    def integer(self, phrase: syntax.Phrase, what: str, least: int = 0) -> int:
        value = self.constant(phrase, what)
        if not (
            isinstance(value.type, Scalar) and value.type.is_integer and value.leaves[0] >= least
        ):
            raise self.builder.error(f"{what} is an integer from {least}.")
        return int(value.leaves[0])

    def type(self, name: syntax.Name) -> WgslType:
        builder = self.builder
        builder.at = name.at
        if name.text in self.names:
            entry = self._look_up(name)
            if not isinstance(entry, WgslType):
                raise builder.error(f"`{name.text}` is not a type here.")
            return entry
        if not type_names.is_type_name(name.text):
            raise self._undeclared(name.text, type_names.SHORT_NAMES)
        builder.descend()
        given = self.template(name.template)
        builder.depth -= 1
        builder.at = name.at
        return type_names.named_type(builder, name.text, given)

    def template(self, phrases: Sequence[syntax.Phrase]) -> list[type_names.TemplateArgument]:
        given: list[type_names.TemplateArgument] = []
        for phrase in phrases:
            entry = self.names.get(phrase.text) if isinstance(phrase, syntax.Name) else None
            if not isinstance(phrase, syntax.Name) or isinstance(entry, Meaning | KernelError):
                if isinstance(entry, KernelError):
                    raise entry
                given.append(self.constant(phrase, "The count of an array", overridable=True))
            elif entry is None and phrase.text in type_names.WORDS and not phrase.template:
                given.append(phrase.text)
            else:
                given.append(self.type(phrase))
        return given

    def call(self, phrase: syntax.Application) -> Outcome:
        builder, callee, name = self.builder, phrase.callee, phrase.callee.text
        entry = self._look_up(callee) if name in self.names else None
        if entry is None and name in _FOR_FRAGMENTS:
            raise builder.for_fragments(f"`{name}`")
        if entry is None and name in _LEFT_OUT:
            raise builder.left_out(f"`{name}`")
        first: Statements = []
        arguments = self._arguments(phrase.arguments, first)
        builder.at = phrase.at
        if isinstance(entry, syntax.Fn):
            outcome = self._call_function(entry, arguments)
        elif entry is None and name in _FAMILIES and not callee.template:
            outcome = _FAMILIES[name](builder, name, arguments)
        else:
            outcome = self._construct(callee, entry, [*map(self._plain, arguments)])
        if isinstance(outcome, list):
            return first + outcome
        return (
            Computed(outcome.type, tree.after(first, node_of(builder, outcome)))
            if first
            else outcome
        )

    def _arguments(self, phrases: Sequence[syntax.Phrase], first: Statements) -> list[Argument]:
        """A pointer's indices are evaluated where it is used. So if that could be noticed, they
        and all the other arguments are evaluated now, in their order."""
        builder, effects = self.builder, self.builder.effects
        arguments = [self.value(phrase) for phrase in phrases]
        if builder.effects == effects or not any(isinstance(x, Address) for x in arguments):
            return arguments
        return [
            Address(pinned(x.target, first))
            if isinstance(x, Address)
            else (
                Computed(x.type, conversion.held(x.node, first)) if isinstance(x, Computed) else x
            )
            for x in arguments
        ]

    def _construct(self, callee: syntax.Name, entry: Entry | None, given: list[Operand]) -> Operand:
        builder, name, kind = self.builder, callee.text, None
        if entry is None and name == "bitcast":
            wanted = self.template(callee.template)
            builder.at = callee.at
            if len(given) != 1 or len(wanted) != 1 or not isinstance(wanted[0], Plain):
                raise builder.error("Call it as bitcast<u32>(value).")
            return constructors.bitcast(builder, wanted[0], given[0])
        if entry is None and name in _FAMILIES:
            raise builder.error(f"`{name}` takes no `<…>`.")
        if entry is None and not type_names.is_type_name(name):
            raise self._undeclared(name, [*_FAMILIES, *type_names.SHORT_NAMES])
        if isinstance(entry, Meaning):
            raise builder.error(f"`{name}` is not a function here: a declaration has that name.")
        if entry is None and not callee.template and constructors.INFERRING.fullmatch(name):
            kind = constructors.inferred(builder, name, given)
            kind = kind if conversion.is_const(*given) else types.concrete(kind)
        return constructors.construct(builder, kind or self.type(callee), given)

    def _meaning(self, phrase: syntax.Phrase) -> Meaning:
        builder = self.builder
        match phrase:
            case syntax.Name(text=name):
                if name not in self.names and not type_names.is_type_name(name):
                    raise self._undeclared(name, ())
                entry = self._look_up(phrase) if name in self.names else None
                if not isinstance(entry, Meaning):
                    raise builder.error(f"`{name}` is a type or a function, and not a value.")
                if isinstance(entry, Computed) and isinstance(entry.node, tree.Read):
                    read = tree.Read(phrase.at, entry.node.type, entry.node.variable)
                    return Computed(entry.type, read)
                return entry
            case syntax.Numeral():
                return literal(builder, phrase.text)
            case syntax.Chain():
                return self._chain(phrase)
            case syntax.Index():
                owner, index = self.meaning(phrase.owner), self.operand(phrase.index)
                return access.element(builder, owner, index, _spelling(phrase.owner))
            case syntax.Dot():
                return access.member(builder, self.meaning(phrase.owner), phrase.name)
            case syntax.Application():
                if isinstance(outcome := self.call(phrase), list):
                    raise builder.error(f"`{phrase.callee.text}` gives no value.")
                return outcome
        assert isinstance(phrase, syntax.Unary)
        return self._unary(phrase)

    def _unary(self, phrase: syntax.Unary) -> Meaning:
        builder = self.builder
        if phrase.operator == "&":
            target = self.meaning(phrase.operand)
            if not isinstance(target, Reference):
                raise builder.error("Only a `var`, or a part of one, has an address.")
            if target.is_component:
                raise builder.error("A component of a vector has no address.")
            return Address(target)
        value = self.value(phrase.operand)
        builder.at = phrase.at
        if phrase.operator != "*":
            return operators.unary(builder, phrase.operator, self._plain(value))
        if not isinstance(value, Address):
            raise builder.error(f"`*` is for a pointer, and this is {spelled(value.type)}.")
        return value.target

    def _chain(self, chain: syntax.Chain) -> Operand:
        builder, first = self.builder, Statements()
        if chain.mixes:
            builder.at = chain.rest[0][1]
            builder.browser_refuses(
                f"WGSL does not say whether `{chain.rest[0][0]}` or `{chain.mixes}` comes first "
                "here. Put brackets round one of them."
            )
        value = self.operand(chain.first)
        for count, (symbol, at, phrase) in enumerate(chain.rest, 1):
            if symbol in ("&&", "||"):
                value = self._short_circuit(symbol, value, phrase)
            else:
                right, builder.at = self.operand(phrase), at
                value = operators.binary(builder, symbol, value, right)
            if count % _LONGEST_CHAIN == 0 and isinstance(value, Computed):
                value = Computed(value.type, conversion.held(value.node, first))
        return (
            Computed(value.type, tree.after(first, value.node))
            if isinstance(value, Computed)
            else value
        )

    def _short_circuit(self, symbol: str, left: Operand, phrase: syntax.Phrase) -> Operand:
        builder, what, decisive = self.builder, f"Each side of `{symbol}`", symbol == "||"
        left, was_skipped = convert(builder, left, BOOL, what), builder.is_skipped
        builder.is_skipped |= isinstance(left, Constant) and left.leaves[0] == decisive
        right = convert(builder, self.value(phrase), BOOL, what)
        builder.is_skipped, at = was_skipped, builder.at

        def chosen(test: tree.Expression, other: tree.Expression) -> tree.Expression:
            branches = tree.Literal(at, BOOL, decisive), other
            return tree.Conditional(at, BOOL, test, *(branches if decisive else branches[::-1]))

        return conversion.computed(builder, BOOL, (left, right), chosen)

    def _plain(self, value: Argument) -> Operand:
        if isinstance(value, Address | Handle):
            hint = " Write `*` before it, for what it points to." * isinstance(value, Address)
            raise self.builder.error(f"A {spelled(value.type)} cannot stand here.{hint}")
        return value

    def _look_up(self, name: syntax.Name) -> Entry:
        entry = self.names[name.text]
        if isinstance(entry, KernelError):
            raise entry
        if name.template:
            raise self.builder.error(
                f"`{name.text}` takes no `<…>`. If these are comparisons, put brackets round each."
            )
        if isinstance(entry, Reference | Handle):
            self.builder.used.add(entry.root if isinstance(entry, Reference) else entry)
        return entry

    def _undeclared(
        self, name: str, others: Sequence[str] | dict[str, types.Shaped]
    ) -> KernelError:
        close = difflib.get_close_matches(name[:60], [*others, *list(self.names)[:2000]], 1)
        hint = f" Did you mean `{close[0]}`?" if close else ""
        return self.builder.error(f"`{name[:60]}` is not declared.{hint}")


def _spelling(phrase: syntax.Phrase) -> str:
    if isinstance(phrase, syntax.Dot):
        return f"{_spelling(phrase.owner)}.{phrase.name}"
    if isinstance(phrase, syntax.Index):
        return f"{_spelling(phrase.owner)}[…]"
    return phrase.text if isinstance(phrase, syntax.Name) else "(…)"
