"""Tokens to syntax, by Lark's LALR parser and `grammar.lark`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from importlib import resources
from typing import Any

import lark

from gpucourse.frontends.wgsl import syntax
from gpucourse.frontends.wgsl.syntax import Attributes, Braces, Phrase
from gpucourse.frontends.wgsl.tokens import Token, tokens_of
from gpucourse.language import KernelError, Source
from gpucourse.language.wgsl_words import KEYWORDS

# From the loosest to the tightest, as in C. WGSL itself lets few of them meet without brackets.
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_LEVEL = {operator: level for level, row in enumerate(_LEVELS) for operator in row.split()}
_EQUALITY, _ORDER, _SHIFT, _SUM, _PRODUCT = range(5, 10)
# The loosest operator that may stand in an operand of each.
_LOOSEST_INSIDE = {0: _EQUALITY, 1: _EQUALITY, _EQUALITY: _SHIFT, _ORDER: _SHIFT, _SUM: _PRODUCT}


def parse(source: Source) -> syntax.ParsedModule:
    """Raises `KernelError` for text that is not WGSL."""
    tokens, comments = tokens_of(source)
    parser, terminals = _parser()
    state = parser.parse_interactive()
    position = 0
    try:
        for position, token in enumerate(tokens):  # noqa: B007
            token.type = terminals.get(token.type, token.type)
            state.feed_token(token)
        position = len(tokens)
        items = state.feed_token(lark.Token("$END", ""))
    except lark.UnexpectedToken as error:
        raise _unexpected(tokens, position, error.expected) from None
    return _module(source, items, comments)


@cache
def _parser() -> tuple[lark.Lark, dict[str, str]]:
    """With the grammar's name for each keyword and mark."""
    grammar = (resources.files(__package__) / "grammar.lark").read_text(encoding="utf-8")
    parser = lark.Lark(grammar, parser="lalr", lexer="basic", transformer=_Syntax())
    return parser, {terminal.pattern.value: terminal.name for terminal in parser.terminals}


def _unexpected(tokens: list[Token], position: int, expected: set[str]) -> KernelError:
    marks = {text for text, name in _parser()[1].items() if name in expected}
    previous = tokens[position - 1]
    if position == len(tokens):
        return KernelError("The shader ends too early: a `;` or a `}` is missing.", previous.at)
    found = tokens[position]
    if position and ";" in marks and previous.at.line < found.at.line and "fn" not in marks:
        if previous not in (";", "{", "}"):
            return KernelError(f"A `;` or a bracket is missing after `{previous}`.", previous.at)
    if "fn" in marks and "struct" in marks:
        wanted = "a declaration, such as `fn`, `var`, `const` or `struct`"
    elif "return" in marks:
        wanted = "a statement"
    elif "NUMBER" in expected:
        wanted = "an expression"
    elif "NAME" in expected and len(marks) <= 3:
        wanted = "a name" + ", and this is a keyword" * (found in KEYWORDS)
    elif len(marks) <= 4:
        wanted = " or ".join(f"`{mark}`" for mark in sorted(marks))
    else:
        return KernelError(f"`{found[:40]}` cannot follow `{previous[:40]}` in WGSL.", found.at)
    return KernelError(f"At `{found[:40]}`, WGSL expects {wanted}.", found.at)


def _module(source: Source, items: list[Phrase], comments: dict[int, str]) -> syntax.ParsedModule:
    directives = tuple(item for item in items if isinstance(item, syntax.Directive))
    declarations: dict[str, syntax.Declaration] = {}
    for item in items[len(directives) :]:
        if isinstance(item, syntax.Directive):
            raise KernelError(f"`{item.name}` must come before every declaration.", item.at)
        if isinstance(item, syntax.Declaration):
            if (first := declarations.setdefault(item.name, item)) is not item:
                reason = f"`{item.name}` is declared already, on line {first.at.line}."
                raise KernelError(reason, item.at)
    assertions = tuple(item for item in items if isinstance(item, syntax.ConstAssert))
    return syntax.ParsedModule(source, directives, declarations, assertions, comments)


def _grouped(row: Sequence[Any]) -> Phrase:
    """Operands and operators by turns, split at the loosest operators."""
    first: Phrase = row[0]
    if len(row) == 1:
        return first
    level = min(_LEVEL[operator] for operator in row[1::2])
    cuts = [k for k in range(1, len(row), 2) if _LEVEL[row[k]] == level]
    rest = tuple(
        (str(row[cut]), row[cut].at, _grouped(row[cut + 1 : end]))
        for cut, end in zip(cuts, [*cuts[1:], len(row)], strict=True)
    )
    loosest = _LOOSEST_INSIDE.get(level, len(_LEVELS))
    strangers = [operator for operator in row[1::2] if level < _LEVEL[operator] < loosest]
    if level in (_EQUALITY, _ORDER, _SHIFT):
        strangers += [row[cut] for cut in cuts[1:]]
    return syntax.Chain(first.at, _grouped(row[: cuts[0]]), rest, "".join(strangers[:1]))


