// Padding each row by one element breaks the vector loads of all odd rows.
#include "../program.cuh"

__global__ void read_rows(int4* out, int pitch) {
  __shared__ __align__(16) int tile[16];
  count_into(tile, 16);
  const int* row = tile + threadIdx.x * pitch;
  out[threadIdx.x] = *reinterpret_cast<const int4*>(row);  // expect here: misaligned shared read, 16 bytes
}
// expect: must be 16-byte aligned, and is only 4-byte aligned, at offset 20 of tile

int main() {
  int* out = zeros(8);
  read_rows<<<1, 2>>>(reinterpret_cast<int4*>(out), kFixed ? 4 : 5);
  return verdict(out, 8, same);
}
