// Two lanes store different values at one address, in one instruction.
#include "instructions.cuh"

__global__ void scatter(int* out, int lanes_per_slot) {
  __shared__ int tile[32];
  count_into(tile, 32);
  tile[threadIdx.x / lanes_per_slot] = threadIdx.x;  // expect here: race shared
  copy_out(out, tile, 32);
}

int main() {
  int* out = zeros(32);
  scatter<<<1, 32>>>(out, kFixed ? 1 : 2);
  return verdict(out, 32, same);
}
