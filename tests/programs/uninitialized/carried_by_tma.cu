// A box takes in a row of the tensor that nobody wrote.
#include "instructions.cuh"

__global__ void load(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ __align__(128) int tile[32];
  __shared__ std::uint64_t barrier;
  load_box(tile, &map, 0, 0, sizeof tile, &barrier);  // expect here: uninitialized-read global
  *out = tile[31] + 1;
}
// expect: reaches global memory...at offset 96 of an allocation

int main() {
  int* out = zeros(1);
  load<<<1, 1>>>(make_map(partly_counting(32, kFixed ? 32 : 24), {8, 4}, 8, {8, 4}), out);
  return verdict(out, 1, [](int) { return 32; });
}
