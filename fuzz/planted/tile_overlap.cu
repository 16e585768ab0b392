// Planted: a padded tile that is sized one way round and used the other, and runs into the next.
//
// Both tiles lie in one dynamic allocation, so only tilefuzz::bounded shows where the first ends.
#include <tilefuzz/tilefuzz.cuh>

#include "../common/matrix.cuh"
#include "../common/reference.cuh"

namespace tf = tilefuzz;

constexpr int kTileCols = 8;

template <int BM, int BK>
struct Tiles {
  // The kernel keeps A transposed, as BK rows of BM + 1. That needs more than this once BK > BM.
  static constexpr int kCountA = BM * (BK + 1);
  static constexpr int kCountB = BK * kTileCols;
};

// One thread for each element of a tile of D.
template <int BM, int BK>
__global__ void sgemm(Matrix<const float> a, Matrix<const float> b, Matrix<float> d) {
  using Sizes = Tiles<BM, BK>;
  extern __shared__ float shared[];
  float* tile_a = tf::bounded(shared, Sizes::kCountA, "tile A");
  float* tile_b = tf::bounded(shared + Sizes::kCountA, Sizes::kCountB, "tile B");
  const int row0 = blockIdx.y * BM;
  const int col0 = blockIdx.x * kTileCols;
  const int y = threadIdx.x / kTileCols;
  const int x = threadIdx.x % kTileCols;

  float sum = 0;
  for (int k0 = 0; k0 < a.cols; k0 += BK) {
    for (int k = x; k < BK; k += kTileCols) {
      tile_a[k * (BM + 1) + y] = a.value_or_zero(row0 + y, k0 + k);  // BUG: see kCountA.
    }
    for (int k = y; k < BK; k += BM) tile_b[k * kTileCols + x] = b.value_or_zero(k0 + k, col0 + x);
    __syncthreads();
    for (int k = 0; k < BK; ++k) sum += tile_a[k * (BM + 1) + y] * tile_b[k * kTileCols + x];
    __syncthreads();
  }
  if (d.contains(row0 + y, col0 + x)) d(row0 + y, col0 + x) = sum;
}

TILEFUZZ_TARGET(tile_overlap, TILEFUZZ_VALUES(BM, 8, 16, 32), TILEFUZZ_VALUES(BK, 8, 16, 32),
                TILEFUZZ_EXPECT("out-of-bounds", "shared"))(tf::Case& c) {
  const int m = c.size("m", 1, 2 * BM, tf::tile(BM));
  const int n = c.size("n", 1, 2 * kTileCols, tf::tile(kTileCols));
  const int k = c.size("k", 1, 2 * BK, tf::tile(BK));
  auto a = c.input<float>("a", {m, k}, tf::pitched());
  auto b = c.input<float>("b", {k, n}, tf::pitched());
  auto d = c.output<float>("d", {m, n});

  constexpr int kSharedBytes = (Tiles<BM, BK>::kCountA + Tiles<BM, BK>::kCountB) * sizeof(float);
  sgemm<BM, BK><<<grid_of_tiles<float>(d, BM, kTileCols), BM * kTileCols, kSharedBytes>>>(a, b, d);
  c.expect_close(d, product(a.host(), b.host()), tf::atol(kSumTolerance));
}
