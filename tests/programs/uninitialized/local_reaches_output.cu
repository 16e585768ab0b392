// An array on the stack is filled up to a count, and read past it.
#include "instructions.cuh"

__global__ void pick(int* out, int count, int index) {
  int values[16];
  for (int i = 0; i < count; ++i) values[i] = i;
  *out = values[index] + 1;  // expect here: uninitialized-read local
}
// expect: reaches global memory...at offset 32 of the stack frame of pick

int main() {
  int* out = zeros(1);
  pick<<<1, 1>>>(out, kFixed ? 9 : 8, 8);
  return verdict(out, 1, [](int) { return 9; });
}
