// A maximum over the warp takes in lanes past the data.
#include "instructions.cuh"

__global__ void most(int* out, int count) {
  __shared__ int row[32];
  count_into(row, count);
  const int value = row[threadIdx.x];  // expect here: uninitialized-read shared
  out[threadIdx.x] = __reduce_max_sync(~0U, value);
}

int main() {
  int* out = zeros(32);
  most<<<1, 32>>>(out, kFixed ? 32 : 18);
  return verdict(out, 32, [](int) { return 31; });
}
