// The unwritten value only picks the way, but what was picked is output.
#include "instructions.cuh"

__device__ __noinline__ int doubled(int value) { return 2 * value; }

__global__ void pick(const int* flags, int* out) {
  const int flag = flags[threadIdx.x];  // expect here: uninitialized-read global
  out[threadIdx.x] = flag < 0 ? doubled(threadIdx.x) : threadIdx.x;
}

int main() {
  int* out = zeros(32);
  pick<<<1, 32>>>(partly_counting(32, kFixed ? 32 : 20), out);
  return verdict(out, 32, same);
}
