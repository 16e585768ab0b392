// A store clips a row in whole 16-byte units, so the last row of a ragged tensor spills out of its allocation.
#include "instructions.cuh"

__global__ void store(const __grid_constant__ CUtensorMap map) {
  __shared__ __align__(128) int tile[32];
  count_into(tile, 32);
  store_box(&map, 0, 0, tile);  // expect here: out-of-bounds global write
}
// expect: a row of the box runs 4 bytes past the end of an allocation (124 bytes)
// expect: a tensor store clips in whole 16-byte units

int main() {
  int* out = counting(kFixed ? 32 : 31);
  store<<<1, 1>>>(make_map(out, {7, 4}, 8, {8, 4}));
  return verdict(out, 31, same);
}
