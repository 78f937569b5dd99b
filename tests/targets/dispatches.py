"""Real dispatches, recorded from the simulator, to run again through each export."""

import contextlib
import functools
import math
import os
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

import numpy as np

import gpucourse as gpu
from gpucourse import simulator, ti
from gpucourse.algorithms import box_pyramid
from gpucourse.algorithms.tuning import overridden
from gpucourse.cli.export import fitting_inputs
from gpucourse.curriculum import exercises
from gpucourse.frontends import wgsl
from gpucourse.grading import Submission, judge
from gpucourse.language import Source, layout
from gpucourse.language.storage import Storage
from gpucourse.lowering import lower
from gpucourse.targets import export
from tests import random_kernels
from tests.kernel_text import define
from tests.language import test_additions, test_semantics
from tests.targets import awkward_kernels, chapter_kernels

REAL_RUN = simulator.run
attempt = functools.cache(export.attempt)  # Several tests print each recorded kernel.


def copied(arguments):
    return [
        Storage(x.element, x.shape, x.raw.copy()) if isinstance(x, Storage) else x
        for x in arguments
    ]


@dataclass
class Recorded:
    kernel: object
    groups: tuple
    arguments: list
    fault: str = ""  # What the simulator finds, so that no result is the right one.

    @property
    def buffers(self):
        return [each for each in self.arguments if isinstance(each, Storage)]

    @property
    def is_harmless(self):
        """Whether a device can run it without guards. A race spoils only the result."""
        return not self.fault or self.fault.startswith("Race")

    def simulated(self, subgroup_size, schedule, seed=0):
        again = Recorded(self.kernel, self.groups, copied(self.arguments))
        options = simulator.Options(
            subgroup_size=subgroup_size, schedule=schedule, seed=seed, detail=False
        )
        REAL_RUN(self.kernel, self.groups, again.arguments, simulator.Trace(options))
        return again.buffers

    def uniform_bytes(self, interface):
        """The block of uniforms, by the offsets that the export states."""
        block = bytearray(interface.uniform_bytes)
        for uniform in interface.uniforms:
            if uniform.parameter < 0:
                data = np.array(self.groups, np.uint32).tobytes()
            elif uniform.axis is not None:
                data = np.int32(self.arguments[uniform.parameter].shape[uniform.axis]).tobytes()
            else:
                data = self.value_bytes(uniform.parameter)
            block[uniform.offset : uniform.offset + len(data)] = data
        return bytes(block)

    def value_bytes(self, number):
        kind = self.kernel.parameters[number].type
        value = Storage.zeros(kind, (1,))
        for leaf, scalar in enumerate(self.arguments[number]):
            value.leaf(leaf)[0] = scalar
        return value.raw.tobytes()[: layout.size(kind)]

    def assert_same_as_simulated(self, results, subgroup_size):
        """But for a buffer whose contents depend on the order of atomics."""
        if self.fault:
            return
        orders = [self.simulated(subgroup_size, order) for order in ("lockstep", "reversed")]
        try:
            self._assert_same_where_orders_agree(results, orders)
        except AssertionError:  # Those two may agree by chance. More take time, so they come last.
            orders += [self.simulated(subgroup_size, "seeded", seed) for seed in range(8)]
            self._assert_same_where_orders_agree(results, orders)

    def _assert_same_where_orders_agree(self, results, orders):
        for result, first, *others in zip(results, *orders, strict=True):
            got = Storage(
                first.element,
                first.shape,
                np.frombuffer(result, np.uint8)[: first.raw.size].reshape(first.raw.shape),
            )
            for leaf, kind in enumerate(layout.scalars(first.element)):
                expected = first.leaf(leaf)
                if not all(np.array_equal(expected, x.leaf(leaf), kind.is_float) for x in others):
                    continue
                sizes = np.abs(expected.astype(float))
                scale = sizes[sizes < 4e8].max(initial=1)
                tolerance = {"rtol": 2e-3, "atol": 1e-3 * scale} if kind.is_float else None
                if tolerance:
                    np.testing.assert_allclose(got.leaf(leaf), expected, **tolerance)
                else:
                    np.testing.assert_array_equal(got.leaf(leaf), expected)


class Enough(BaseException):
    pass


def recorded(action, kernels=math.inf):
    """One dispatch of each kernel that the action runs, of several workgroups if there is one."""
    found = {}

    def run(kernel, groups, arguments, trace):
        buffers = [each for each in arguments if isinstance(each, Storage)]
        is_exportable = len(set(buffers)) == len(buffers) and all(x.raw.size for x in buffers)
        if is_exportable and (kernel not in found or math.prod(found[kernel].groups) == 1):
            found[kernel] = Recorded(kernel, groups, copied(arguments))
        if sum(math.prod(each.groups) > 1 for each in found.values()) >= kernels:
            raise Enough
        known = len(trace.findings)
        REAL_RUN(kernel, groups, arguments, trace)
        if kernel in found and len(trace.findings) > known:
            found[kernel].fault = trace.findings[-1].message

    with mock.patch.object(simulator, "run", run), contextlib.suppress(Enough):
        action()
    return list(found.values())


@functools.cache
def of_solutions():
    return [
        each
        for exercise in exercises().values()
        for each in recorded(
            functools.partial(judge, exercise, Submission.from_file(exercise.solution_path), 0),
            len(exercise.kernels),
        )
    ]


