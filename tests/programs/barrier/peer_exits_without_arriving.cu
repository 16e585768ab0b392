// The block with no work returns before the arrival that its peer waits for.
#include "instructions.cuh"

__global__ void __cluster_dims__(2, 1, 1) meet(int* out, int working_blocks) {
  __shared__ Mbarrier ready;
  ready.set_up(1);
  cluster_sync();
  if (blockIdx.x >= working_blocks) return;
  if (blockIdx.x == 1) ready.arrive_in_peer();
  if (blockIdx.x == 0) ready.wait(0);  // expect here: deadlock
  out[blockIdx.x] = blockIdx.x;
}

int main() {
  int* out = zeros(2);
  meet<<<2, 1>>>(out, kFixed ? 2 : 1);
  return verdict(out, 2, same);
}
