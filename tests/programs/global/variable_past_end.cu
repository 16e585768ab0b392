// A __device__ array has bounds of its own.
#include "../program.cuh"

__device__ int counters[kFixed ? 32 : 24];

__global__ void count(int* out) {
  counters[threadIdx.x] = threadIdx.x;  // expect here: out-of-bounds global write, 4 bytes
  copy_out(out, counters, 24);
}
// expect: starts 0 bytes past the end of ...counters (96 bytes)

int main() {
  int* out = zeros(24);
  count<<<1, 32>>>(out);
  return verdict(out, 24, same);
}
