// The tile follows an 8-byte header in the dynamic window.
#include "instructions.cuh"

__global__ void store(int* out, int header) {
  extern __shared__ __align__(16) int window[];
  const int lane = threadIdx.x;
  stmatrix_x2(window + header + lane * 4, lane, 32 + lane);  // expect here: misaligned shared write, 16 bytes
  copy_out(out, window + header, 64);
}
// expect: must be 16-byte aligned, and is only 8-byte aligned, at offset 8 of dynamic shared memory

int main() {
  int* out = zeros(64);
  store<<<1, 32, 272>>>(out, kFixed ? 4 : 2);
  return verdict(out, 64, same);
}
