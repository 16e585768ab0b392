// Every thread fences, but the copy does not wait for the other warp.
#include "instructions.cuh"

__global__ void store(int* out) {
  __shared__ __align__(16) int tile[32];
  if (warp_id() == 0) tile[lane_id()] = lane_id();  // and here
  proxy_fence();
  if (kFixed) __syncthreads();
  if (threadIdx.x == 32) start_store(out, tile, sizeof tile);  // expect here: race shared
  finish_stores();
}

int main() {
  int* out = zeros(32);
  store<<<1, 64>>>(out);
  return verdict(out, 32, same);
}
