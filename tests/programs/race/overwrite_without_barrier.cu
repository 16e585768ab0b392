// A loop has the barrier after its writes, and lacks the one after its reads.
#include "instructions.cuh"

__global__ void reverse_tiles(const int* in, int* out, int tiles) {
  __shared__ int tile[64];
  for (int at = 0; at < tiles * 64; at += 64) {
    tile[threadIdx.x] = in[at + threadIdx.x];  // expect here: race shared
    __syncthreads();
    out[at + threadIdx.x] = tile[63 - threadIdx.x];  // and here
    if (kFixed) __syncthreads();
  }
}
// expect: cure: ...__syncthreads

int main() {
  int* out = zeros(128);
  reverse_tiles<<<1, 64>>>(counting(128), out, 2);
  return verdict(out, 128, [](int i) { return i ^ 63; });
}
