// An atomic at block scope is a plain access to every other block.
#include "instructions.cuh"

__global__ void count(int* total) {
  if (kFixed) atomicAdd(total, 1);
  if (!kFixed) atomicAdd_block(total, 1);  // expect here: race global
}
// expect: cure: ...scope

int main() {
  int* total = zeros(1);
  count<<<2, 32>>>(total);
  return verdict(total, 1, [](int) { return 64; });
}
