// A copy with a source size of 0 reads nothing, and still writes its zeros.
#include "instructions.cuh"

__global__ void stage(const int* in, int* out, int n) {
  __shared__ __align__(16) int tile[kFixed ? 32 : 28];
  const int first = threadIdx.x * 4;
  cp_async<16>(tile + first, in + first, first < n ? 16 : 0);  // expect here: out-of-bounds shared write, 16 bytes
  copy_out(out, tile, n);
}
// expect: lane 7
// expect: starts 0 bytes past the end of tile (112 bytes

int main() {
  int* out = zeros(28);
  stage<<<1, 8>>>(counting(28), out, 28);
  return verdict(out, 28, same);
}
