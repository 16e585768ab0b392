// A box starts one int into a row, and must start at a multiple of 16 bytes.
#include "instructions.cuh"

__global__ void load(const __grid_constant__ CUtensorMap map, int* out, int x) {
  __shared__ __align__(128) int tile[32];
  __shared__ std::uint64_t barrier;
  load_box(tile, &map, x, 0, sizeof tile, &barrier);  // expect here: misaligned global read
  copy_out(out, tile, 32);
}
// expect: innermost coordinate 1 is 4 bytes past one

int main() {
  int* out = zeros(32);
  load<<<1, 1>>>(make_map(counting(64), {64, 1}, 64, {32, 1}), out, kFixed ? 4 : 1);
  return verdict(out, 32, [](int i) { return i + 4; });
}
