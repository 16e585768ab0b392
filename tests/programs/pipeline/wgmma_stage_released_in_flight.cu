// The consumers hand a stage back to the producer while their newest product may still read it.
#include "instructions.cuh"

__global__ void multiply(const int* in, int* out) {
  __shared__ Operands operands;
  __shared__ Mbarrier full, empty;
  fill_with_ones(operands);
  full.set_up(1);
  empty.set_up(128);
  if (threadIdx.x == 128) {
    empty.wait(0);
    announce_load(operands.b, in, sizeof operands.b, full);  // expect here: race shared
    full.wait(0);
  } else if (threadIdx.x < 128) {
    float sums[4] = {};
    start_product(sums, operands);  // and here
    commit_products();
    wait_products<kFixed ? 0 : 1>(sums);
    empty.arrive();
    wait_products<0>(sums);
    out[threadIdx.x] = sums[0];
  }
}
// expect: cure: ...wgmma.wait_group

int main() {
  int* out = zeros(128);
  multiply<<<1, 160>>>(zeros(64), out);
  return verdict(out, 128, [](int) { return 16; });
}
