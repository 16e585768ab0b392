// A two-dimensional copy is given a map of rank 1.
#include "instructions.cuh"

__global__ void load(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ __align__(128) int tile[32];
  __shared__ std::uint64_t barrier;
  load_box(tile, &map, 0, 0, sizeof tile, &barrier);  // expect here: bad-tensor-map
  copy_out(out, tile, 32);
}
// expect: the instruction copies a 2-dimensional box, and the map has rank 1

int main() {
  int* out = zeros(32);
  load<<<1, 1>>>(make_map(counting(32), {32, 1}, 32, {32, 1}, CU_TENSOR_MAP_SWIZZLE_NONE, kFixed ? 2 : 1), out);
  return verdict(out, 32, same);
}
