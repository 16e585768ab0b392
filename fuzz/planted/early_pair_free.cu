// Planted: a kernel for one block is extended to a pair, and still frees after a block barrier.
//
// It has no reference, since a GPU gets the result wrong only by luck.
#include <cuda_fp16.h>

#include <tilefuzz/tilefuzz.cuh>

#include "../common/cluster.cuh"
#include "../common/tcgen05.cuh"

namespace tf = tilefuzz;

constexpr int kRowBytes = kTcgen05K * sizeof(half);
constexpr int kN = 32;

// D = A * transposed B, for one tile. Each block holds an equal share of the rows of all three.
template <int BLOCKS>
__global__ void __cluster_dims__(BLOCKS)
    tile_product(Matrix<const half> a, Matrix<const half> b, Matrix<float> d) {
  constexpr int kRowsOfB = kN / BLOCKS;
  constexpr TileLayout kLayout = TileLayout::swizzled(kRowBytes);
  __shared__ __align__(1024) std::uint8_t tile_a[kTensorLanes * kRowBytes];
  __shared__ __align__(1024) std::uint8_t tile_b[kRowsOfB * kRowBytes];
  __shared__ Mbarrier done;
  __shared__ std::uint32_t sums;
  const int row0 = blockIdx.x * kTensorLanes;
  if (threadIdx.x == 0) done.init(1);
  sync_cluster();
  if (threadIdx.x < kWarpSize) tensor_allocate<BLOCKS>(sums, kN);
  SharedTile<half>{tile_a, kTensorLanes, kTcgen05K, kLayout}.load(a, row0, 0);
  SharedTile<half>{tile_b, kRowsOfB, kTcgen05K, kLayout}.load(b, blockIdx.x * kRowsOfB, 0);
  fence_proxy_async();
  tensor_fence_before_sync();
  sync_cluster();
  tensor_fence_after_sync();

  if (blockIdx.x == 0 && threadIdx.x == 0) {
    tcgen05_mma<BLOCKS>(sums, tcgen05_descriptor<kRowBytes>(tile_a),
                        tcgen05_descriptor<kRowBytes>(tile_b),
                        tcgen05_shape(BLOCKS * kTensorLanes, kN), /*accumulates=*/false);
    tcgen05_commit<BLOCKS>(done);
  }
  tcgen05_await(done, 0);
  store_accumulator(d, row0 + threadIdx.x, 0, sums, kN);
  tensor_sync_block();
  if (threadIdx.x < kWarpSize) tensor_free<BLOCKS>(sums, kN);  // BUG: its peer may still load.
}

TILEFUZZ_TARGET(early_pair_free, TILEFUZZ_VALUES(BLOCKS, 1, 2), TILEFUZZ_NEEDS_ARCH("sm_100f"),
                TILEFUZZ_EXPECT("race", "tensor"))(tf::Case& c) {
  const int m = c.size("m", 1, BLOCKS * kTensorLanes, tf::tile(kTensorLanes));
  const int n = c.size("n", 1, kN);
  auto a = c.input<half>("a", {m, kTcgen05K});
  auto b = c.input<half>("b", {n, kTcgen05K});
  auto d = c.output<float>("d", {m, n});
  tile_product<BLOCKS><<<BLOCKS, kTensorLanes>>>(a, b, d);
}
