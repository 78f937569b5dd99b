"""One kernel on the device: a pipeline for each way that it is called, and its dispatches."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gpucourse.devices import guarded
from gpucourse.devices.protocol import Argument, Backend, Groups
from gpucourse.devices.webgpu.api import wgpu
from gpucourse.devices.webgpu.commands import STORAGE, Commands, Usage
from gpucourse.devices.webgpu.shaders import require_runnable, write_shader
from gpucourse.devices.webgpu.unchecked import shader_module
from gpucourse.language import layout, limits, tree
from gpucourse.language.source import Unsupported
from gpucourse.lowering import scalar_tree
from gpucourse.targets.guards import Guard, turn_limit

_MOST_ALONG_AN_AXIS = 65_535
# A guarded turn takes 86 ns on an H200, and Windows resets a GPU whose kernel takes 2 s.
_MOST_GUARDED_TURNS = 2**24

# An indirect dispatch past the limit would silently run nothing, so this folds its counts first.
_FOLD = """
struct Faults { happened: atomic<i32>, site: i32 }
@group(0) @binding(0) var<storage, read> counts: array<u32, 3>;
@group(0) @binding(1) var<storage, read_write> launch: array<u32, 3>;
@group(0) @binding(2) var<storage, read_write> faults: Faults;
@group(0) @binding(3) var<uniform> most_and_site: vec2u;

