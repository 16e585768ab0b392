// The proxy fence covers shared memory, and the copy reads what was just written to global memory.
#include "instructions.cuh"

__global__ void round_trip(int* scratch, int* out) {
  __shared__ __align__(16) int tile[32];
  __shared__ Mbarrier full;
  full.set_up(1);
  scratch[threadIdx.x] = threadIdx.x;  // and here
  proxy_fence();
  if (kFixed) asm volatile("fence.proxy.async.global;" ::: "memory");
  __syncthreads();
  if (threadIdx.x == 0) announce_load(tile, scratch, sizeof tile, full);  // expect here: race global
  full.wait(0);
  out[threadIdx.x] = tile[threadIdx.x];
}
// expect: cure: ...fence.proxy.async.global

int main() {
  int* out = zeros(32);
  round_trip<<<1, 32>>>(zeros(32), out);
  return verdict(out, 32, same);
}
