// With the 64-byte swizzle, each 32-byte row of the box takes 64 bytes of the tile.
#include "instructions.cuh"

__global__ void load(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ std::uint64_t barrier;
  __shared__ __align__(512) int tile[kFixed ? 32 : 16];
  load_box(tile, &map, 0, 0, 64, &barrier);  // expect here: out-of-bounds shared write, 128 bytes
  for (int i = 0; i < 16; ++i) out[i] = tile[kFixed ? i / 8 * 16 + i % 8 : i];
}
// expect: with this swizzle each 32-byte row takes 64

int main() {
  int* out = zeros(16);
  load<<<1, 1>>>(make_map(counting(16), {8, 2}, 8, {8, 2}, CU_TENSOR_MAP_SWIZZLE_64B), out);
  return verdict(out, 16, same);
}
