// Atomics are atomic towards each other only if they cover the same bytes.
#include "instructions.cuh"

__global__ void count(int* totals, int index) {
  if (blockIdx.x == 0) atomicAdd(reinterpret_cast<unsigned long long*>(totals), 1);  // and here
  if (blockIdx.x == 1) atomicAdd(totals + index, 1);                                 // expect here: race global
}
// expect: cure: ...different sizes

int main() {
  int* totals = zeros(3);
  count<<<2, 1>>>(totals, kFixed ? 2 : 1);
  return verdict(totals, 3, [](int i) { return i == 1 ? 0 : 1; });
}
