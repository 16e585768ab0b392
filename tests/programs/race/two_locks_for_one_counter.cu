// Each block takes a lock, but not the same one.
#include "instructions.cuh"

__global__ void count(int* mutexes, int* total, int locks) {
  lock(mutexes + blockIdx.x % locks);
  *total += 1;  // expect here: race global
  unlock(mutexes + blockIdx.x % locks);
}

int main() {
  int* total = zeros(1);
  count<<<4, 1>>>(zeros(2), total, kFixed ? 1 : 2);
  return verdict(total, 1, [](int) { return 4; });
}
