// Eight warps read a value, and all but one of them meet the warp that then replaces it.
#include "instructions.cuh"

__global__ void replace(int* out, int absent_warp, int threads) {
  __shared__ int value;
  count_into(&value, 1);
  out[threadIdx.x] = value;  // and here
  if (warp_id() != absent_warp) named_sync(1, threads);
  if (threadIdx.x == 255) *static_cast<volatile int*>(&value) = 1;  // expect here: race shared
}
// expect: the earlier read by...warp 3

int main() {
  int* out = zeros(256);
  replace<<<1, 256>>>(out, kFixed ? -1 : 3, kFixed ? 256 : 224);
  return verdict(out, 256, [](int) { return 0; });
}
