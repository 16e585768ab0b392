// The tile is cleared by ordinary stores, which may land after the copy that follows them.
#include "instructions.cuh"

__global__ void pad(const int* in, int* out) {
  __shared__ __align__(16) int tile[32];
  __shared__ Mbarrier full;
  full.set_up(1);
  tile[threadIdx.x] = 0;  // and here
  if (kFixed) proxy_fence();
  __syncthreads();
  if (threadIdx.x == 0) announce_load(tile, in, 64, full);  // expect here: race shared
  full.wait(0);
  out[threadIdx.x] = tile[threadIdx.x];
}
// expect: cure: ...fence.proxy.async.shared::cta

int main() {
  int* out = zeros(32);
  pad<<<1, 32>>>(counting(16), out);
  return verdict(out, 32, [](int i) { return i < 16 ? i : 0; });
}
