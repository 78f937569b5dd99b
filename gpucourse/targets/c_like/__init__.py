"""One printer for WGSL, HLSL and CUDA C++. What differs between them is in a `dialect.Dialect`.

`statements` and `expressions` walk the structured tree. Where a node is not plain in the target,
`rewriting` turns it into other nodes, and in the end into `nodes.Native` text. Nothing is written
that the kernel does not need: types, constants and helpers collect in a `module.Module` on demand.
"""
