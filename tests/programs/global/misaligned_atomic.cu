// A 64-bit counter follows a 32-bit header with no padding.
#include "../program.cuh"

__global__ void count(unsigned long long* counter) {
  atomicAdd(counter, 1ULL);  // expect here: misaligned global update, 8 bytes
}
// expect: must be 8-byte aligned, and is only 4-byte aligned, at offset 4 of an allocation

int main() {
  int* counter = zeros(4) + (kFixed ? 2 : 1);
  count<<<1, 32>>>(reinterpret_cast<unsigned long long*>(counter));
  return verdict(counter, 1, [](int) { return 32; });
}
