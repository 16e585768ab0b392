// Correct in practice: the Programming Guide's way to build an atomic starts with a plain load. The swap verifies it.
#include "instructions.cuh"

__device__ __forceinline__ void atomic_add_by_swap(int* address, int value) {
  int old = *address;
  int assumed;
  do {
    assumed = old;
    old = atomicCAS(address, assumed, assumed + value);
  } while (old != assumed);
}

__global__ void count(int* total) { atomic_add_by_swap(total, 1); }

int main() {
  int* total = zeros(1);
  count<<<2, 64>>>(total);
  return verdict(total, 1, [](int) { return 128; });
}
