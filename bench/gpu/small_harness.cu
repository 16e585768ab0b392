// Small cases, as a user would fuzz them.
#include <tilefuzz/tilefuzz.cuh>

#include "small_case.cuh"

TILEFUZZ_TARGET(small)(tilefuzz::Case& c) {
  const int count = c.size("count", 1, kMostElements);
  auto from = c.input<float>("from", count);
  auto to = c.output<float>("to", count);
  negate(from.data(), to.data(), count);
  tilefuzz::Tensor<float> expected({count});
  for (int i = 0; i < count; ++i) expected[i] = -from.host()[i];
  c.expect_equal(to, expected);
}
