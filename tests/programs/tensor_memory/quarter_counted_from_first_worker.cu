// The workers are warps 1 to 4, and each takes the quarter of its place among them.
#include "columns.cuh"

__global__ void number_rows(int* out) {
  const std::uint32_t columns = allocate_columns(32);
  if (warp_id() > 0) {
    const int quarter = kFixed ? warp_id() % 4 : warp_id() - 1;
    const int row = quarter * 32 + lane_id();
    store_cell(in_quarter(quarter, columns), row);  // expect here: out-of-bounds tensor
    out[row] = load_cell(in_quarter(quarter, columns));
  }
  free_columns(columns, 32);
}
// expect: warps 2-4
// expect: starts at lane ..., but warp ... can reach only lanes

int main() {
  int* out = zeros(kTensorLanes);
  number_rows<<<1, 32 + kTensorLanes>>>(out);
  return verdict(out, kTensorLanes, same);
}
