// Ints are carved out of the dynamic window right after an odd number of byte flags.
#include "../program.cuh"

__global__ void number(int* out, int flags) {
  extern __shared__ __align__(16) char window[];
  int* numbers = reinterpret_cast<int*>(window + flags);
  numbers[threadIdx.x] = threadIdx.x;  // expect here: misaligned shared write, 4 bytes
  copy_out(out, numbers, 32);
}
// expect: must be 4-byte aligned, and is only 1-byte aligned, at offset 3 of dynamic shared memory

int main() {
  int* out = zeros(32);
  number<<<1, 32, 132>>>(out, kFixed ? 4 : 3);
  return verdict(out, 32, same);
}
