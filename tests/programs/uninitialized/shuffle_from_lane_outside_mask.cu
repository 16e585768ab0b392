// Half of the warp shuffles among itself, and names a source in the other half.
#include "instructions.cuh"

__global__ void broadcast(int* out, int source) {
  if (threadIdx.x < 16) {
    out[threadIdx.x] = __shfl_sync(0xffff, threadIdx.x, source);  // expect here: uninitialized-read
  }
  __syncwarp();
}
// expect: reaches global memory...shuffled from lane 16

int main() {
  int* out = zeros(16);
  broadcast<<<1, 32>>>(out, kFixed ? 15 : 16);
  return verdict(out, 16, [](int) { return 15; });
}
