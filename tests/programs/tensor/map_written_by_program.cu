// The program writes its map in the GPU's own layout, as CuTe DSL does, with a row too many.
#include <cstring>

#include "instructions.cuh"

__global__ void load(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ __align__(128) int tile[32];
  __shared__ std::uint64_t barrier;
  load_box(tile, &map, 0, 0, sizeof tile, &barrier);  // expect here: out-of-bounds global read
  copy_out(out, tile, 32);
}
// expect: a row of the box starts 0 bytes past the end of an allocation (96 bytes)

int main() {
  const auto base = reinterpret_cast<std::uint64_t>(counting(24));
  std::uint32_t words[32] = {std::uint32_t(base), std::uint32_t(base >> 32)};
  words[2] = 1 << 1 | 1 << 4 | 2 << 7;  // the version, two dimensions, 32-bit elements
  words[3] = 32 / 16;                   // the pitch
  words[8] = 8 - 1;                     // the tensor
  words[9] = (kFixed ? 3 : 4) - 1;
  words[13] = (8 - 1) << 24;  // the box
  words[14] = 4 - 1;
  std::memset(words + 16, 0x5a, 64);  // the GPU ignores the second half
  CUtensorMap map;
  std::memcpy(&map, words, sizeof map);
  int* out = zeros(32);
  load<<<1, 1>>>(map, out);
  return verdict(out, 24, same);
}
