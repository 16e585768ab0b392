// A flag is set when something is found, and never cleared before that.
#include "instructions.cuh"

__global__ void search(const int* in, int* out, int wanted) {
  __shared__ volatile int found;
  if (kFixed) found = 0;
  __syncthreads();
  if (in[threadIdx.x] == wanted) found = 1;
  __syncthreads();
  const int any = found;  // expect here: uninitialized-read shared
  if (any) out[threadIdx.x] = 1;
}
// expect: decides a branch...at offset 0 of found

int main() {
  int* out = zeros(32);
  search<<<1, 32>>>(counting(32), out, -1);
  return verdict(out, 32, [](int) { return 0; });
}
