"""The values that a kernel computes, built so that all spellings of one come out the same.

They are only compared, never run, so they forget what a program would need. A condition and its
opposite are one value, and so are `and` and `or`, and `min` and `max`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

_LONGEST = 400  # Characters of a value's text.
_MOST_PARTS = 30  # Past this, a sum or a chain is no longer opened to join another.
_UNORDERED = {"sum", "product", "both", "extreme", "either", "BitAnd", "BitOr", "BitXor"}


class Value:
    def __init__(self, label: str, *parts: Value, number: float | None = None) -> None:
        self.label, self.parts, self.number = label, parts, number
        self.leads_to: list[Value] = []  # What matters if this does, such as a counter's step.
        order = sorted if label in _UNORDERED else list
        self._identity: int = hash((label, *order(map(hash, parts))))
        # A choice is not spelled out where it is used, or to change it would change all the rest.
        inner = ",".join(order("v" if part.label == "if" else part.text for part in parts))
        self.text: str = f"{label}({inner})"[:_LONGEST] if parts else label

    def __hash__(self) -> int:
        return self._identity

    def __eq__(self, other: object) -> bool:
        return hash(self) == hash(other)


def number(value: float) -> Value:
    value = float(value) + 0.0 if abs(value) < 1e100 else math.inf  # Adding 0.0 mends -0.0.
    return Value(f"{value:.10g}", number=value)


ZERO, ONE, TWO = map(number, range(3))
VARYING = "varying"  # The label of whatever a loop changes.
_IDS = [
    [
        Value(f"p0.{kind}_id.{axis}")
        for kind in ("workgroup", "local_invocation", "global_invocation")
    ]
    for axis in "xyz"
]


def operation(name: str, left: Value, right: Value) -> Value:
    """`name` is the operator's in Python's syntax tree."""
    a, b = left.number, right.number
    match name:
        case "Mult" | "BitAnd" if a is not None and b is None:
            return operation(name, right, left)
        case "Add" | "Sub":
            return _sum((1, left), (-1 if name == "Sub" else 1, right))
        case "Mult" | "Div" if b:
            return _sum((b if name == "Mult" else 1 / b, left))
        case "LShift" | "RShift":
            power = operation("Pow", TWO, right)
            return operation("Mult" if name == "LShift" else "FloorDiv", left, power)
        case "Pow" if a and b is not None and 1 < a < 1e4 and abs(b) < 64:
            return number(a**b)
        case "FloorDiv" if a is not None and b:
            return number(a // b)
        case "Pow" | "FloorDiv" if (a and _is_counter(right)) or (b == 2 and _is_counter(left)):
            stride = Value(VARYING)  # As if the loop itself had doubled or halved it.
            stride.leads_to.append(Value(name, left, right))
            return stride
        case "BitAnd" if b and b > 0 and math.log2(b + 1).is_integer():
            return Value("Mod", left, number(b + 1))
        case "Mult" | "BitAnd" | "BitOr" | "BitXor" | "And" | "Or":
            return chain(
                {"Mult": "product", "And": "both", "Or": "both"}.get(name, name), left, right
            )
        case "Gt" | "LtE":
            return operation("Lt", right, left)
        case "Lt" | "GtE" | "Eq" | "NotEq":
            return _comparison(left, right, is_order=name in ("Lt", "GtE"))
    return Value(name, left, right)


def chain(label: str, *operands: Value) -> Value:
    """Of an operator for which brackets and order mean nothing."""
    parts = [part for each in operands for part in _opened(label, each)]
    return parts[0] if len(parts) == 1 else Value(label, *parts)


def choice(test: Value, one: Value, other: Value) -> Value:
    if one == other:
        return one
    if {one, other} == {ZERO, ONE}:
        return test
    if test in (operation("Lt", one, other), operation("Gt", one, other)):
        return chain("extreme", one, other)
    for inner, outer in (one, other), (other, one):
        if inner.label == "if" and outer in (branches := inner.parts[1]).parts:
            return Value("if", chain("both", test, inner.parts[0]), branches)
    return Value("if", test, Value("either", one, other))


def _opened(label: str, value: Value) -> Sequence[Value]:
    return value.parts if value.label == label and 0 < len(value.parts) < _MOST_PARTS else [value]


def _is_counter(value: Value) -> bool:
    return _terms((1, value)).keys() - {ONE} == {Value(VARYING)}


def _terms(*scaled: tuple[float, Value]) -> dict[Value, float]:
    """Each with its factor. A constant is a multiple of `ONE`."""
    terms: dict[Value, float] = {}
    for scale, value in scaled:
        for term in _opened("sum", value):
            factor, term = term.parts if term.label == "times" else (ONE, term)
            if term.number is not None:
                factor, term = term, ONE
            terms[term] = terms.get(term, 0) + scale * (factor.number or 0)
    return {term: factor for term, factor in terms.items() if factor}


def _sum(*scaled: tuple[float, Value]) -> Value:
    terms = _terms(*scaled)
    for group, local, whole in _IDS:
        if terms.get(group, 0) * terms.get(local, 0) > 0:
            del terms[group]
            terms[whole] = terms.pop(local)
    parts = [number(terms.pop(ONE))] if ONE in terms else []
    parts += [
        x if factor == 1 else Value("times", number(factor), x) for x, factor in terms.items()
    ]
    return chain("sum", *parts) if parts else ZERO


def _comparison(left: Value, right: Value, is_order: bool) -> Value:
    """By their difference, so that `i < n`, `i <= n - 1` and `n - i > 0` are one."""
    terms = _terms((1, left), (-1, right))
    bound = -terms.pop(ONE, 0)
    if terms and terms[min(terms, key=lambda term: term.text)] < 0:
        terms, bound = {term: -factor for term, factor in terms.items()}, is_order - bound
    if [*terms.values()] == [1] and bound in (0, 1):
        return next(iter(terms))  # As in `if flag`.
    sides = ([(abs(f), x) for x, f in terms.items() if f * sign > 0] for sign in (1, -1))
    return Value("below" if is_order else "equal", *(_sum(*side) for side in sides), number(bound))
