// Planted: a GEMV accumulator that is read 8 bytes at a time, but is aligned only for one float.
//
// Optimized, the accumulator lives in registers. A debug build puts it on the stack.
#include <tilefuzz/tilefuzz.cuh>

#include "../common/matrix.cuh"
#include "../common/reference.cuh"

namespace tf = tilefuzz;

// The sums of COLS neighbouring columns.
template <int COLS>
struct Accumulator {
  // Whole pairs go out in one access, and `to` is aligned for that.
  __device__ void store() const {
    for (int i = 0; i < COLS; i += 2) {
      if (i + 2 <= valid) {
        const auto pair = *reinterpret_cast<const std::uint64_t*>(sums + i);  // BUG: no alignas(8).
        *reinterpret_cast<std::uint64_t*>(to + i) = pair;
      } else if (i < valid) {
        to[i] = sums[i];
      }
    }
  }

  float* to;
  int valid;
  float sums[COLS];
};

// y = x * a, for a row vector x.
template <int COLS>
__global__ void gemv(const float* x, Matrix<const float> a, float* y) {
  const int col0 = (blockIdx.x * blockDim.x + threadIdx.x) * COLS;
  if (col0 >= a.cols) return;
  Accumulator<COLS> accumulator{y + col0, a.cols - col0, {}};
  for (int k = 0; k < a.rows; ++k) {
    for (int i = 0; i < COLS; ++i) accumulator.sums[i] += x[k] * a.value_or_zero(k, col0 + i);
  }
  accumulator.store();
}

TILEFUZZ_TARGET(gemv_accumulator, TILEFUZZ_VALUES(COLS, 2, 4), TILEFUZZ_BUILDS("O3", "G"),
                TILEFUZZ_EXPECT("misaligned", "local"))(tf::Case& c) {
  const int threads = c.size("warps", 1, 4) * kWarpSize;
  const int n = c.size("n", 1, 2 * threads * COLS, tf::tile(COLS));
  const int k = c.size("k", 1, 8);
  auto x = c.input<float>("x", {1, k});
  auto a = c.input<float>("a", {k, n}, tf::pitched());
  auto y = c.output<float>("y", {1, n}, tf::align(8));
  gemv<COLS><<<ceil_div(n, threads * COLS), threads>>>(x.data(), a, y.data());
  c.expect_close(y, product(x.host(), a.host()), tf::atol(kSumTolerance));
}
