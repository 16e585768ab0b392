// Planted: a tree over the warps' sums, which reads slots that only a power of two of warps fills.
//
// It has no reference, since on a GPU the result depends on what shared memory last held.
#include <tilefuzz/tilefuzz.cuh>

#include "../common/matrix.cuh"

namespace tf = tilefuzz;

// Each lane gets the sum over its group of LANES neighbours.
template <int LANES>
__device__ int sum_over(int value) {
#pragma unroll
  for (int distance = LANES / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(0xffffffff, value, distance);
  }
  return value;
}

constexpr int power_of_two_from(int count) {
  return count <= 1 ? 1 : 2 * power_of_two_from(ceil_div(count, 2));
}

// One block for each row. The tree has LEAVES leaves, a power of two.
template <int LEAVES>
__global__ void row_sums(Matrix<const int> matrix, int* sums) {
  __shared__ int partial[LEAVES];
  int own = 0;
  for (int col = threadIdx.x; col < matrix.cols; col += blockDim.x) own += matrix(blockIdx.x, col);
  own = sum_over<kWarpSize>(own);
  if (threadIdx.x % kWarpSize == 0) partial[threadIdx.x / kWarpSize] = own;
  __syncthreads();

  const int leaf = partial[threadIdx.x % LEAVES];  // BUG: there may be fewer warps than leaves.
  const int total = sum_over<LEAVES>(leaf);
  if (threadIdx.x == 0) sums[blockIdx.x] = total;
}

TILEFUZZ_TARGET(odd_warp_count, TILEFUZZ_VALUES(WARPS, 1, 2, 3, 4, 6, 8),
                TILEFUZZ_EXPECT("uninitialized-read", "shared"))(tf::Case& c) {
  constexpr int kThreads = WARPS * kWarpSize;
  const int rows = c.size("rows", 1, 3);
  const int cols = c.size("cols", 1, 2 * kThreads, tf::tile(kThreads));
  auto matrix = c.input<int>("matrix", {rows, cols}, tf::pitched());
  auto sums = c.output<int>("sums", rows, tf::zeros());
  row_sums<power_of_two_from(WARPS)><<<rows, kThreads>>>(matrix, sums.data());
}
