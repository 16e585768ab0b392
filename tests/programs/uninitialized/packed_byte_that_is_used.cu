// The sum of the one byte that was never written is the one that is stored.
#include "instructions.cuh"

__global__ void second_byte(int* out, int count) {
  __shared__ volatile unsigned word;
  for (int i = 0; i < count; ++i) reinterpret_cast<volatile char*>(&word)[i] = 3;
  *out = __vaddus4(word, 0x04040404) >> 8 & 0xff;  // expect here: uninitialized-read
}

int main() {
  int* out = zeros(1);
  second_byte<<<1, 1>>>(out, kFixed ? 2 : 1);
  return verdict(out, 1, [](int) { return 7; });
}
