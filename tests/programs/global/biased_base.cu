// Correct: the pointer that the kernel gets lies far outside its allocation, and the index brings it back.
#include "../program.cuh"

__global__ void copy(const int* biased, int bias, int* out) { out[threadIdx.x] = biased[bias + threadIdx.x]; }

int main() {
  constexpr int kBias = 1 << 20;
  int* out = zeros(32);
  copy<<<1, 32>>>(counting(32) - kBias, kBias, out);
  return verdict(out, 32, same);
}
