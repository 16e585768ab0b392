// A barrier does not show ordinary stores to the copy engine.
#include "instructions.cuh"

__global__ void store(int* out) {
  __shared__ __align__(16) int tile[32];
  tile[threadIdx.x] = threadIdx.x;  // and here
  if (kFixed) proxy_fence();
  __syncthreads();
  if (threadIdx.x == 0) start_store(out, tile, sizeof tile);  // expect here: race shared
  finish_stores();
}
// expect: cure: ...fence.proxy.async.shared::cta

int main() {
  int* out = zeros(32);
  store<<<1, 32>>>(out);
  return verdict(out, 32, same);
}
