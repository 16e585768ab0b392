// Two block-wide sums in a row use the same scratch, with no barrier between them.
#include "instructions.cuh"

__device__ __forceinline__ int block_sum(int value, int* partial) {
  value = __reduce_add_sync(kAllLanes, value);
  if (lane_id() == 0) partial[warp_id()] = value;  // expect here: race shared
  __syncthreads();
  return partial[0] + partial[1];  // and here
}

__global__ void two_sums(int* out) {
  __shared__ int partial[2];
  const int first = block_sum(1, partial);
  if (kFixed) __syncthreads();
  out[threadIdx.x] = block_sum(first, partial);
}

int main() {
  int* out = zeros(64);
  two_sums<<<1, 64>>>(out);
  return verdict(out, 64, [](int) { return 64 * 64; });
}
