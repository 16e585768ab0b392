// wait_group knows only the copies that were committed.
#include "instructions.cuh"

__global__ void copy(const int* in, int* out) {
  __shared__ int tile[32];
  start_copy(tile + threadIdx.x, in + threadIdx.x);  // and here
  if (kFixed) commit_copies();
  wait_copies<0>();
  out[threadIdx.x] = tile[threadIdx.x];  // expect here: race shared
}
// expect: cure: ...cp.async.wait_group

int main() {
  int* out = zeros(32);
  copy<<<1, 32>>>(counting(32), out);
  return verdict(out, 32, same);
}
