// A home-made grid barrier needs every block to be running, and the GPU cannot hold this many.
#include "instructions.cuh"

__global__ void meet(int* arrivals) {
  if (threadIdx.x == 0) {
    atomicAdd(arrivals, 1);
    await(arrivals, gridDim.x);  // expect here: deadlock
  }
  __syncthreads();
}

int main() {
  constexpr int kSharedBytes = 200 << 10;  // One block fills an SM.
  int sms = 0;
  check(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  check(cudaFuncSetAttribute(meet, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes));
  int* arrivals = zeros(1);
  meet<<<kFixed ? sms : sms + 1, 32, kSharedBytes>>>(arrivals);
  return verdict(arrivals, 1, [=](int) { return sms; });
}
