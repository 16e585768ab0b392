// A view starts one element into its allocation, and is copied 8 bytes at a time.
#include "instructions.cuh"

__global__ void stage(const int* in, int* out) {
  __shared__ __align__(16) int tile[32];
  cp_async<8>(tile + threadIdx.x * 2, in + threadIdx.x * 2);  // expect here: misaligned global read, 8 bytes
  copy_out(out, tile, 32);
}
// expect: must be 8-byte aligned, and is only 4-byte aligned, at offset 4 of an allocation

int main() {
  constexpr int kOffset = kFixed ? 2 : 1;
  int* out = zeros(32);
  stage<<<1, 16>>>(counting(34) + kOffset, out);
  return verdict(out, 32, [](int i) { return i + kOffset; });
}
