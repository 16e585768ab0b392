// The tile follows the barrier in the dynamic window, at a multiple of only 16 bytes.
#include "instructions.cuh"

__global__ void load(const __grid_constant__ CUtensorMap map, int* out, int tile_at) {
  extern __shared__ __align__(128) int window[];
  load_box(window + tile_at, &map, 0, 0, 128, window);  // expect here: misaligned shared write
  copy_out(out, window + tile_at, 32);
}
// expect: the box must be 128-byte aligned, and is only 16-byte aligned, at offset 16 of dynamic shared memory

int main() {
  int* out = zeros(32);
  load<<<1, 1, 256>>>(make_map(counting(32), {8, 4}, 8, {8, 4}), out, kFixed ? 32 : 4);
  return verdict(out, 32, same);
}
