// bar.arrive needs the number of threads that take part.
#include "instructions.cuh"

__global__ void meet(int* out, int threads) {
  if (warp_id() == 0) named_arrive(1, threads);  // expect here: barrier-misuse
  if (warp_id() == 1) named_sync(1, 64);
  out[threadIdx.x] = threadIdx.x;
}

int main() {
  int* out = zeros(64);
  meet<<<1, 64>>>(out, kFixed ? 64 : 0);
  return verdict(out, 64, same);
}
