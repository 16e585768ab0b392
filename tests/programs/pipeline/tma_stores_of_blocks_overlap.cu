// The boxes of two blocks share four columns. Side by side, their rows interleave and do not touch.
#include "instructions.cuh"

__global__ void store(const __grid_constant__ CUtensorMap map, int step) {
  __shared__ __align__(128) int tile[32];
  tile[threadIdx.x] = blockIdx.x + 1;
  publish_shared();
  if (threadIdx.x == 0) start_box_store(map, blockIdx.x * step, 0, tile);  // expect here: race global
  finish_stores();
}

int main() {
  int* out = zeros(64);
  store<<<2, 32>>>(make_map(out, {16, 4}, 16, {8, 4}), kFixed ? 8 : 4);
  return verdict(out, 64, [](int i) { return i / 8 % 2 + 1; });
}
