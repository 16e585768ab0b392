// The bytes that are left are passed as the source size, with no limit.
#include "instructions.cuh"

__global__ void stage(const int* in, int* out, int n) {
  __shared__ __align__(16) int tile[32];
  const int first = threadIdx.x * 4;
  const int left = (n - first) * 4;
  cp_async<16>(tile + first, in + first, kFixed ? min(left, 16) : left);  // expect here: out-of-bounds global
  copy_out(out, tile, 32);
}
// expect: the source size must be at most the copy size of 16 bytes, and is 128

int main() {
  int* out = zeros(32);
  stage<<<1, 8>>>(counting(32), out, 32);
  return verdict(out, 32, same);
}
