// A barrier completes no copy.
#include "instructions.cuh"

__global__ void reverse(const int* in, int* out) {
  __shared__ int tile[64];
  start_copy(tile + threadIdx.x, in + threadIdx.x);  // and here
  commit_copies();
  if (kFixed) wait_copies<0>();
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];  // expect here: race shared
}
// expect: cure: ...cp.async.wait_group

int main() {
  int* out = zeros(64);
  reverse<<<1, 64>>>(counting(64), out);
  return verdict(out, 64, [](int i) { return 63 - i; });
}
