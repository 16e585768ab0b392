// stmatrix is an ordinary store, and needs the proxy fence like any other.
#include "instructions.cuh"

__global__ void store(const __grid_constant__ CUtensorMap map) {
  __shared__ __align__(128) int tile[64];
  stmatrix_x2(&tile[threadIdx.x % 16 * 4], threadIdx.x, threadIdx.x + 32);  // and here
  if (kFixed) proxy_fence();
  __syncthreads();
  if (threadIdx.x == 0) start_box_store(map, 0, 0, tile);  // expect here: race shared
  finish_stores();
}
// expect: cure: ...fence.proxy.async.shared::cta

int main() {
  int* out = zeros(64);
  store<<<1, 32>>>(make_map(out, {16, 4}, 16, {16, 4}));
  return verdict(out, 64, same);
}
