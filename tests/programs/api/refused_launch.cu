// The launch asks for more shared memory than a kernel gets without opting in.
#include "kernels.cuh"

int main() {
  constexpr int kSharedBytes = 56 * 1024;
  int* values = counting(kCount);
  if (kFixed) {
    check(cudaFuncSetAttribute(add, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes));
  }
  add<<<1, kCount, kSharedBytes>>>(values, 0);  // expect here: api-error
  return verdict(values, kCount, same);         // expect: allowed 49152 bytes...is given 57344
}
