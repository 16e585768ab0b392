// A store is given the coordinates of a load with a halo.
#include "instructions.cuh"

__global__ void store(const __grid_constant__ CUtensorMap map, int y) {
  __shared__ __align__(128) int tile[32];
  count_into(tile, 32);
  store_box(&map, 0, y, tile);  // expect here: out-of-bounds global write
}
// expect: only a load may have a negative coordinate; box {8, 4} at {0, -1}

int main() {
  int* out = zeros(32);
  store<<<1, 1>>>(make_map(out, {8, 4}, 8, {8, 4}), kFixed ? 0 : -1);
  return verdict(out, 32, same);
}
