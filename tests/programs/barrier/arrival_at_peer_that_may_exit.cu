// A consumer hands its last stage back to a producer that does not stay for it.
#include "instructions.cuh"

__global__ void __cluster_dims__(2, 1, 1) release(int* out) {
  __shared__ Mbarrier empty;
  empty.set_up(1);
  cluster_sync();
  if (blockIdx.x == 1) empty.arrive_in_peer();  // expect here: race shared
  if (blockIdx.x == 0 && kFixed) empty.wait(0);
  out[blockIdx.x] = blockIdx.x;
}
// expect: which may have exited

int main() {
  int* out = zeros(2);
  release<<<2, 1>>>(out);
  return verdict(out, 2, same);
}
