// Correct: the thread that starts the copy fences, once a barrier has ordered everyone's stores before it.
#include "instructions.cuh"

__global__ void store(int* out) {
  __shared__ __align__(16) int tile[64];
  count_into(tile, 64);
  if (threadIdx.x == 0) {
    proxy_fence();
    start_store(out, tile, sizeof tile);
    finish_stores();
  }
}

int main() {
  int* out = zeros(64);
  store<<<1, 64>>>(out);
  return verdict(out, 64, same);
}
