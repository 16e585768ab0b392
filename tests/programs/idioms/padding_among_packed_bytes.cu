// Correct: one byte or half of a word was never written, and only the others' results are used.
#include "instructions.cuh"

__device__ unsigned by_bytes(unsigned a, unsigned b) {
  return __vaddus4(a, b) ^ __vsubss4(a, b) ^ __vadd4(a, b) ^ __vsub4(a, b) ^ __vavgu4(a, b) ^ __vhaddu4(a, b) ^
         __vmaxu4(a, b) ^ __vmins4(a, b) ^ __vcmpgeu4(a, b) ^ __vsetne4(a, b) ^ __vabsdiffu4(a, b) ^ __vnegss4(a);
}

__device__ unsigned by_halves(unsigned a, unsigned b) {
  return __vaddss2(a, b) ^ __vsubus2(a, b) ^ __vavgu2(a, b) ^ __vcmpeq2(a, b) ^ __vabsdiffu2(a, b) ^ __vabs2(a);
}

__global__ void compare(int* out, unsigned seed) {
  __shared__ unsigned words[32][2];
  const unsigned a = seed * (threadIdx.x + 1), b = threadIdx.x < 16 ? a : seed * a;
  const int gap_bytes = 1 + threadIdx.x / 4 % 2, gap = threadIdx.x % 4 / gap_bytes * gap_bytes;
  volatile unsigned* own = words[threadIdx.x];
  unsigned real = 0;
  for (int i = 0; i < 4; ++i) {
    if (i >= gap && i < gap + gap_bytes) continue;
    reinterpret_cast<volatile char*>(own)[i] = a >> 8 * i;
    reinterpret_cast<volatile char*>(own + 1)[i] = b >> 8 * i;
    real |= 0xffU << 8 * i;
  }
  unsigned wrong = by_bytes(own[0], own[1]) ^ by_bytes(a, b);
  if (gap_bytes == 2) wrong |= by_halves(own[0], own[1]) ^ by_halves(a, b);
  out[threadIdx.x] = wrong & real;
}

int main() {
  int* out = counting(32);
  compare<<<1, 32>>>(out, 2654435761U);
  return verdict(out, 32, [](int) { return 0; });
}
