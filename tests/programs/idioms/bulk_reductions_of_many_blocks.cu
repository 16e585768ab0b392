// Correct: bulk reductions are atomic for each element.
#include "instructions.cuh"

__global__ void add(int* sums) {
  __shared__ __align__(16) int tile[32];
  count_into(tile, 32);
  bulk_add(sums, tile, sizeof tile);
}

int main() {
  int* sums = zeros(32);
  add<<<5, 1>>>(sums);
  return verdict(sums, 32, [](int i) { return 5 * i; });
}
