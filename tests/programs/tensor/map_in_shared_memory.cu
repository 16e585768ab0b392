// The kernel keeps a copy of the map in shared memory, and uses it from there.
#include "instructions.cuh"

__global__ void load(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ CUtensorMap copy;
  copy = map;
  __shared__ __align__(128) int tile[32];
  __shared__ std::uint64_t barrier;
  load_box(tile, kFixed ? &map : &copy, 0, 0, sizeof tile, &barrier);  // expect here: bad-tensor-map
  copy_out(out, tile, 32);
}
// expect: this one lies at offset 0 of copy (128 bytes

int main() {
  int* out = zeros(32);
  load<<<1, 1>>>(make_map(counting(32), {8, 4}, 8, {8, 4}), out);
  return verdict(out, 32, same);
}