@compute @workgroup_size(1)
fn fold() {
    let asked = vec3u(counts[0], counts[1], counts[2]);
    let size = vec3f(asked);
    var total = asked.x * asked.y * asked.z;
    if any(vec3i(asked) < vec3i(0)) || size.x * size.y * size.z > 2e9 || total > most_and_site.x {
        total = 0u;
        if atomicOr(&faults.happened, 1) == 0 { faults.site = i32(most_and_site.y); }
    }
    let rows = (total + 65534u) / 65535u;
    launch = array((total + rows - 1u) / max(rows, 1u), rows, 1u);
}"""


@dataclass(eq=False)
class Shared:
    """What all the kernels on a device have in common."""

    commands: Commands
    faults: Any
    may_have_fault: bool = False
    sites: guarded.FaultSites = field(default_factory=guarded.FaultSites)
    bind_groups: dict[tuple[object, ...], Any] = field(default_factory=dict)

    @cached_property
    def folding(self) -> tuple[Pipeline, Any]:
        """The pipeline that prepares an indirect dispatch, and the buffer that it writes."""
        launch = self.commands.buffer(12, STORAGE | Usage.INDIRECT)
        return Pipeline(self, _FOLD, [True, False, False], 16), launch


class Pipeline:
    """Its bindings are buffers, each read-only or not, and then a block of uniforms."""

    def __init__(
        self,
        shared: Shared,
        text: str,
        read_only: list[bool],
        uniform_bytes: int,
        is_trusted: bool = False,
    ) -> None:
        self._shared, self._uniform_bytes = shared, uniform_bytes
        device = shared.commands.device
        kinds: list[dict[str, object]] = [
            {"type": "read-only-storage" if x else "storage"} for x in read_only
        ]
        kinds.append({"type": "uniform", "has_dynamic_offset": True})
        entries = [
            {"binding": number, "visibility": wgpu.ShaderStage.COMPUTE, "buffer": kind}
            for number, kind in enumerate(kinds)
        ]
        self._layout = device.create_bind_group_layout(entries=entries)
        self._pipeline = device.create_compute_pipeline(
            layout=device.create_pipeline_layout(bind_group_layouts=[self._layout]),
            compute={"module": shader_module(device, text, is_trusted=is_trusted)},
        )

    def bound(self, buffers: Sequence[Any], offset: int) -> Any:
        """The pass, ready for a dispatch."""
        commands, key = self._shared.commands, (self, *buffers)
        group = self._shared.bind_groups.get(key)
        if group is None:
            resources = [{"buffer": buffer} for buffer in buffers]
            resources.append({"buffer": commands.uniforms, "size": self._uniform_bytes})
            entries = [{"binding": number, "resource": x} for number, x in enumerate(resources)]
            group = commands.device.create_bind_group(layout=self._layout, entries=entries)
            self._shared.bind_groups[key] = group
        compute = commands.compute_pass(self._pipeline)
        compute.set_bind_group(0, group, [offset])
        return compute


@dataclass(frozen=True)
class _Variant:
    pipeline: Pipeline
    buffers: list[int]  # Which arguments are bound.
    packer: struct.Struct
    # For each number that is packed: its argument, whether it is an extent, and its leaf or axis.
    numbers: list[tuple[int, bool, int]]
    grid_offset: int
    can_fault: bool


class Pipelines:
    def __init__(self, kernel: scalar_tree.Kernel, shared: Shared, backend: Backend) -> None:
        require_runnable(kernel, backend, shared.commands.features, shared.commands.limits)
        self._kernel, self._shared, self._backend = kernel, shared, backend
        self._buffers = guarded.buffer_positions(kernel)
        self._variants: dict[object, _Variant] = {((), False): self._compile({}, False)}

    def launch(self, groups: Groups, arguments: Sequence[Argument]) -> None:
        count, is_folded = math.prod(groups), max(groups) > _MOST_ALONG_AN_AXIS
        variant = self._variant(arguments, is_folded)
        offset = self._place_uniforms(
            variant, arguments, groups, count * self._kernel.invocations_per_workgroup
        )
        if is_folded:
            rows = -(-count // _MOST_ALONG_AN_AXIS)
            groups = -(-count // rows), rows, 1
        self._bound(variant, arguments, offset).dispatch_workgroups(*groups)

    def launch_indirect(self, counts: Argument, arguments: Sequence[Argument]) -> None:
        shared, commands, kernel = self._shared, self._shared.commands, self._kernel
        folding, launch = shared.folding
        most = limits.DISPATCH_INVOCATIONS // kernel.invocations_per_workgroup
        offset = commands.place_uniforms(struct.pack("<4I", most, self._counts_site, 0, 0))
        folding.bound([counts.buffer, launch, shared.faults], offset).dispatch_workgroups(1)
        shared.may_have_fault = True
        variant = self._variant(arguments, is_folded=True)
        offset = self._place_uniforms(variant, arguments, (0, 0, 0), limits.DISPATCH_INVOCATIONS)
        commands.encoder().copy_buffer_to_buffer(
            counts.buffer, 0, commands.uniforms, offset + variant.grid_offset, 12
        )
        self._bound(variant, arguments, offset).dispatch_workgroups_indirect(launch, 0)

    @cached_property
    def _counts_site(self) -> int:
        return self._register(Guard("counts", self._kernel.location))

    def _variant(self, arguments: Sequence[Argument], is_folded: bool) -> _Variant:
        same_as = guarded.aliases(arguments, self._buffers)
        if (same_as, is_folded) not in self._variants:
            self._variants[same_as, is_folded] = self._compile(dict(same_as), is_folded)
        return self._variants[same_as, is_folded]

    def _place_uniforms(
        self, variant: _Variant, arguments: Sequence[Argument], groups: Groups, invocations: int
    ) -> int:
        turns = turn_limit(self._kernel.guards, invocations, _MOST_GUARDED_TURNS)
        given: list[Any] = [*arguments, None, [turns], groups]  # As `Guarded` adds parameters.
        numbers = (
            (given[k].shape[part] if given[k] else 0) if is_extent else given[k][part]
            for k, is_extent, part in variant.numbers
        )
        return self._shared.commands.place_uniforms(variant.packer.pack(*numbers))

    def _bound(self, variant: _Variant, arguments: Sequence[Argument], offset: int) -> Any:
        self._shared.may_have_fault |= variant.can_fault
        buffers = [*(arguments[k].buffer for k in variant.buffers), self._shared.faults]
        return variant.pipeline.bound(buffers, offset)

    def _register(self, guard: Guard) -> int:
        return self._shared.sites.register(self._kernel, guard)

    def _compile(self, same_as: dict[int, int], is_folded: bool) -> _Variant:
        kernel, features = self._kernel, self._shared.commands.features
        shader = write_shader(kernel, self._backend, features, self._register, same_as, is_folded)
        interface, parameters = shader.printed.interface, shader.kernel.parameters
        read_only = [x.type.read_only for x in parameters if isinstance(x, tree.BufferParameter)]
        try:
            pipeline = Pipeline(
                self._shared,
                shader.text,
                read_only,
                interface.uniform_bytes,
                kernel.guards is tree.Guards.NONE,
            )
        except wgpu.GPUError as error:
            cause = " ".join(str(error).split())[:400]
            raise Unsupported(f"WebGPU could not compile it ({cause})", kernel.location) from error

        arguments = [k for k in range(len(kernel.parameters) + 3) if k not in same_as]
        fields = []
        for uniform in interface.uniforms:
            argument, parameter = arguments[uniform.parameter], parameters[uniform.parameter]
            if isinstance(parameter, tree.Variable):
                for part, leaf in enumerate(layout.leaves(parameter.type)):
                    fields.append(
                        (
                            uniform.offset + leaf.offset,
                            guarded.PACKING_CODES[str(leaf.scalar)],
                            (argument, False, part),
                        )
                    )
            else:
                fields.append((uniform.offset, "i", (argument, True, uniform.axis or 0)))
        codes = "<"
        for offset, code, _ in sorted(fields):
            codes += f"{offset - struct.calcsize(codes)}x{code}"
        packer = struct.Struct(f"{codes}{interface.uniform_bytes - struct.calcsize(codes)}x")
        grid = next(x for x in interface.uniforms if x.parameter == len(parameters) - 1)
        buffers = [k for k in self._buffers if k not in same_as]
        return _Variant(
            pipeline,
            buffers,
            packer,
            [x for *_, x in sorted(fields)],
            grid.offset,
            shader.can_fault,
        )
