// The map's pitch is wider than that of the output, so its last rows lie outside.
#include "instructions.cuh"

__global__ void store(const __grid_constant__ CUtensorMap map) {
  __shared__ __align__(128) int tile[32];
  count_into(tile, 32);
  store_box(&map, 0, 0, tile);  // expect here: out-of-bounds global write
}
// expect: a row of the box starts 0 bytes past the end of an allocation (128 bytes)

int main() {
  int* out = zeros(32);
  store<<<1, 1>>>(make_map(out, {8, 4}, kFixed ? 8 : 16, {8, 4}));
  return verdict(out, 32, same);
}
