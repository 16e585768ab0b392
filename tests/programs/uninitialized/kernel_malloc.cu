// Memory from malloc in a kernel is not zeroed either.
#include "instructions.cuh"

__global__ void use_heap(int* out, int index) {
  int* cells = static_cast<int*>(malloc(2 * sizeof(int)));
  cells[index] = 7;
  *out = static_cast<volatile int*>(cells)[0] + 1;  // expect here: uninitialized-read global
  free(cells);
}
// expect: reaches global memory...at offset 0 of a block of the device heap

int main() {
  int* out = zeros(1);
  use_heap<<<1, 1>>>(out, kFixed ? 0 : 1);
  return verdict(out, 1, [](int) { return 8; });
}
