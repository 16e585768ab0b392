// An atomic at cluster scope serves one cluster, and the grid has two.
#include "instructions.cuh"

__global__ void __cluster_dims__(2, 1, 1) count(int* total) {
  asm volatile("red.relaxed.cluster.add.s32 [%0], 1;" ::"l"(total) : "memory");  // expect here: race global
}
// expect: cure: ...scope

int main() {
  int* total = zeros(1);
  count<<<kFixed ? 2 : 4, 32>>>(total);
  return verdict(total, 1, [](int) { return 64; });
}
