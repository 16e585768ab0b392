// One thread's fence, before the barrier, covers only that thread's stores.
#include "instructions.cuh"

__global__ void store(int* out) {
  __shared__ __align__(16) int tile[64];
  tile[threadIdx.x] = threadIdx.x;  // and here
  if (kFixed || threadIdx.x == 0) proxy_fence();
  __syncthreads();
  if (threadIdx.x == 0) start_store(out, tile, sizeof tile);  // expect here: race shared
  finish_stores();
}
// expect: cure: ...fence.proxy.async.shared::cta

int main() {
  int* out = zeros(64);
  store<<<1, 64>>>(out);
  return verdict(out, 64, same);
}
