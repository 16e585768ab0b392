// The pointer comes from a table in memory, so no parameter names its allocation.
#include "../program.cuh"

__global__ void read_through(int* const* table, int* out) {
  out[threadIdx.x] = table[0][threadIdx.x];  // expect here: out-of-bounds global read, 4 bytes
}
// expect: starts 0 bytes past the end of an allocation (124 bytes)

int main() {
  int* row = counting(kFixed ? 32 : 31);
  int* out = zeros(32);
  read_through<<<1, 32>>>(on_device(&row, 1), out);
  return verdict(out, 32, same);
}
