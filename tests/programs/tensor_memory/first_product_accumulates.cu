// Every product of the loop adds to the sums, although nothing has cleared them.
#include "columns.cuh"

__global__ void sum_ones(int* out, int steps) {
  __shared__ Ones ones;
  __shared__ Mbarrier done;
  const std::uint32_t sums = allocate_columns(32);
  done.set_up(1);
  ones.fill();
  if (threadIdx.x == 0) {
    for (int step = 0; step < steps; ++step) {
      ones.multiply(sums, !kFixed || step > 0);  // expect here: uninitialized-read tensor
    }
    commit_products(done);
  }
  done.wait(0);
  out[threadIdx.x] = load_cell(in_quarter(warp_id(), sums));
  free_columns(sums, 32);
}
// expect: enable-input-d

int main() {
  int* out = zeros(kTensorLanes);
  sum_ones<<<1, kTensorLanes>>>(out, 3);
  return verdict(out, kTensorLanes, [](int) { return 3 * kSumOfOnes; });
}
