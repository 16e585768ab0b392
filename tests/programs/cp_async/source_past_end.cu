// The source size ignores the ragged tail.
#include "instructions.cuh"

__global__ void stage(const int* in, int* out, int n) {
  __shared__ __align__(16) int tile[32];
  const int first = threadIdx.x * 4;
  const int bytes = kFixed ? min(4, n - first) * 4 : 16;
  cp_async<16>(tile + first, in + first, bytes);  // expect here: out-of-bounds global read, 16 bytes
  copy_out(out, tile, 32);
}
// expect: lane 7
// expect: runs 8 bytes past the end of an allocation (120 bytes)
// expect: pass the number of bytes that are left as the source size

int main() {
  int* out = zeros(32);
  stage<<<1, 8>>>(counting(30), out, 30);
  return verdict(out, 32, [](int i) { return i < 30 ? i : 0; });
}
