// A thread must wait before it arrives again.
#include "instructions.cuh"

__global__ void __cluster_dims__(2, 1, 1) meet(int* out) {
  cluster_arrive();
  if (kFixed) cluster_wait();
  cluster_arrive();  // expect here: barrier-misuse
  cluster_wait();
  out[thread_in_grid()] = thread_in_grid();
}
// expect: a second time

int main() {
  int* out = zeros(64);
  meet<<<2, 32>>>(out);
  return verdict(out, 64, same);
}
