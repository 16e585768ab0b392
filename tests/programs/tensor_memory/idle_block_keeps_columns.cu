// A block with no work returns early, after it has allocated.
#include "columns.cuh"

__global__ void number_rows(int* out, int rows) {
  const std::uint32_t columns = allocate_columns(64);  // expect here: leak tensor
  if (blockIdx.x * kTensorLanes >= rows) {
    if (kFixed) free_columns(columns, 64);
    return;
  }
  store_cell(in_quarter(warp_id(), columns), thread_in_grid());
  out[thread_in_grid()] = load_cell(in_quarter(warp_id(), columns));
  free_columns(columns, 64);
}
// expect: block (1,0,0)
// expect: still owns columns 0-63
// expect: checks: ..., leak tensor

int main() {
  int* out = zeros(kTensorLanes);
  number_rows<<<2, kTensorLanes>>>(out, kTensorLanes);
  return verdict(out, kTensorLanes, same);
}
