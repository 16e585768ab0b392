// A small kernel whose fault and dead line are known exactly.
#include <tilefuzz/tilefuzz.cuh>

namespace tf = tilefuzz;

// Reads one element too many of each row once the rows are wider than 5.
__global__ void read_rows(const int* in, int pitch, int columns, int* out) {
  const int last = columns > 5 ? columns : columns - 1;
  if (columns > 1000) {
    out[threadIdx.x + columns] = in[7];  // never reached
  }
  if (threadIdx.x <= last) {
    out[threadIdx.x] = in[blockIdx.x * pitch + threadIdx.x];  // BUG
  }
}

TILEFUZZ_TARGET(rows)(tf::Case& c) {
  const int rows = c.size("rows", 2, 3);
  const int columns = c.size("columns", 1, 8);
  auto in = c.input<int>("in", {rows, columns}, tf::strides({16, 1}));
  auto out = c.scratch<int>("out", 32);
  read_rows<<<1, 32>>>(in.data(), in.stride(0), columns, out.data());
  c.choice("unused", {1, 2});
}
