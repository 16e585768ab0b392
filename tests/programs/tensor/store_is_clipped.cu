// Correct: the box is wider and taller than the tensor, and the store drops what lies outside.
#include "instructions.cuh"

__global__ void store(const __grid_constant__ CUtensorMap map) {
  __shared__ __align__(128) int tile[32];
  count_into(tile, 32);
  store_box(&map, 0, 0, tile);
}

int main() {
  int* out = zeros(12);
  store<<<1, 1>>>(make_map(out, {4, 3}, 4, {8, 4}));
  return verdict(out, 12, [](int i) { return i / 4 * 8 + i % 4; });
}
