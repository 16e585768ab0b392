// The block exits while the copy may still read its shared memory.
#include "instructions.cuh"

__global__ void store(int* out) {
  __shared__ __align__(16) int tile[32];
  tile[threadIdx.x] = threadIdx.x;
  publish_shared();
  if (threadIdx.x == 0) start_store(out, tile, sizeof tile);  // expect here: race shared
  commit_stores();
  if (kFixed) wait_sources<0>();
}
// expect: which may have exited

int main() {
  int* out = zeros(32);
  store<<<1, 32>>>(out);
  return verdict(out, 32, same);
}