@functools.cache
def of_algorithms(subgroup_size):
    def run():
        algorithms, random = gpu.algorithms, np.random.default_rng(0)
        with gpu.simulate(detail=False, subgroup_size=subgroup_size):
            keys = gpu.buffer(random.integers(0, 2**32, 2000, np.uint32))
            flags = gpu.buffer(random.integers(0, 2, 2000, np.uint32))
            algorithms.reduce(keys)
            algorithms.exclusive_scan(keys)
            algorithms.segmented_scan(keys, flags)
            algorithms.compact(keys, flags)
            algorithms.sort_pairs(keys, gpu.zeros(ti.math.vec3, 2000))
            algorithms.expand(flags)
            algorithms.expand(flags, "push")
            algorithms.bin_items(flags, 2)
            # By look-back, with vector loads, as on a GPU.
            with overridden(single_pass=True, tickets=False, items=4, vector=4):
                algorithms.reduce(keys)
                algorithms.exclusive_scan(keys)
            with overridden(single_pass=True, mark_every=2, window=4):
                algorithms.sort(keys)
            lower = random.random((300, 3), np.float32)
            algorithms.morton_codes(gpu.buffer(lower))
            algorithms.overlapping_pairs(lower, lower + 0.1)
            pyramid = gpu.zeros(box_pyramid.Box, 512)
            box_pyramid.raise_upper_levels.dispatch(1, pyramid, 0, 64)

    return recorded(run)


@functools.cache
def of_the_language():
    """The language's own tests, kernels written to trip a printer, and generated ones."""

    def run():
        for test in (
            test_semantics.test_vector_and_matrix_maths_agree_with_numpy,
            test_semantics.test_control_flow_and_order_of_evaluation_are_pythons,
            test_semantics.test_a_skipped_operand_neither_reads_nor_runs_its_atomic,
            test_semantics.test_local_arrays_and_vectors_take_run_time_indices,
            test_semantics.test_structs_pass_through_buffers_uniforms_and_workgroup_memory,
            test_semantics.test_sampling_is_bilinear_and_clamps_at_the_edge,
            test_additions.test_a_storage_barrier_orders_a_workgroups_accesses_to_a_buffer,
            test_additions.test_fences_let_the_last_workgroup_add_up_what_the_others_wrote,
            test_additions.test_float_atomics_on_a_buffer_lose_no_update,
            test_additions.test_float_atomics_on_workgroup_memory_lose_no_update,
            test_additions.test_rows_sums_and_divmod_mean_what_they_do_in_python,
            test_additions.test_refraction_and_the_4x4_inverse_agree_with_numpy,
            test_additions.test_a_long_table_is_one_operation_and_gives_its_items,
        ):
            test("simulator")
        test_additions.test_a_method_may_change_its_struct_as_in_taichi("simulator", ti)
        test_additions.test_subgroup_extremes_votes_and_butterflies_agree_with_numpy(
            "simulator", np.int32
        )
        for source in awkward_kernels.SOURCES:
            define(source, "run")()

    return recorded(run)


@functools.cache
def generated(count):
    def run():
        for seed in range(count):
            random_kernels.results(random_kernels.random_kernel(seed, wide=False), seed)

    return recorded(run)


@functools.cache
def of_the_chapters():
    """On made-up inputs, which is quick. EXPORTS_CHAPTERS=run takes the chapters' own instead,
    and so also the kernels that their functions make."""
    if os.environ.get("EXPORTS_CHAPTERS") != "run":
        made_up = ((kernel, *fitting_inputs(kernel)) for kernel in chapter_kernels.kernels())
        return [Recorded(k, x.workgroups, x.for_simulator(), fault) for k, x, fault in made_up]

    def run():
        for statements in chapter_kernels.lessons():
            namespace = {"__name__": "chapter", "display": lambda *shown: None}
            for statement, name in statements:
                chapter_kernels.execute(statement, name, namespace)

    with mock.patch.dict(os.environ, GPUCOURSE_TIMING="0"):
        return [x for x in recorded(run) if " cell " in x.kernel.location.source.name]


SHADERS = {path.stem: path for path in sorted(Path(__file__).with_name("shaders").glob("*.wgsl"))}
_EDGES = (0, 1, -1, 2, -7, 2**31 - 1, -(2**31))


def shader_kernel(text, name="shader.wgsl"):
    return lower(wgsl.read(wgsl.parse(Source(name, text, language="wgsl"))).kernel)


@functools.cache
def of_shader(name):
    """Two workgroups, on seeded inputs. A float is a multiple of 1/8, which sums hold exactly."""
    kernel = shader_kernel(SHADERS[name].read_text(encoding="utf-8"), SHADERS[name].name)
    random, arguments = np.random.default_rng(0), []
    for parameter in kernel.parameters:
        kind, rank = parameter.type, 0
        if hasattr(parameter, "memory"):
            kind, rank = kind.element, kind.rank
        storage = Storage.zeros(kind, {0: (1,), 1: (256,), 2: (6, 6), 3: (2, 6, 6)}[rank])
        count = len(storage.raw)
        for leaf, scalar in enumerate(layout.scalars(kind)):
            whole = random.integers(-(2**31), 2**31, count) >> random.choice([0, 27], count)
            whole = np.where(random.random(count) < 0.4, random.choice(_EDGES, count), whole)
            small = random.integers(-32, 32, count)
            storage.leaf(leaf)[:] = small / 8 if scalar.is_float else whole if rank else small & 1
        values = tuple(storage.leaf(k)[0].item() for k in range(len(layout.leaves(kind))))
        arguments.append(storage if rank else values)
    return Recorded(kernel, (2, 1, 1), arguments)


@functools.cache
def read_back(count):
    """Generated kernels, exported as WGSL and read from that."""
    texts = ((each, attempt(each.kernel, "wgsl")) for each in generated(count))
    return [replace(x, kernel=shader_kernel(p.text)) for x, p in texts if not p.is_blocked]


def of_wgsl_sources(count):
    return [*map(of_shader, SHADERS), *read_back(count)]
