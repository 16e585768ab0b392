// The mask has a bit for each lane below the count, and the test lets one more lane in.
#include "instructions.cuh"

__global__ void meet(int* out, int count) {
  if (threadIdx.x < count + (kFixed ? 0 : 1)) __syncwarp((1U << count) - 1);  // expect here: barrier-misuse
  out[threadIdx.x] = threadIdx.x;
}
// expect: leaves out lane 20

int main() {
  int* out = zeros(32);
  meet<<<1, 32>>>(out, 20);
  return verdict(out, 32, same);
}