@lark.v_args(inline=True)
class _Syntax(lark.Transformer[Token, Any]):
    """A method for each rule of the grammar."""

    def start(self, *items: Any) -> tuple[Any, ...]:
        return items

    names = attributes = fields = statements = template = arguments = start

    def directive(self, keyword: Token, arguments: Any) -> Phrase:
        return syntax.Directive(keyword.at, str(keyword), arguments)

    def attribute(self, name: Token, arguments: Any) -> Phrase:
        return syntax.Attribute(name.at, str(name), arguments or ())

    def variable(
        self, attributes: Attributes, keyword: Token, template: Any, name: Token, *rest: Any
    ) -> Phrase:
        return syntax.Var(name.at, str(name), str(keyword), attributes, template or (), *rest)

    def alias(self, name: Token, kind: syntax.Name) -> Phrase:
        return syntax.Alias(name.at, str(name), kind)

    def assertion(self, keyword: Token, condition: Phrase) -> Phrase:
        return syntax.ConstAssert(keyword.at, condition)

    def structure(self, name: Token, members: Any) -> Phrase:
        return syntax.StructDeclaration(name.at, str(name), members)

    def function(self, attributes: Attributes, name: Token, parameters: Any, *rest: Any) -> Phrase:
        return syntax.Fn(name.at, str(name), attributes, parameters or (), *rest[1:])

    def field(self, attributes: Attributes, name: Token, kind: syntax.Name) -> Phrase:
        return syntax.TypedName(name.at, str(name), attributes, kind)

    def block(self, attributes: Attributes, opening: Token, body: Any, closing: Token) -> Phrase:
        return Braces(opening.at, attributes, body, closing.at)

    def assignment(self, target: Any, operator: Token, value: Phrase | None = None) -> Phrase:
        is_phony = isinstance(target, Token)
        return syntax.Assignment(target.at, None if is_phony else target, str(operator), value)

    def jump(self, keyword: Token, value: Phrase | None = None) -> Phrase:
        return syntax.Jump(keyword.at, str(keyword), value)

    def if_(self, attributes: Attributes, keyword: Token, *rest: Any) -> Phrase:
        return syntax.Branch(keyword.at, attributes, *rest)

    def switch(
        self, attributes: Attributes, keyword: Token, selector: Phrase, inner: Any, *clauses: Any
    ) -> Phrase:
        return syntax.Switch(keyword.at, attributes + inner, selector, clauses)

    def clause(self, *parts: Any) -> Phrase:
        selectors = tuple(None if isinstance(each, Token) else each for each in parts[:-1])
        return syntax.Clause(parts[0].at, selectors, parts[-1])

    def loop(self, attributes: Attributes, keyword: Token, body: Braces) -> Phrase:
        return syntax.Repetition(keyword.at, "loop", attributes, body)

    def while_(self, attributes: Attributes, keyword: Token, test: Phrase, body: Braces) -> Phrase:
        return syntax.Repetition(keyword.at, "while", attributes, body, test)

    def for_(self, attributes: Attributes, keyword: Token, *parts: Any) -> Phrase:
        start, test, update, body = parts
        return syntax.Repetition(keyword.at, "for", attributes, body, test, start, update)

    def continuing(self, keyword: Token, body: Braces) -> Phrase:
        return syntax.Continuing(keyword.at, body)

    def expression(self, *row: Any) -> Phrase:
        return _grouped(row)

    def unary(self, operator: Token, operand: Phrase) -> Phrase:
        return syntax.Unary(operator.at, str(operator), operand)

    def literal(self, token: Token) -> Phrase:
        return syntax.Numeral(token.at, str(token))

    def index(self, owner: Phrase, index: Phrase) -> Phrase:
        return syntax.Index(owner.at, owner, index)

    def member(self, owner: Phrase, name: Token) -> Phrase:
        return syntax.Dot(owner.at, owner, str(name))

    def name(self, name: Token, template: Any) -> Phrase:
        return syntax.Name(name.at, str(name), template or ())

    def call(self, callee: syntax.Name, arguments: Any) -> Phrase:
        return syntax.Application(callee.at, callee, arguments)
