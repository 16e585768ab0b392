// Planted: a dot that loads operand B sixteen columns at a time, also where a warp has only eight.
//
// At 32x16x16 on four warps, lane 31 of warps 1 and 3 names a row past the tile. Nothing uses what
// it loads, so the results are right wherever the GPU lets the read through.
#include <cuda_fp16.h>

#include <tilefuzz/tilefuzz.cuh>

#include "../common/mma.cuh"
#include "../common/reference.cuh"

namespace tf = tilefuzz;

// The warps stand in BM / 16 rows, and those of a row share its BN columns equally.
template <int BM, int BN, int BK, int WARPS>
__global__ void dot(Matrix<const half> a, Matrix<const half> b, Matrix<float> d) {
  constexpr int kWarpsAcross = WARPS / (BM / 16);
  constexpr int kPieces = BN / kWarpsAcross / 8;
  constexpr int kBytesA = BM * BK * sizeof(half);
  constexpr int kBytesB = BK * BN * sizeof(half);
  extern __shared__ __align__(16) std::uint8_t tiles[];
  const SharedTile<half> tile_a{tf::bounded(tiles, kBytesA, "tile A"), BM, BK,
                                TileLayout::packed(BK * sizeof(half))};
  const SharedTile<half> tile_b{tf::bounded(tiles + kBytesA, kBytesB, "tile B"), BK, BN,
                                TileLayout::packed(BN * sizeof(half))};
  const int lane = threadIdx.x % kWarpSize;
  const int warp = threadIdx.x / kWarpSize;
  const int warp_row = warp / kWarpsAcross * 16;
  const int warp_col = warp % kWarpsAcross * kPieces * 8;

  float sums[kPieces][4] = {};
  for (int k0 = 0; k0 < a.cols; k0 += BK) {
    tile_a.load(a, blockIdx.y * BM, k0);
    tile_b.load(b, k0, blockIdx.x * BN);
    __syncthreads();
    for (int k = 0; k < BK; k += 16) {
      std::uint32_t from_a[4];
      ldmatrix(from_a, &tile_a(warp_row + lane % 16, k + lane / 16 * 8));
      for (int piece = 0; piece < kPieces; piece += 2) {
        const half* row = &tile_b(k + lane % 16, warp_col + (piece + lane / 16) * 8);
        std::uint32_t from_b[4];
        ldmatrix</*TRANS=*/true>(from_b, row);  // BUG: a last odd piece needs x2, not x4.
        mma_16x8x16(sums[piece], from_a, from_b[0], from_b[1]);
        if (piece + 1 < kPieces) mma_16x8x16(sums[piece + 1], from_a, from_b[2], from_b[3]);
      }
    }
    __syncthreads();
  }
  for (int piece = 0; piece < kPieces; ++piece) {
    store_16x8(d, blockIdx.y * BM + warp_row, blockIdx.x * BN + warp_col + piece * 8, sums[piece]);
  }
}

TILEFUZZ_TARGET(ldmatrix_operand_b, TILEFUZZ_VALUES(BM, 32), TILEFUZZ_VALUES(BN, 16, 32, 64),
                TILEFUZZ_VALUES(BK, 16, 32), TILEFUZZ_VALUES(WARPS, 2, 4),
                TILEFUZZ_NEEDS_ARCH("sm_80"),
                TILEFUZZ_EXPECT("out-of-bounds", "shared"))(tf::Case& c) {
  const int m = c.size("m", 1, 2 * BM, tf::tile(BM));
  const int n = c.size("n", 1, 2 * BN, tf::tile(BN));
  const int k = c.size("k", 1, 2 * BK, tf::tile(BK));
  auto a = c.input<half>("a", {m, k}, tf::pitched(), tf::align(sizeof(half)));
  auto b = c.input<half>("b", {k, n}, tf::pitched());
  auto d = c.output<float>("d", {m, n});

  constexpr int kSharedBytes = (BM + BN) * BK * sizeof(half);
  dot<BM, BN, BK, WARPS>
      <<<grid_of_tiles<float>(d, BM, BN), WARPS * kWarpSize, kSharedBytes>>>(a, b, d);
  c.expect_close(d, product(a.host(), b.host()), tf::atol(kSumTolerance));
}
