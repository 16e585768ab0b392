// A 64-bit slot lies at an odd index of an array of ints.
#include "../program.cuh"

__global__ void exchange(int* out, int index) {
  __shared__ __align__(8) int words[4];
  count_into(words, 4);
  auto* slot = reinterpret_cast<unsigned long long*>(words + index);
  atomicExch(slot, 0ULL);  // expect here: misaligned shared update, 8 bytes
  copy_out(out, words, 4);
}
// expect: must be 8-byte aligned, and is only 4-byte aligned, at offset 4 of words

int main() {
  int* out = zeros(4);
  exchange<<<1, 1>>>(out, kFixed ? 2 : 1);
  return verdict(out, 4, [](int i) { return i < 2 ? i : 0; });
}
