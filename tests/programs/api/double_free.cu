// Two owners free one allocation, and neither looks at the result.
#include "kernels.cuh"

int main() {
  int* values = counting(kCount);
  int* spare = counting(kCount);
  if (!kFixed) cudaFree(spare);
  cudaFree(spare);  // expect here: use-after-free
  add<<<1, kCount>>>(values, 0);
  return verdict(values, kCount, same);  // expect: is freed for the second time
}
