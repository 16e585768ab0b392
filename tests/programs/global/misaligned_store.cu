// Pairs are stored to rows whose pitch is odd.
#include "../program.cuh"

__global__ void fill_rows(int* out, int pitch, int2 pair) {
  *reinterpret_cast<int2*>(out + threadIdx.x * pitch) = pair;  // expect here: misaligned global write, 8 bytes
}
// expect: lane 1
// expect: must be 8-byte aligned, and is only 4-byte aligned, at offset 12 of an allocation

int main() {
  int* out = zeros(8);
  fill_rows<<<1, 2>>>(out, kFixed ? 2 : 3, {0, 1});
  return verdict(out, 4, [](int i) { return i % 2; });
}
