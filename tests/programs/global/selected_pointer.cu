// Lanes pick one of two arrays, and only the second is too short.
#include "../program.cuh"

__global__ void interleave(const int* even, const int* odd, int* out) {
  const int* from = threadIdx.x % 2 == 0 ? even : odd;
  out[threadIdx.x] = from[threadIdx.x];  // expect here: out-of-bounds global read, 4 bytes
}
// expect: lane 31
// expect: starts 4 bytes past the end of an allocation (120 bytes)

int main() {
  int* out = zeros(32);
  interleave<<<1, 32>>>(counting(32), counting(kFixed ? 32 : 30), out);
  return verdict(out, 32, same);
}
