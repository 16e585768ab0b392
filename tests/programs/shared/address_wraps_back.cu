// Correct: a 32-bit shared address goes below zero, and the instruction's offset wraps it back.
#include "../program.cuh"

__global__ void copy(int* out) {
  __shared__ int row[32];
  count_into(row, 32);
  const std::uint32_t biased = shared_address(row + threadIdx.x) - 0x400000;
  asm volatile("ld.shared.b32 %0, [%1+0x400000];" : "=r"(out[threadIdx.x]) : "r"(biased) : "memory");
}

int main() {
  int* out = zeros(32);
  copy<<<1, 32>>>(out);
  return verdict(out, 32, same);
}
