// Correct: the box starts before the tensor and ends after it, both ways, and is filled with zeros there.
#include "instructions.cuh"

__global__ void load(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ __align__(128) int tile[32];
  __shared__ std::uint64_t barrier;
  load_box(tile, &map, -4, -1, sizeof tile, &barrier);
  copy_out(out, tile, 32);
}

int main() {
  int* out = zeros(32);
  load<<<1, 1>>>(make_map(counting(7), {3, 2}, 4, {8, 4}), out);
  return verdict(out, 32, [](int i) {
    const int row = i / 8 - 1;
    const int col = i % 8 - 4;
    return row >= 0 && row < 2 && col >= 0 && col < 3 ? row * 4 + col : 0;
  });
}
