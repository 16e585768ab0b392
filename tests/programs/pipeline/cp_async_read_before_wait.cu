// A thread reads the target of its own copy.
#include "instructions.cuh"

__global__ void copy(const int* in, int* out) {
  __shared__ int tile[32];
  start_copy(tile + threadIdx.x, in + threadIdx.x);  // and here
  if (kFixed) wait_all_copies();
  out[threadIdx.x] = tile[threadIdx.x];  // expect here: race shared
  wait_all_copies();
}
// expect: cure: ...cp.async.wait_group

int main() {
  int* out = zeros(32);
  copy<<<1, 32>>>(counting(32), out);
  return verdict(out, 32, same);
}
