// The reader waits for a flag that lies next to the writer's, and that another block has set.
#include "../barriers.cuh"

__global__ void hand_over(int* data, volatile int* flags) {
  if (blockIdx.x == 0) data[0] = 1;  // and here
  __threadfence();
  if (blockIdx.x < 2) {
    flags[blockIdx.x] = 1;
    return;
  }
  while (flags[kFixed ? 0 : 1] == 0) {
  }
  __threadfence();
  data[1] = data[0];  // expect here: race
}

int main() {
  int* data = zeros(2);
  hand_over<<<3, 1>>>(data, zeros(2));
  return verdict(data, 2, [](int) { return 1; });
}
