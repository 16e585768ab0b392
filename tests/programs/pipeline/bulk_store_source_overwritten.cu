// Two stages alternate, and the wait lets two stores stay open where it may let one.
#include "instructions.cuh"

__global__ void store(int* out, int tiles) {
  __shared__ __align__(16) int stages[2][32];
  for (int tile = 0; tile < tiles; ++tile) {
    wait_sources<kFixed ? 1 : 2>();
    __syncthreads();
    stages[tile % 2][threadIdx.x] = tile * 32 + threadIdx.x;  // expect here: race shared
    publish_shared();
    if (threadIdx.x == 0) start_store(out + tile * 32, stages[tile % 2], 128);  // and here
    commit_stores();
  }
  wait_sources<0>();
}
// expect: cure: ...wait_group.read

int main() {
  int* out = zeros(96);
  store<<<1, 32>>>(out, 3);
  return verdict(out, 96, same);
}
