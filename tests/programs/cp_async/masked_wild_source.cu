// Correct: lanes with a source size of 0 hold addresses far outside any allocation.
#include "instructions.cuh"

__global__ void stage(const int* in, int* out, int n) {
  __shared__ __align__(16) int tile[32];
  const int first = threadIdx.x * 4;
  cp_async<16>(tile + first, in + (first < n ? first : 1L << 36), first < n ? 16 : 0);
  copy_out(out, tile, 32);
}

int main() {
  int* out = zeros(32);
  stage<<<1, 8>>>(counting(16), out, 16);
  return verdict(out, 32, [](int i) { return i < 16 ? i : 0; });
}
