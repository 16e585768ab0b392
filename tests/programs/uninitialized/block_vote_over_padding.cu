// The block counts its positive items, and those past the data too.
#include "instructions.cuh"

__global__ void count_positive(int* out, int count) {
  __shared__ int row[32];
  count_into(row, count);
  const int value = row[threadIdx.x];  // expect here: uninitialized-read shared
  out[threadIdx.x] = __syncthreads_count(value > 0);
}

int main() {
  int* out = zeros(32);
  count_positive<<<1, 32>>>(out, kFixed ? 32 : 18);
  return verdict(out, 32, [](int) { return 31; });
}
