// wait_group.read frees the source, and says nothing about the target.
#include "instructions.cuh"

__global__ void round_trip(int* scratch, int* out) {
  __shared__ __align__(16) int tile[32];
  tile[threadIdx.x] = threadIdx.x;
  publish_shared();
  if (threadIdx.x == 0) start_store(scratch, tile, sizeof tile);  // and here
  commit_stores();
  kFixed ? finish_stores() : wait_sources<0>();
  __syncthreads();
  out[threadIdx.x] = scratch[threadIdx.x];  // expect here: race global
}
// expect: cure: ...without .read

int main() {
  int* out = zeros(32);
  round_trip<<<1, 32>>>(zeros(32), out);
  return verdict(out, 32, same);
}
