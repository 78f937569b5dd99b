@group(0) @binding(0) var<storage, read> values: array<u32>;
@group(0) @binding(1) var<storage, read_write> sums: array<u32>;
var<workgroup> tile: array<u32, 64>;

@compute @workgroup_size(64)
fn sum(@builtin(local_invocation_index) i: u32, @builtin(workgroup_id) group: vec3u) {
    tile[i] = values[group.x * 64 + i];
    for (var stride = 32u; stride > 0; stride /= 2) {
        if i < stride {
            tile[i] += tile[i + stride];
        }
        workgroupBarrier();
    }
    if i == 0 { sums[group.x] = tile[0]; }
}
