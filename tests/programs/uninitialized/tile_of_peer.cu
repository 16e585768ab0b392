// The peer fills only half of its tile.
#include "instructions.cuh"

__global__ void __cluster_dims__(2, 1, 1) exchange(int* out, int written) {
  __shared__ int tile[32];
  count_into(tile, written);
  cluster_sync();
  out[thread_in_grid()] = in_peer(tile)[threadIdx.x];  // expect here: uninitialized-read shared
  cluster_sync();
}
// expect: reaches global memory...at offset 64 of tile

int main() {
  int* out = zeros(64);
  exchange<<<2, 32>>>(out, kFixed ? 32 : 16);
  return verdict(out, 64, [](int i) { return i % 32; });
}
