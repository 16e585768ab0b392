// Planted: an unrolled sum whose main loop takes one step too many into some ragged tails.
#include <tilefuzz/tilefuzz.cuh>

#include "../common/matrix.cuh"

namespace tf = tilefuzz;

// One block adds the elements of x to *total.
template <int UNROLL>
__global__ void add_up(const int* x, int n, int* total) {
  const int threads = blockDim.x;
  int sum = 0;
  int i = threadIdx.x;
  for (; i + (UNROLL - 1) * threads <= n; i += UNROLL * threads) {
#pragma unroll
    for (int j = 0; j < UNROLL; ++j) sum += x[i + j * threads];  // BUG: the test above needs `<`.
  }
  for (; i < n; i += threads) sum += x[i];
  atomicAdd(total, sum);
}

TILEFUZZ_TARGET(ragged_tail, TILEFUZZ_VALUES(UNROLL, 2, 4, 8, 16),
                TILEFUZZ_EXPECT("out-of-bounds", "global"))(tf::Case& c) {
  const int threads = c.size("warps", 1, 8) * kWarpSize;
  const int n = c.size("n", 1, 2 * UNROLL * threads, tf::tile(threads));
  auto x = c.input<int>("x", n, tf::uniform(-1000, 1000), tf::align(sizeof(int)));
  auto total = c.inout<int>("total", 1, tf::zeros());
  add_up<UNROLL><<<1, threads>>>(x.data(), n, total.data());

  tf::Tensor<int> expected(1);
  for (const int element : x.host()) expected[0] += element;
  c.expect_equal(total, expected);
}
