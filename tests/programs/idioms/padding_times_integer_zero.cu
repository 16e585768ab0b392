// Correct: the spare bytes of a ragged row are dropped by a mask, or by an integer product with zero.
#include "instructions.cuh"

__global__ void sum_bytes(int* out, int count) {
  __shared__ __align__(16) signed char row[128];
  for (int i = threadIdx.x; i < count; i += 32) row[i] = 2;
  __syncthreads();
  const int word = reinterpret_cast<int*>(row)[threadIdx.x];
  const int real_bytes = max(0, min(4, count - 4 * static_cast<int>(threadIdx.x)));
  const int ones = real_bytes == 0 ? 0 : 0x01010101 >> 8 * (4 - real_bytes);
  const int by_product = __dp4a(word, ones, 0);
  const int by_mask = __vsadu4(word & ones * 0xff, 0);
  const int first = row[4 * threadIdx.x] * (real_bytes > 0);
  const int total = __reduce_add_sync(kAllLanes, by_product + by_mask + first);
  if (threadIdx.x == 0) *out = total;
}

int main() {
  int* out = zeros(1);
  sum_bytes<<<1, 32>>>(out, 41);
  return verdict(out, 1, [](int) { return 4 * 41 + 2 * 11; });
}
