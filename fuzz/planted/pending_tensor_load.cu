// Planted: an epilogue that gives its accumulator back while its load of it is still in flight.
//
// It has no reference, since a GPU gets it wrong only by luck.
#include <cuda_fp16.h>

#include <tilefuzz/tilefuzz.cuh>

#include "../common/tcgen05.cuh"

namespace tf = tilefuzz;

constexpr int kRowBytes = kTcgen05K * sizeof(half);
constexpr int kMostTiles = 4;

// D = A * transposed B, 16 columns at a time. Four warps store them, and a fifth multiplies.
template <int ACCUMULATORS>
__global__ void thin_product(Matrix<const half> a, Matrix<const half> b, Matrix<float> d) {
  constexpr int kColumns = allocation_for(ACCUMULATORS * kPieceColumns);
  constexpr int kRowsOfB = kMostTiles * kPieceColumns;
  __shared__ __align__(1024) std::uint8_t tile_a[kTensorLanes * kRowBytes];
  __shared__ __align__(1024) std::uint8_t tile_b[kRowsOfB * kRowBytes];
  __shared__ Mbarrier full[ACCUMULATORS];
  __shared__ Mbarrier empty[ACCUMULATORS];
  __shared__ std::uint32_t base;
  if (threadIdx.x < kWarpSize) tensor_allocate<1>(base, kColumns);
  if (threadIdx.x < ACCUMULATORS) {
    full[threadIdx.x].init(1);
    empty[threadIdx.x].init(kTensorLanes);
  }
  SharedTile<half>{tile_a, kTensorLanes, kTcgen05K, TileLayout::swizzled(kRowBytes)}.load(a, 0, 0);
  SharedTile<half>{tile_b, kRowsOfB, kTcgen05K, TileLayout::swizzled(kRowBytes)}.load(b, 0, 0);
  fence_proxy_async();
  tensor_sync_block();

  Ring ring{ACCUMULATORS};
#pragma unroll 1
  for (int col0 = 0; col0 < d.cols; col0 += kPieceColumns, ring.advance()) {
    const std::uint32_t accumulator = base + ring.stage * kPieceColumns;
    if (threadIdx.x == kTensorLanes) {
      empty[ring.stage].wait(ring.parity ^ 1);
      tensor_fence_after_sync();
      tcgen05_mma<1>(accumulator, tcgen05_descriptor<kRowBytes>(tile_a),
                     tcgen05_descriptor<kRowBytes>(tile_b + col0 * kRowBytes),
                     tcgen05_shape(kTensorLanes, kPieceColumns), /*accumulates=*/false);
      tcgen05_commit<1>(full[ring.stage]);
    } else if (threadIdx.x < kTensorLanes) {
      float sums[kPieceColumns];
      tcgen05_await(full[ring.stage], ring.parity);
      tensor_load(sums, own_quarter(accumulator));  // BUG: its wait comes after the arrival.
      tensor_fence_before_sync();
      empty[ring.stage].arrive();
      tensor_finish_loads();
      store_piece(d, threadIdx.x, col0, sums);
    }
  }
  tensor_sync_block();
  if (threadIdx.x < kWarpSize) tensor_free<1>(base, kColumns);
}

TILEFUZZ_TARGET(pending_tensor_load, TILEFUZZ_VALUES(ACCUMULATORS, 1, 2),
                TILEFUZZ_NEEDS_ARCH("sm_100f"), TILEFUZZ_EXPECT("race", "tensor"))(tf::Case& c) {
  const int m = c.size("m", 1, kTensorLanes);
  const int n = c.size("n", 1, kMostTiles * kPieceColumns, tf::tile(kPieceColumns));
  auto a = c.input<half>("a", {m, kTcgen05K});
  auto b = c.input<half>("b", {n, kTcgen05K});
  auto d = c.output<float>("d", {m, n});
  thin_product<ACCUMULATORS><<<1, kTensorLanes + kWarpSize>>>(a, b, d);
}
