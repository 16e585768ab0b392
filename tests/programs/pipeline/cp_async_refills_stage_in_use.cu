// The next copy starts while another warp may still read the stage.
#include "instructions.cuh"

__global__ void reverse_tiles(const int* in, int* out, int tiles) {
  __shared__ int stage[64];
  for (int at = threadIdx.x; at < tiles * 64; at += 64) {
    start_copy(stage + threadIdx.x, in + at);  // expect here: race shared
    wait_all_copies();
    __syncthreads();
    out[at] = stage[63 - threadIdx.x];  // and here
    if (kFixed) __syncthreads();
  }
}

int main() {
  int* out = zeros(128);
  reverse_tiles<<<1, 64>>>(counting(128), out, 2);
  return verdict(out, 128, [](int i) { return i ^ 63; });
}
