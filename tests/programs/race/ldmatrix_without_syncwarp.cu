// ldmatrix reads rows that other lanes of the warp have just stored.
#include "instructions.cuh"

__global__ void load(int* out) {
  __shared__ __align__(16) int tile[32];
  tile[threadIdx.x] = threadIdx.x;  // and here
  if (kFixed) __syncwarp();
  out[threadIdx.x] = ldmatrix_x1(&tile[threadIdx.x % 8 * 4]);  // expect here: race shared
}
// expect: cure: ...__syncwarp

int main() {
  int* out = zeros(32);
  load<<<1, 32>>>(out);
  return verdict(out, 32, same);
}
