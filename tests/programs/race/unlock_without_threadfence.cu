// The lock opens before the update under it is visible.
#include "instructions.cuh"

__global__ void count(int* mutex, int* total) {
  lock(mutex);
  *total += 1;  // expect here: race global
  if (kFixed) __threadfence();
  atomicExch(mutex, 0);
}
// expect: cure: ...__threadfence

int main() {
  int* total = zeros(1);
  count<<<4, 1>>>(zeros(1), total);
  return verdict(total, 1, [](int) { return 4; });
}
