// Correct: the first lane past the data takes its own padding out of its sum again.
#include "instructions.cuh"

__global__ void offsets(int* out, int count) {
  __shared__ int sizes[32];
  count_into(sizes, count);
  const int lane = threadIdx.x;
  const int own = sizes[lane];
  int sum = own;
  for (int step = 1; step < 32; step *= 2) {
    const int below = __shfl_up_sync(~0U, sum, step);
    if (lane >= step) sum += below;
  }
  if (lane <= count) out[lane] = sum - own;
}

int main() {
  int* out = zeros(21);
  offsets<<<1, 32>>>(out, 20);
  return verdict(out, 21, [](int i) { return i * (i - 1) / 2; });
}
