// Correct: a carry only goes upwards, so the bytes below the padding are real.
#include "instructions.cuh"

__global__ void add_to_low_byte(int* out, int count) {
  __shared__ unsigned word;
  for (int i = 0; i < count; ++i) reinterpret_cast<volatile unsigned char*>(&word)[i] = 4;
  *out = (*static_cast<volatile unsigned*>(&word) + count) & 0xff;
}

int main() {
  int* out = zeros(1);
  add_to_low_byte<<<1, 1>>>(out, 3);
  return verdict(out, 1, [](int) { return 7; });
}
