// A block barrier shows only that the product has started, and the warps read its sums at once.
#include "columns.cuh"

__global__ void sum_ones(int* out) {
  __shared__ Ones ones;
  __shared__ Mbarrier done;
  const std::uint32_t sums = allocate_columns(32);
  done.set_up(1);
  ones.fill();
  if (threadIdx.x == 0) {
    ones.multiply(sums, false);  // and here
    commit_products(done);
  }
  __syncthreads();
  if (kFixed) done.wait(0);
  out[threadIdx.x] = load_cell(in_quarter(warp_id(), sums));  // expect here: race tensor
  done.wait(0);
  free_columns(sums, 32);
}
// expect: tcgen05.commit

int main() {
  int* out = zeros(kTensorLanes);
  sum_ones<<<1, kTensorLanes>>>(out);
  return verdict(out, kTensorLanes, [](int) { return kSumOfOnes; });
}
