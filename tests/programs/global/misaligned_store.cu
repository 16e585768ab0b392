// Pairs of ints are stored as one word, to rows whose pitch is odd.
#include "../program.cuh"

__global__ void fill_rows(int* out, int pitch, long pair) {
  *reinterpret_cast<long*>(out + threadIdx.x * pitch) = pair;  // expect here: misaligned global write, 8 bytes
}
// expect: lane 1
// expect: must be 8-byte aligned, and is only 4-byte aligned, at offset 12 of an allocation

int main() {
  int* out = zeros(8);
  fill_rows<<<1, 2>>>(out, kFixed ? 2 : 3, 1L << 32);
  return verdict(out, 4, [](int i) { return i % 2; });
}
