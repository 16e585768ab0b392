// Correct: the whole tile is loaded, and a select or a mask of bits drops what was never written.
#include "instructions.cuh"

__global__ void sum(int* out, int count) {
  __shared__ int tile[32];
  count_into(tile, count);
  int total = 0;
  for (int i = 0; i < 32; ++i) {
    const int value = static_cast<volatile int*>(tile)[i];
    const int keep = (i - count) >> 31;
    total += (i < count ? value : 0) + (value & keep) + ((value | ~keep) + 1);
  }
  out[threadIdx.x] = total;
}

int main() {
  int* out = zeros(32);
  sum<<<1, 32>>>(out, 5);
  return verdict(out, 32, [](int) { return 35; });
}
