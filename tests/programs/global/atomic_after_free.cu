// A pointer that was saved in device memory outlives its counter.
#include "../program.cuh"

__global__ void count(int* const* saved, int* out) {
  out[0] = atomicAdd(saved[0], 1);  // expect here: use-after-free global update, 4 bytes
}
// expect: the memory was freed: it lies at offset 0 of an allocation (4 bytes)

int main() {
  int* counter = zeros(1);
  int** saved = on_device(&counter, 1);
  int* out = zeros(1);
  if (!kFixed) check(cudaFree(counter));
  count<<<1, 1>>>(saved, out);
  return verdict(out, 1, same);
}
