"""Cuts WGSL into tokens. No grammar can do it: comments nest, and only what follows a `<` tells
whether it compares or opens a template list ("Template Lists" in the specification)."""

from __future__ import annotations

import bisect
import re
from itertools import islice

import lark

from gpucourse.language import KernelError, LimitError, Location, Source, limits
from gpucourse.language.wgsl_words import KEYWORDS, RESERVED

_BREAKS = "\n\v\f\r\x85\u2028\u2029"
_BLANKS = f" \t\u200e\u200f{_BREAKS}"
_LETTER = rf"[^\x00-/:-@\[-^`{{-\x7f{_BLANKS}]"  # Python then says which of these Unicode allows.
_TOKEN = re.compile(
    rf"""[{_BLANKS}]* (?:
        (?P<comment>  //[^{_BREAKS}]* | /\* )
      | (?P<number>   0[xX][0-9a-fA-F.]* (?:[pP][+-]?)? {_LETTER}*
                    | (?:[0-9]+\.?|\.[0-9]) [0-9]* (?:[eE][+-]?)? {_LETTER}* )
      | (?P<word>     {_LETTER}+ )
      | (?P<symbol>   <<=? | >>=? | && | \|\| | -> | \+\+ | -- | [-+*/%&|^<>=!]=? | . )
      | \Z )""",
    re.VERBOSE | re.DOTALL,
)
# The grammar's name for each symbol. Brackets and punctuation go by their own text.
_KINDS = {
    **dict.fromkeys("- * &".split(), "SIGN"),
    **dict.fromkeys("! ~".split(), "PREFIX"),
    **dict.fromkeys("+ / % | ^ << >> < > <= >= == != && ||".split(), "INFIX"),
    **dict.fromkeys("+= -= *= /= %= &= |= ^= <<= >>=".split(), "UPDATE"),
    **dict.fromkeys("++ --".split(), "STEP"),
    **{mark: mark for mark in "( ) [ ] { } , . : ; @ = ->".split()},
}


class Token(lark.Token):
    at: Location


def tokens_of(source: Source) -> tuple[list[Token], dict[int, str]]:
    """The tokens, and by line the text of the comment that starts there."""
    is_long = len(source.text) > limits.WGSL_CHARACTERS
    if is_long or any(islice(_TOKEN.finditer(source.text), limits.WGSL_TOKENS, None)):
        raise LimitError(
            f"A shader may have {limits.WGSL_CHARACTERS:,} characters and {limits.WGSL_TOKENS:,} "
            "tokens, and this one has more.",
            Location(source, 1),
        )
    scanner = _Scanner(source)
    scanner.scan()
    return scanner.tokens, scanner.comments


class _Scanner:
    def __init__(self, source: Source) -> None:
        self.tokens: list[Token] = []
        self.comments: dict[int, str] = {}
        self._source, self._text = source, source.text
        self._line_starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", source.text))]
        self._candidates: list[tuple[Token, int]] = []  # Each `<` that may yet be closed.
        self._depth = 0  # Of brackets, within the expression.
        self._open = 0  # Brackets and braces, in all.

    def scan(self) -> None:
        position = int(self._text.startswith("\ufeff"))
        while (found := _TOKEN.match(self._text, position)) and (group := found.lastgroup):
            text, start, position = found[group], found.start(group), found.end()
            line = bisect.bisect(self._line_starts, start)
            at = Location(self._source, line, (), start - self._line_starts[line - 1] + 1)
            if group == "symbol":
                position = start + self._symbol(text, at)
            elif group == "word":
                self._add(_kind_of_word(text, at), text, at)
            elif group == "number":
                self._add("NUMBER", text, at)
            elif text == "/*":
                position = self._block_comment(position, at)
            else:
                self.comments[line] = text[2:].strip()

    def _add(self, kind: str, text: str, at: Location) -> None:
        if self.tokens and self.tokens[-1].value == "--" and text not in (";", ")"):
            minus = self.tokens.pop().at  # As in `a--b`.
            self._add("SIGN", "-", minus)
            self._add("SIGN", "-", minus)
        token = Token(kind, text)
        token.at = at
        self.tokens.append(token)

    def _symbol(self, text: str, at: Location) -> int:
        """Gives how many of the characters it took: in `vec2<u32>>`, only the first `>`."""
        candidates, kind = self._candidates, _KINDS.get(text)
        if kind is None:
            hint = " WGSL has no preprocessor: fill the template in first." * (text in "#$")
            raise KernelError(f"The character {text!r} has no meaning in WGSL.{hint}", at)
        if text[0] == ">" and candidates and candidates[-1][1] == self._depth:
            candidates.pop()[0].type = "<"
            self._add(">", ">", at)
            return 1
        is_after_name = bool(self.tokens) and self.tokens[-1].type in ("NAME", "var")
        self._add(kind, text, at)
        self._open += (text in ("(", "[", "{")) - (text in (")", "]", "}"))
        if self._open > 2 * limits.WGSL_NESTING:  # Brackets alone add no level to an expression.
            raise LimitError(limits.WGSL_TOO_DEEP, at)
        if text == "<" and is_after_name:
            candidates.append((self.tokens[-1], self._depth))
        elif text in ("(", "["):
            self._depth += 1
        elif text in (")", "]", "&&", "||"):
            while candidates and candidates[-1][1] >= self._depth:
                candidates.pop()
            self._depth = max(0, self._depth - (kind != "INFIX"))
        elif kind in ("=", "UPDATE", ";", "{", ":"):
            candidates.clear()
            self._depth = 0
        return len(text)

    def _block_comment(self, start: int, at: Location) -> int:
        """Gives the position after it."""
        depth = 1
        for mark in re.compile(r"/\*|\*/").finditer(self._text, start):
            depth += 1 if mark[0] == "/*" else -1
            if depth == 0:
                self.comments[at.line] = self._text[start : mark.start()].strip()
                return mark.end()
        raise KernelError("This comment is never closed. In WGSL each `/*` needs its `*/`.", at)


def _kind_of_word(text: str, at: Location) -> str:
    if text in KEYWORDS or text == "_":
        return text
    if text in RESERVED:
        raise KernelError(f"`{text}` is a reserved word in WGSL. Choose another name.", at)
    if not text.isidentifier():
        raise KernelError(f"{text[:40]!r} has a character that a name cannot have.", at)
    if text.startswith("__"):
        raise KernelError("A name cannot start with two underscores.", at)
    return "NAME"
