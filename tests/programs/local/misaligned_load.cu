// A pair of ints is read as one word from a stack array at an odd index.
#include "../program.cuh"

__global__ void read_pair(long* out, int index) {
  alignas(8) int numbers[8];
  for (int i = 0; i < 8; ++i) numbers[i] = i;
  *out = *reinterpret_cast<const long*>(numbers + index);  // expect here: misaligned local read, 8 bytes
}
// expect: must be 8-byte aligned, and is only 4-byte aligned, at offset 12 of the stack frame

int main() {
  int* out = zeros(2);
  read_pair<<<1, 1>>>(reinterpret_cast<long*>(out), kFixed ? 2 : 3);
  return verdict(out, 2, [](int i) { return i + 2; });
}
