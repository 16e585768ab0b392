// One warp counts at a barrier where the other only waits.
#include "instructions.cuh"

__global__ void meet(int* out, int counting_warps) {
  if (warp_id() < counting_warps) out[threadIdx.x] = named_count(1, 64);  // and here
  if (warp_id() >= counting_warps) named_sync(1, 64);                     // expect here: barrier-misuse
}

int main() {
  int* out = zeros(64);
  meet<<<1, 64>>>(out, kFixed ? 2 : 1);
  return verdict(out, 64, [](int) { return 64; });
}
