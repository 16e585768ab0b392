// A bulk load starts 8 bytes into an allocation.
#include "instructions.cuh"

__global__ void stage(const int* in, int* out) {
  __shared__ __align__(16) int tile[32];
  __shared__ std::uint64_t barrier;
  bulk_load(tile, in, sizeof tile, &barrier);  // expect here: misaligned global read, 128 bytes
  copy_out(out, tile, 32);
}
// expect: must be 16-byte aligned, and is only 8-byte aligned, at offset 8 of an allocation

int main() {
  constexpr int kOffset = kFixed ? 4 : 2;
  int* out = zeros(32);
  stage<<<1, 1>>>(counting(36) + kOffset, out);
  return verdict(out, 32, [](int i) { return i + kOffset; });
}
