// Unwritten zeros that cancel by chance, outside any scan.
#include "instructions.cuh"

__global__ void balance(const int* in, int* out) {
  out[0] = in[0] + in[1] - in[2];  // expect here: uninitialized-read global
}

int main() {
  int* out = zeros(1);
  balance<<<1, 1>>>(partly_counting(3, kFixed ? 3 : 0), out);
  return verdict(out, 1, [](int) { return -1; });
}
