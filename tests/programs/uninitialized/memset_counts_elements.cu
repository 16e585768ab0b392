// cudaMemset is given a count of elements, and clears a quarter of the sums.
#include "instructions.cuh"

__global__ void accumulate(int* sums) {
  sums[threadIdx.x] += threadIdx.x;  // expect here: uninitialized-read global
}
// expect: reaches global memory...at offset 32 of an allocation

int main() {
  int* sums = partly_counting(32, 0);
  check(cudaMemset(sums, 0, kFixed ? 32 * sizeof(int) : 32));
  accumulate<<<1, 32>>>(sums);
  return verdict(sums, 32, same);
}
