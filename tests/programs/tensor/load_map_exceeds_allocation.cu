// The map's row count is rounded up to the box, so the last row is not clipped.
#include "instructions.cuh"

__global__ void load(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ __align__(128) int tile[32];
  __shared__ std::uint64_t barrier;
  load_box(tile, &map, 0, 0, sizeof tile, &barrier);  // expect here: out-of-bounds global read
  copy_out(out, tile, 32);
}
// expect: a row of the box starts 0 bytes past the end of an allocation (96 bytes)
// expect: the map describes more than its allocation holds

int main() {
  int* out = zeros(32);
  load<<<1, 1>>>(make_map(counting(24), {8, kFixed ? 3 : 4}, 8, {8, 4}), out);
  return verdict(out, 24, same);
}
