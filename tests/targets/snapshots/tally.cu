// tally, exported by gpucourse from kernels.py.
// Its buffers must be distinct, and none may be empty.
// Launch it with blocks of dim3(64, 1, 1).

constexpr int BINS = 64;

static __shared__ unsigned bins[BINS];  // This workgroup's own counts.

extern "C" __global__ void __launch_bounds__(BINS) tally(
        const unsigned* __restrict__ keys, int keys_length, unsigned* counts, int counts_length,
        int n) {
    int i = int(threadIdx.x);
    int g = int(blockIdx.x * BINS + threadIdx.x);
    bins[i] = 0u;
    __syncthreads();
    #pragma unroll
    for (int k = 0; k < 4; k++) {
        unsigned key = 4 * g + k < n ? keys[4 * g + k] : 0u;
        atomicAdd(&bins[key & 0x3Fu], 1u);
    }
    __syncthreads();
    atomicAdd(&counts[i], bins[i]);
}
