// Targets that ask for more than tilefuzz allows.
#include <cstdint>
#include <string>
#include <tilefuzz/tilefuzz.cuh>

namespace tf = tilefuzz;

__global__ void mark(char* out) {
  if (blockIdx.x == 0) *out = 1;
}

TILEFUZZ_TARGET(buffer)(tf::Case& c) {
  c.input<char>("in", c.size("bytes", 1, INT64_MAX));
  mark<<<1, 1>>>(c.output<char>("out", 1).data());
}

TILEFUZZ_TARGET(sparse_buffer)(tf::Case& c) {
  c.scratch<char>("rows", {2, 1}, tf::strides({c.size("pitch", 1, INT64_MAX), 1}), tf::sparse());
  mark<<<1, 1>>>(c.output<char>("out", 1).data());
}

TILEFUZZ_TARGET(buffers)(tf::Case& c) {
  for (int i = c.size("count", 1, 1'000'000); i > 0; --i) {
    c.scratch<char>(("b" + std::to_string(i)).c_str(), 1);
  }
}

TILEFUZZ_TARGET(grid)(tf::Case& c) {
  const dim3 grid(c.size("x", 1, INT32_MAX), c.size("y", 1, INT32_MAX));
  mark<<<grid, 1>>>(c.scratch<char>("out", 1).data());
}
