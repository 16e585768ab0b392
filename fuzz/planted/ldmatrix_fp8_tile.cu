// Planted: ldmatrix.x4 on an fp8 tile whose rows are only 16 bytes long.
//
// The kernel was written for halves and steps through k by 32 bytes. With fp8 at BK=16 it ignores
// the two matrices that it should not have loaded, so its results are right.
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <tilefuzz/tilefuzz.cuh>

#include "../common/mma.cuh"
#include "../common/reference.cuh"

namespace tf = tilefuzz;

using fp8 = __nv_fp8_e5m2;

// An e5m2 number is the upper byte of a half.
__device__ inline std::uint32_t widen_low(std::uint32_t four) {
  return __byte_perm(four, 0, 0x1404);
}
__device__ inline std::uint32_t widen_high(std::uint32_t four) {
  return __byte_perm(four, 0, 0x3424);
}

// Multiplies 32 bytes of k, or as much of that as a row has.
template <class T, int BK>
__device__ void multiply(float (&sums)[4], const std::uint32_t (&a)[4],
                         const std::uint32_t (&b)[2]) {
  if constexpr (sizeof(T) == sizeof(half)) {
    mma_16x8x16(sums, a, b[0], b[1]);
  } else {
    // Widening permutes k in the same way for both operands, which leaves the sum as it is.
    for (int chunk = 0; chunk < min(2, BK / 16); ++chunk) {
      const std::uint32_t top = a[2 * chunk];
      const std::uint32_t bottom = a[2 * chunk + 1];
      mma_16x8x16(sums, {widen_low(top), widen_low(bottom), widen_high(top), widen_high(bottom)},
                  widen_low(b[chunk]), widen_high(b[chunk]));
    }
  }
}

// D = A * transposed B. Each warp has BN / WARPS columns of the tile.
template <class T, int BM, int BN, int BK, int WARPS>
__global__ void dot(Matrix<const T> a, Matrix<const T> b, Matrix<float> d) {
  static_assert(BM == 16, "all warps share one row of mma tiles");
  constexpr int kChunk = kChunkBytes / sizeof(T);
  constexpr int kPieces = BN / WARPS / 8;
  constexpr TileLayout kLayout = TileLayout::packed(BK * sizeof(T));
  extern __shared__ __align__(16) std::uint8_t tiles[];
  const SharedTile<T> tile_b{tiles, BN, BK, kLayout};
  const SharedTile<T> tile_a{tiles + kLayout.size_bytes(BN), BM, BK, kLayout};
  const int lane = threadIdx.x % kWarpSize;
  const int warp_col = threadIdx.x / kWarpSize * kPieces * 8;

  float sums[kPieces][4] = {};
  for (int k0 = 0; k0 < a.cols; k0 += BK) {
    tile_a.load(a, blockIdx.y * BM, k0);
    tile_b.load(b, blockIdx.x * BN, k0);
    __syncthreads();
    for (int k = 0; k < BK; k += 2 * kChunk) {
      std::uint32_t from_a[4];
      ldmatrix(from_a, &tile_a(lane % 16, k + lane / 16 * kChunk));  // BUG: needs 32-byte rows.
      for (int piece = 0; piece < kPieces; ++piece) {
        std::uint32_t from_b[2];
        ldmatrix(from_b, &tile_b(warp_col + piece * 8 + lane % 8, k + lane / 8 % 2 * kChunk));
        multiply<T, BK>(sums[piece], from_a, from_b);
      }
    }
    __syncthreads();
  }
  for (int piece = 0; piece < kPieces; ++piece) {
    store_16x8(d, blockIdx.y * BM, blockIdx.x * BN + warp_col + piece * 8, sums[piece]);
  }
}

TILEFUZZ_TARGET(ldmatrix_fp8_tile, TILEFUZZ_TYPES(T, half, fp8), TILEFUZZ_VALUES(BM, 16),
                TILEFUZZ_VALUES(BN, 16, 32), TILEFUZZ_VALUES(BK, 16, 32),
                TILEFUZZ_VALUES(WARPS, 2, 4), TILEFUZZ_WHERE(BN >= 8 * WARPS),
                TILEFUZZ_NEEDS_ARCH("sm_80"),
                TILEFUZZ_EXPECT("out-of-bounds", "shared"))(tf::Case& c) {
  const int m = c.size("m", 1, 2 * BM, tf::tile(BM));
  const int n = c.size("n", 1, 2 * BN, tf::tile(BN));
  const int k = c.size("k", 1, 2 * BK, tf::tile(BK));
  auto a = c.input<T>("a", {m, k}, tf::pitched(), tf::align(sizeof(T)));
  auto b = c.input<T>("b", {n, k}, tf::pitched());
  auto d = c.output<float>("d", {m, n});

  constexpr int kSharedBytes = (BM + BN) * BK * sizeof(T);
  dot<T, BM, BN, BK, WARPS>
      <<<grid_of_tiles<float>(d, BM, BN), WARPS * kWarpSize, kSharedBytes>>>(a, b, d);
  c.expect_close(d, product(a.host(), transposed(b.host())), tf::atol(kSumTolerance));
}
