// D = A * B + beta * D in single precision, with shared tiles and a block of sums in each thread.
#include <tilefuzz/tilefuzz.cuh>

#include "common/matrix.cuh"
#include "common/reference.cuh"

namespace tf = tilefuzz;

// Threads stand eight abreast, and each sums every eighth column of some rows of the tile.
constexpr int kThreadsAcross = 8;

template <int BM, int BN, int BK, int WARPS>
__global__ void sgemm(Matrix<const float> a, Matrix<const float> b, Matrix<float> d, float beta) {
  constexpr int kThreads = WARPS * kWarpSize;
  constexpr int kThreadsDown = kThreads / kThreadsAcross;
  constexpr int kRows = BM / kThreadsDown;
  constexpr int kCols = BN / kThreadsAcross;
  __shared__ float tile_a[BM][BK + 1];  // The padding keeps a column out of a single bank.
  __shared__ float tile_b[BK][BN];
  const int row0 = blockIdx.y * BM;
  const int col0 = blockIdx.x * BN;
  const int y = threadIdx.x / kThreadsAcross;
  const int x = threadIdx.x % kThreadsAcross;

  float sums[kRows][kCols] = {};
  for (int k0 = 0; k0 < a.cols; k0 += BK) {
#pragma unroll 1
    for (int i = threadIdx.x; i < BM * BK; i += kThreads) {
      tile_a[i / BK][i % BK] = a.value_or_zero(row0 + i / BK, k0 + i % BK);
    }
#pragma unroll 1
    for (int i = threadIdx.x; i < BK * BN; i += kThreads) {
      tile_b[i / BN][i % BN] = b.value_or_zero(k0 + i / BN, col0 + i % BN);
    }
    __syncthreads();
#pragma unroll 2
    for (int k = 0; k < BK; ++k) {
      for (int i = 0; i < kRows; ++i) {
        for (int j = 0; j < kCols; ++j) {
          sums[i][j] += tile_a[y + i * kThreadsDown][k] * tile_b[k][x + j * kThreadsAcross];
        }
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < kRows; ++i) {
#pragma unroll
    for (int j = 0; j < kCols; ++j) {
      const int row = row0 + y + i * kThreadsDown;
      const int col = col0 + x + j * kThreadsAcross;
      if (d.contains(row, col)) d(row, col) = sums[i][j] + beta * d(row, col);
    }
  }
}

template <int BM, int BN, int BK, int WARPS>
void gemm_simt(Matrix<const float> a, Matrix<const float> b, Matrix<float> d, float beta) {
  sgemm<BM, BN, BK, WARPS><<<grid_of_tiles(d, BM, BN), WARPS * kWarpSize>>>(a, b, d, beta);
}

// Each thread has one to four rows.
TILEFUZZ_TARGET(gemm_simt, TILEFUZZ_VALUES(BM, 8, 32, 64), TILEFUZZ_VALUES(BN, 8, 32),
                TILEFUZZ_VALUES(BK, 4, 16), TILEFUZZ_VALUES(WARPS, 1, 2, 4, 8),
                TILEFUZZ_WHERE(BM >= 4 * WARPS && BM <= 16 * WARPS))(tf::Case& c) {
  const int m = c.size("m", 1, 2 * BM, tf::tile(BM));
  const int n = c.size("n", 1, 2 * BN, tf::tile(BN));
  const int k = c.size("k", 1, 3 * BK, tf::tile(BK));
  const float beta = c.choice("beta", {0.0F, 1.0F, -0.5F});
  auto a = c.input<float>("a", {m, k}, tf::pitched(), tf::align(sizeof(float)));
  auto b = c.input<float>("b", {k, n}, tf::pitched(), tf::align(sizeof(float)));
  auto d = c.inout<float>("d", {m, n}, tf::pitched(), tf::align(sizeof(float)));
  gemm_simt<BM, BN, BK, WARPS>(a, b, d, beta);

  tf::Tensor<float> expected = product(a.host(), b.host());
  const tf::View<float> before = d.host();
  for (int i = 0; i < m * n; ++i) expected[i] += beta * before[i];
  c.expect_close(d, expected, tf::atol(kSumTolerance));
}
