// The tile is sized for the three rows of the tensor, and the box is never clipped on the shared side.
#include "instructions.cuh"

__global__ void load(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ std::uint64_t barrier;
  __shared__ __align__(128) int tile[kFixed ? 32 : 24];
  load_box(tile, &map, 0, 0, 128, &barrier);  // expect here: out-of-bounds shared write, 128 bytes
  copy_out(out, tile, 24);
}
// expect: runs 32 bytes past the end of tile (96 bytes

int main() {
  int* out = zeros(24);
  load<<<1, 1>>>(make_map(counting(24), {8, 3}, 8, {8, 4}), out);
  return verdict(out, 24, same);
}
