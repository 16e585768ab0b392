// Another block's mbarrier takes arrivals, and cannot be waited on.
#include "instructions.cuh"

__global__ void __cluster_dims__(2, 1, 1) poll(int* out) {
  __shared__ Mbarrier ready;
  ready.set_up(1);
  cluster_sync();
  out[blockIdx.x] = test_wait(kFixed ? &ready : in_peer(&ready), 1);  // expect here: barrier-misuse
  cluster_sync();
}

int main() {
  int* out = zeros(2);
  poll<<<2, 1>>>(out);
  return verdict(out, 2, [](int) { return 1; });
}
