// The report names the load that first met the value, and not the later one from the tile.
#include "instructions.cuh"

__global__ void reverse(const int* in, int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = in[threadIdx.x];  // expect here: uninitialized-read global
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x] + 1;
}
// expect: reaches global memory...at offset 252 of an allocation

int main() {
  int* out = zeros(64);
  reverse<<<1, 64>>>(partly_counting(64, kFixed ? 64 : 63), out);
  return verdict(out, 64, [](int i) { return 64 - i; });
}
