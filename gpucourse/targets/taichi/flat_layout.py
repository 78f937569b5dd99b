"""One iteration of Taichi's parallel loop for each invocation.

On a GPU, consecutive iterations form a block, which is the workgroup. On the CPU this layout serves
kernels whose invocations never meet.
"""

from __future__ import annotations

import math

from gpucourse.language import layout
from gpucourse.language.types import U32
from gpucourse.lowering import scalar_tree
from gpucourse.targets.taichi.built_ins import modulo, quotient
from gpucourse.targets.taichi.expressions import bare
from gpucourse.targets.taichi.module import taichi_type
from gpucourse.targets.taichi.statements import StatementWriter

FIXED_BLOCKS = {"vulkan": 4096, "cuda": 8192}


def write_flat(writer: StatementWriter, body: scalar_tree.Body) -> None:
    module = writer.module
    size = module.kernel.invocations_per_workgroup
    if not writer.on_cpu:
        if size % 32 == 0 or size.bit_count() == 1:
            module.write(f"ti.loop_config(block_dim={size})")
        else:
            module.write(f"# ti.loop_config refuses {size}: set default_gpu_block_dim instead.")
    invocation = module.name("invocation", "invocation")
    # On Vulkan Taichi launches 131,072 invocations, and some drivers stop at 65,535 workgroups.
    # On CUDA, a range that is not a constant costs a second launch, just to hand its end over.
    is_fixed = module.target.name == "cuda" or (module.target.name == "vulkan" and size <= 2)
    blocks = FIXED_BLOCKS[module.target.name] if is_fixed else None
    if not blocks:
        with module.indented(f"for {invocation} in range({module.argument('invocations')}):"):
            _write_invocation(writer, body, invocation)
        return
    first, count = module.name("first", "first_invocation"), blocks * size
    with module.indented(f"for {first} in range({count}):"):
        module.write(f"{invocation} = {first}")
        end = module.argument("invocations", kind=U32)  # Unsigned, as the last step may pass 2**31.
        with module.indented(f"while ti.u32({invocation}) < {end}:"):
            _write_invocation(writer, body, invocation)
            # The shift gives 0. A stride that LLVM could see would let it keep all that follows
            # from the local index in registers, and then fewer blocks fit on the GPU.
            stride = f"ti.u32({count}) + ({end} >> 31)"
            module.write(f"{invocation} = ti.i32(ti.u32({invocation}) + {stride})")


def _write_invocation(writer: StatementWriter, body: scalar_tree.Body, invocation: str) -> None:
    module, built_ins = writer.module, writer.expressions.built_ins
    size = module.kernel.invocations_per_workgroup
    module.write(f"{built_ins.workgroup_index} = {bare(quotient(invocation, size))}")
    module.write(f"{built_ins.local_index} = {bare(modulo(invocation, size))}")
    shared = [memory for memory in module.kernel.arrays if memory.space == "shared"]
    for memory in shared:
        for number, leaf in enumerate(layout.leaves(memory.element)):
            name = writer.expressions.array_name(memory, number)
            arguments = f"({math.prod(memory.shape)},), {taichi_type(leaf.scalar)}"
            module.write(f"{name} = ti.simt.block.SharedArray({arguments})")
    writer.invocation(body)
    if shared:
        module.write("# The block may play another workgroup next, in the same workgroup memory.")
        module.write("barrier()")
