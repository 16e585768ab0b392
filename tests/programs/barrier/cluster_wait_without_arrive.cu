// Only the first warp of each block arrives, and all of them wait.
#include "instructions.cuh"

__global__ void __cluster_dims__(2, 1, 1) meet(int* out) {
  if (kFixed || warp_id() == 0) cluster_arrive();
  cluster_wait();  // expect here: barrier-misuse
  out[thread_in_grid()] = thread_in_grid();
}
// expect: without having arrived

int main() {
  int* out = zeros(128);
  meet<<<2, 64>>>(out);
  return verdict(out, 128, same);
}
