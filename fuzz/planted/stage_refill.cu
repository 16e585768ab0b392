// Planted: a ring of cp.async stages that prefetches ahead of its only barrier, which takes three.
//
// It has no reference, since a GPU gets the result wrong only by luck.
#include <tilefuzz/tilefuzz.cuh>

#include "../common/cp_async.cuh"

namespace tf = tilefuzz;

// Reverses each tile of a vector. A tile has one element for each thread.
template <int STAGES>
__global__ void reverse_tiles(const float* from, float* to, int tiles) {
  extern __shared__ float stages[];
  const int width = blockDim.x;
  const auto fetch = [&](int tile) {
    if (tile < tiles) {
      float* slot = stages + tile % STAGES * width + threadIdx.x;
      cp_async<4>(slot, from + tile * width + threadIdx.x, 4);  // BUG: others may still read it.
    }
    cp_async_commit();
  };

#pragma unroll 1
  for (int tile = -1; tile < tiles; ++tile) {
    fetch(tile + 1);
    if (tile < 0) continue;
    cp_async_wait<1>();
    __syncthreads();
    const float* stage = stages + tile % STAGES * width;
    to[tile * width + threadIdx.x] = stage[width - 1 - threadIdx.x];
  }
}

TILEFUZZ_TARGET(stage_refill, TILEFUZZ_VALUES(STAGES, 2, 3, 4), TILEFUZZ_NEEDS_ARCH("sm_80"),
                TILEFUZZ_EXPECT("race", "shared"))(tf::Case& c) {
  const int width = c.size("warps", 1, 8) * kWarpSize;
  const int tiles = c.size("tiles", 1, 2 * STAGES);
  auto from = c.input<float>("from", tiles * width);
  auto to = c.output<float>("to", tiles * width);
  reverse_tiles<STAGES>
      <<<1, width, STAGES * width * sizeof(float)>>>(from.data(), to.data(), tiles);
}
