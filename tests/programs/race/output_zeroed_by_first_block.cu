// A split sum zeroes its output in the kernel that adds to it.
#include "instructions.cuh"

__global__ void sum(int* total) {
  if (!kFixed && blockIdx.x == 0) *total = 0;  // and here
  atomicAdd(total, 1);                         // expect here: race global
}

int main() {
  int* total = zeros(1);
  sum<<<4, 1>>>(total);
  return verdict(total, 1, [](int) { return 4; });
}
