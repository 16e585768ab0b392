#include <tilefuzz/tilefuzz.cuh>

#include "fill.hpp"

TILEFUZZ_TARGET(fills)(tilefuzz::Case& c) {
  const int blocks = c.size("blocks", 1, 4);
  const int count = blocks * SAMPLE_BLOCK + c.size("extra", 0, SAMPLE_BLOCK - 1);
  auto out = c.output<int>("out", count);
  fill_with_ones(out.data(), count);
}
