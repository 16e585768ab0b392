// Correct: the last pair of an odd row has one half that was never written, and only the other is stored.
#include "instructions.cuh"

__global__ void twice(std::uint16_t* out, int count) {
  __shared__ __align__(4) std::uint16_t row[64];
  for (int i = threadIdx.x; i < count; i += 32) row[i] = i % 2 == 0 ? 0x3c00 : 0;
  __syncthreads();
  const std::uint32_t pair = reinterpret_cast<std::uint32_t*>(row)[threadIdx.x];
  std::uint32_t sums;
  asm("add.f16x2 %0, %1, %1;" : "=r"(sums) : "r"(pair));
  if (2 * threadIdx.x < count) out[2 * threadIdx.x] = sums;
  if (2 * threadIdx.x + 1 < count) out[2 * threadIdx.x + 1] = sums >> 16;
}

int main() {
  int* out = zeros(11);
  twice<<<1, 32>>>(reinterpret_cast<std::uint16_t*>(out), 21);
  return verdict(out, 11, [](int) { return 0x4000; });
}
