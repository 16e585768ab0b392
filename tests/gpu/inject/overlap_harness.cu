// Each target fails unless its two launches overlap. A buffer is made between them.
#include <tilefuzz/tilefuzz.cuh>

#include "overlap.cuh"

void check_overlap(tilefuzz::Case& c, cudaStream_t second, cudaLaunchAttribute attribute) {
  auto words = c.output<int>("meeting", 2, tilefuzz::zeros());
  auto* meeting = reinterpret_cast<Meeting*>(words.data());
  launch_meet(meeting, 2, nullptr);
  auto late = c.output<int>("late", c.size("n", 2, 64), tilefuzz::zeros());
  launch_meet(meeting, 2, second, attribute);
  launch_meet(reinterpret_cast<Meeting*>(late.data()), 1, second);
  c.expect_equal(words, std::vector{2, 0});
}

TILEFUZZ_TARGET(dependent_launch)(tilefuzz::Case& c) { check_overlap(c, nullptr, dependent()); }

TILEFUZZ_TARGET(two_streams)(tilefuzz::Case& c) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  check_overlap(c, stream, {});
  cudaStreamDestroy(stream);
}
