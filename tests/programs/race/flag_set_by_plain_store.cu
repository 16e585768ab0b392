// The reader polls properly, but the flag is written by an ordinary store.
#include "instructions.cuh"

__global__ void signal(int* flag) {
  if (blockIdx.x == 1) await(flag, 1);  // expect here: race global
  if (blockIdx.x == 0 && kFixed) store_release(flag, 1);
  if (blockIdx.x == 0 && !kFixed) *flag = 1;  // and here
}

int main() {
  int* flag = zeros(1);
  signal<<<2, 1>>>(flag);
  return verdict(flag, 1, [](int) { return 1; });
}
