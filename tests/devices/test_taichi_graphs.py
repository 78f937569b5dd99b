"""The parts of a graph on `cuda` that need no GPU. `tests/runtime/test_replay.py` launches one."""

import ctypes

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpucourse.language.types import F32, F64, I32, I64, U32
from gpucourse.targets.taichi import Parameter


class CArray(ctypes.Structure):
    _fields_ = (("length", ctypes.c_int32), ("address", ctypes.c_uint64))


KINDS = [
    ("buffer", F32, CArray, (5, 2**47 + 16)),
    ("uniform", I32, ctypes.c_int32, -3),
    ("uniform", U32, ctypes.c_uint32, 2**32 - 1),
    ("uniform", I64, ctypes.c_int64, -(2**40)),
    ("uniform", F32, ctypes.c_float, 0.1),
    ("uniform", F64, ctypes.c_double, 0.1),
]


@pytest.fixture
def graphs(taichi):
    from gpucourse.devices.taichi import graphs

    return graphs


@given(st.lists(st.sampled_from(KINDS), min_size=1))
def test_arguments_lie_as_in_a_c_struct(graphs, kinds):
    fields = [(f"field{k}", kind[2]) for k, kind in enumerate(kinds)]
    struct = type("Arguments", (ctypes.Structure,), {"_fields_": fields})
    parameters, values = [Parameter("x", *kind[:2]) for kind in kinds], [x[3] for x in kinds]
    assert graphs.packed(parameters, values) == bytes(struct(*values))
