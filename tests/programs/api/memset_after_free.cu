// A buffer is cleared after it has been freed.
#include "kernels.cuh"

int main() {
  int* values = counting(kCount);
  int* spare = counting(kCount);
  add<<<1, kCount>>>(values, 0);
  if (!kFixed) check(cudaFree(spare));
  check(cudaMemset(spare, 0, kCount * sizeof(int)));  // expect here: use-after-free
  return verdict(values, kCount, same);               // expect: the destination was freed
}
