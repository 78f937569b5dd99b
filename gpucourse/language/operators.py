"""What the structured tree can compute. Every other function is written with these."""

from __future__ import annotations

from enum import Enum


class Operator(Enum):
    """Arithmetic. Each value is the operator's name in the scalar tree, which gives its rules.

    All operands have one element type. An operator applies component by component, and repeats a
    scalar beside a vector or matrix, except where a comment says otherwise.
    """

    ADD = "+"
    SUBTRACT = "-"
    MULTIPLY = "*"
    DIVIDE = "/"  # Of floats. A target's own helpers use it on integers, where it truncates.
    FLOOR_DIVIDE = "//"
    MODULO = "%"  # With the sign of the divisor.
    POWER = "**"  # Of integers, only with the base 2 or an exponent known to be from 0 to 32.
    NEGATE = "neg"
    ABS = "abs"
    MIN = "min"
    MAX = "max"

    BIT_AND = "&"
    BIT_OR = "|"
    BIT_XOR = "^"
    INVERT = "~"
    SHIFT_LEFT = "<<"
    SHIFT_RIGHT = ">>"
    COUNT_ONES = "popcnt"
    LEADING_ZEROS = "clz"
    TRAILING_ZEROS = "ctz"
    REVERSE_BITS = "reverse_bits"
    BIT_CAST = "bit_cast"
    TRUNCATE = "cast"  # A float to an integer that it fits in. Only a target's helpers use it.

    LESS = "<"
    LESS_EQUAL = "<="
    GREATER = ">"
    GREATER_EQUAL = ">="
    EQUAL = "=="
    NOT_EQUAL = "!="
    AND = "and"  # Both operands are evaluated. To skip one is a `Conditional`.
    OR = "or"
    NOT = "not"
    SELECT = "select"  # (bool, value if true, value if false)

    FLOOR = "floor"
    CEIL = "ceil"
    SQRT = "sqrt"
    EXP = "exp"
    EXP2 = "exp2"
    LOG = "log"
    LOG2 = "log2"
    SIN = "sin"
    COS = "cos"
    TAN = "tan"
    ASIN = "asin"
    ACOS = "acos"
    ATAN2 = "atan2"
    TANH = "tanh"

    MATRIX_PRODUCT = "@"  # Of the whole operands. A vector is a row on the left, else a column.
    TRANSPOSE = "transpose"


COMPARISONS = frozenset(map(Operator, ("<", "<=", ">", ">=", "==", "!=")))
DIVISIONS = (Operator.FLOOR_DIVIDE, Operator.MODULO)
SHIFTS = (Operator.SHIFT_LEFT, Operator.SHIFT_RIGHT)
BIT_FUNCTIONS = frozenset(map(Operator, ("popcnt", "clz", "ctz", "reverse_bits")))
LONGEST_POWER = 32  # Up to here a constant whole power is multiplied out, which is exact.


class AtomicOperator(Enum):
    ADD = "add"
    SUB = "sub"
    MIN = "min"
    MAX = "max"
    AND = "and"
    OR = "or"
    XOR = "xor"
    LOAD = "load"
    STORE = "store"
    EXCHANGE = "exchange"
    COMPARE_EXCHANGE = "compare_exchange"


FLOAT_ATOMICS = frozenset(map(AtomicOperator, ("add", "sub", "load", "store", "exchange")))


class SubgroupOperator(Enum):
    SUM = "sum"
    INCLUSIVE_SUM = "inclusive_sum"
    EXCLUSIVE_SUM = "exclusive_sum"
    MIN = "min"
    MAX = "max"
    ANY = "any"
    ALL = "all"
    BALLOT = "ballot"
    BROADCAST = "broadcast"
    SHUFFLE = "shuffle"
    SHUFFLE_XOR = "shuffle_xor"


class BarrierScope(Enum):
    WORKGROUP = "workgroup"
    SUBGROUP = "subgroup"
    STORAGE = "storage"


class Id(Enum):
    """The fields of `gpu.Thread`."""

    LOCAL_INVOCATION_ID = "local_invocation_id"
    WORKGROUP_ID = "workgroup_id"
    GLOBAL_INVOCATION_ID = "global_invocation_id"
    NUM_WORKGROUPS = "num_workgroups"
    WORKGROUP_SIZE = "workgroup_size"
    LOCAL_INVOCATION_INDEX = "local_invocation_index"
    WORKGROUP_INDEX = "workgroup_index"
    GLOBAL_INVOCATION_INDEX = "global_invocation_index"
    SUBGROUP_SIZE = "subgroup_size"
    SUBGROUP_INVOCATION_ID = "subgroup_invocation_id"
    SUBGROUP_ID = "subgroup_id"
    NUM_SUBGROUPS = "num_subgroups"


VECTOR_IDS = frozenset(list(Id)[:5])  # These have x, y and z.
