// No barrier cures a lost update.
#include "instructions.cuh"

__global__ void count(int* total) {
  if (kFixed) atomicAdd(total, 1);
  if (!kFixed) *total += 1;  // expect here: race global
}
// expect: cure: ...atomicAdd

int main() {
  int* total = zeros(1);
  count<<<1, 32>>>(total);
  return verdict(total, 1, [](int) { return 32; });
}
