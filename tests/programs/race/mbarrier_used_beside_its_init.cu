// No block barrier stands between one thread's init and another warp's arrival.
#include "instructions.cuh"

__global__ void meet(int* out) {
  __shared__ Mbarrier ready;
  if (threadIdx.x == 0) ready.init(1);  // and here
  if (kFixed) __syncthreads();
  if (threadIdx.x == 32) ready.arrive();  // expect here: race shared
  out[threadIdx.x] = threadIdx.x;
}

int main() {
  int* out = zeros(64);
  meet<<<1, 64>>>(out);
  return verdict(out, 64, same);
}
