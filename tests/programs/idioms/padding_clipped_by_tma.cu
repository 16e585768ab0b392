// Correct: the rows of the tile that were never written lie past the tensor, so the store drops them.
#include "instructions.cuh"

__global__ void store(const __grid_constant__ CUtensorMap map, int written) {
  __shared__ __align__(128) int tile[32];
  count_into(tile, written);
  store_box(&map, 0, 0, tile);
}

int main() {
  int* out = partly_counting(16, 0);
  store<<<1, 1>>>(make_map(out, {8, 2}, 8, {8, 4}), 16);
  return verdict(out, 16, same);
}
