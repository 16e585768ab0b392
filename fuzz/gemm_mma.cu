// D = A * B on tensor cores: a multistage cp.async pipeline, swizzled tiles, ldmatrix and mma.sync.
#include <cuda_fp16.h>

#include <tilefuzz/tilefuzz.cuh>

#include "common/cp_async.cuh"
#include "common/mma.cuh"
#include "common/reference.cuh"

namespace tf = tilefuzz;

// The warps stand in BM / 16 rows, and those of a row share its BN columns equally.
template <int BM, int BN, int BK, int WARPS>
struct Tiling {
  static constexpr int kWarpsAcross = WARPS / (BM / 16);
  static constexpr int kWarpCols = BN / kWarpsAcross;
  static constexpr int kBytesA = BM * BK * sizeof(half);
  static constexpr int kStageBytes = kBytesA + BK * BN * sizeof(half);

  __device__ static SharedTile<half> tile_a(std::uint8_t* stage) {
    return {stage, BM, BK, TileLayout::swizzled(BK * sizeof(half))};
  }
  __device__ static SharedTile<half> tile_b(std::uint8_t* stage) {
    return {stage + kBytesA, BK, BN, TileLayout::swizzled(BN * sizeof(half))};
  }
};

// Adds the product of 16 rows of `a` and 8 * PIECES columns of `b` to a warp's sums.
template <int PIECES>
__device__ __forceinline__ void multiply(float (&sums)[PIECES][4], const SharedTile<half>& a,
                                         const SharedTile<half>& b, int row0, int col0) {
  const int lane = threadIdx.x % kWarpSize;
#pragma unroll 1
  for (int k = 0; k < a.cols; k += 16) {
    std::uint32_t from_a[4];
    ldmatrix(from_a, &a(row0 + lane % 16, k + lane / 16 * 8));
#pragma unroll
    for (int piece = 0; piece < PIECES; piece += 2) {
      std::uint32_t from_b[4];
      ldmatrix</*TRANS=*/true>(from_b, &b(k + lane % 16, col0 + (piece + lane / 16) * 8));
      mma_16x8x16(sums[piece], from_a, from_b[0], from_b[1]);
      mma_16x8x16(sums[piece + 1], from_a, from_b[2], from_b[3]);
    }
  }
}

template <int BM, int BN, int BK, int WARPS, int STAGES>
__global__ void hgemm(Matrix<const half> a, Matrix<const half> b, Matrix<float> d) {
  using Tiles = Tiling<BM, BN, BK, WARPS>;
  extern __shared__ __align__(16) std::uint8_t stages[];
  const int row0 = blockIdx.y * BM;
  const int col0 = blockIdx.x * BN;
  const int warp = threadIdx.x / kWarpSize;
  const int warp_row = warp / Tiles::kWarpsAcross * 16;
  const int warp_col = warp % Tiles::kWarpsAcross * Tiles::kWarpCols;
  const int steps = ceil_div(a.cols, BK);

  const auto stage_of = [&](int step) { return stages + step % STAGES * Tiles::kStageBytes; };
  // Past the last step the group is empty, so that the count of pending groups stays the same.
  const auto fetch = [&](int step) {
    if (step < steps) {
      load_async<16>(Tiles::tile_a(stage_of(step)), a, row0, step * BK);
      load_async<16>(Tiles::tile_b(stage_of(step)), b, step * BK, col0);
    }
    cp_async_commit();
  };

  float sums[Tiles::kWarpCols / 8][4] = {};
#pragma unroll 1
  for (int step = 0; step < STAGES - 1; ++step) fetch(step);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    cp_async_wait<STAGES - 2>();
    __syncthreads();  // This stage has arrived for all, and all are done with the one before.
    fetch(step + STAGES - 1);
    multiply(sums, Tiles::tile_a(stage_of(step)), Tiles::tile_b(stage_of(step)), warp_row,
             warp_col);
  }
#pragma unroll
  for (int piece = 0; piece < Tiles::kWarpCols / 8; ++piece) {
    store_16x8(d, row0 + warp_row, col0 + warp_col + piece * 8, sums[piece]);
  }
}

// Every row of `a` and `b` must be aligned to 16 bytes.
template <int BM, int BN, int BK, int WARPS, int STAGES>
void gemm_mma(Matrix<const half> a, Matrix<const half> b, Matrix<float> d) {
  constexpr int kSharedBytes = STAGES * Tiling<BM, BN, BK, WARPS>::kStageBytes;
  hgemm<BM, BN, BK, WARPS, STAGES>
      <<<grid_of_tiles(d, BM, BN), WARPS * kWarpSize, kSharedBytes>>>(a, b, d);
}

// A warp has 16 or 32 columns, and the stages together hold 48 to 64 values of k.
TILEFUZZ_TARGET(gemm_mma, TILEFUZZ_VALUES(BM, 16, 64), TILEFUZZ_VALUES(BN, 16, 32, 64),
                TILEFUZZ_VALUES(BK, 16, 32), TILEFUZZ_VALUES(WARPS, 1, 2, 4, 8),
                TILEFUZZ_VALUES(STAGES, 2, 3, 4),
                TILEFUZZ_WHERE(16 * WARPS >= BM &&
                               (BM * BN == 256 * WARPS || BM * BN == 512 * WARPS)),
                TILEFUZZ_WHERE(48 <= BK * STAGES && BK * STAGES <= 64),
                TILEFUZZ_NEEDS_ARCH("sm_80"))(tf::Case& c) {
  const int m = c.size("m", 1, 2 * BM, tf::tile(BM));
  const int n = c.size("n", 1, 2 * BN, tf::tile(BN));
  const int k = c.size("k", 1, (STAGES + 2) * BK, tf::tile(BK));
  auto a = c.input<half>("a", {m, k}, tf::pitched(8), tf::align(16));
  auto b = c.input<half>("b", {k, n}, tf::pitched(8), tf::align(16));
  auto d = c.output<float>("d", {m, n}, tf::pitched(), tf::align(sizeof(float)));
  gemm_mma<BM, BN, BK, WARPS, STAGES>(a, b, d);
  c.expect_close(d, product(a.host(), b.host()), tf::atol(kSumTolerance));
}
