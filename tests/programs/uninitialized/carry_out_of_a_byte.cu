// Only the carry of an unwritten byte is kept.
#include "instructions.cuh"

__global__ void overflows(int* out, unsigned addend) {
  __shared__ volatile unsigned char bytes[2];
  bytes[kFixed ? addend % 2 : 1 - addend % 2] = 200;
  *out = (bytes[addend % 2] + addend) >> 8;  // expect here: uninitialized-read
}

int main() {
  int* out = zeros(1);
  overflows<<<1, 1>>>(out, 100);
  return verdict(out, 1, [](int) { return 1; });
}
