// A barrier counts whole warps.
#include "instructions.cuh"

__global__ void meet(int* out, int threads) {
  named_sync(1, threads);  // expect here: barrier-misuse
  out[threadIdx.x] = threadIdx.x;
}
// expect: a multiple of 32, and is 48

int main() {
  int* out = zeros(48);
  meet<<<1, 48>>>(out, kFixed ? 64 : 48);
  return verdict(out, 48, same);
}
