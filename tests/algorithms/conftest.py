import contextlib

import pytest

import gpucourse as gpu
from gpucourse.algorithms import tuning


@pytest.fixture
def lengths(backend):
    """The awkward lengths for an algorithm's tile on this back end."""

    def around_tiles(algorithm):
        size = tuning.tile_for(algorithm, 1).size  # Short inputs may have a tile of their own.
        large = 20_011 if backend == "simulator" else 1_200_007
        if gpu.backend().is_gpu:
            large = 9_000_011
        return [0, 1, 2, 33, size - 1, size, size + 1, 3 * size + 5, large]

    return around_tiles


@pytest.fixture(
    params=[
        (4, "seeded", False),
        (64, "reversed", False),
        (8, "few-resident", True),
        (32, "seeded", True),
    ],
    ids=lambda case: f"{case[0]}-lanes-{case[1]}-{'single' if case[2] else 'multi'}-pass",
)
def watched(request):
    """A context that simulates with small tiles, and demands that nothing is found."""
    lanes, schedule, single_pass = request.param

    @contextlib.contextmanager
    def simulate():
        shape = {"workgroup_size": max(32, lanes), "items": 3, "unrolled": single_pass}
        shape["mark_every"] = 2 if single_pass else 0
        shape["early_values"] = lanes < 32
        with gpu.simulate(subgroup_size=lanes, schedule=schedule, detail=False) as trace:
            with tuning.overridden(single_pass=single_pass, **shape):
                yield
        assert [finding.message for finding in trace.findings] == []
        assert trace.dispatches

    return simulate
