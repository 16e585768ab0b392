#include "harness/layout.hpp"

#include <gtest/gtest.h>

#include <set>

#include "harness/errors.hpp"

namespace tilefuzz::harness {
namespace {

using Numbers = std::vector<std::int64_t>;

std::set<std::int64_t> element_offsets(const Layout& layout) {
  std::set<std::int64_t> offsets;
  layout.for_each_run([&](const Run& run) {
    for (std::int64_t i = 0; i < run.length; ++i) offsets.insert(run.offset + i);
  });
  return offsets;
}

TEST(Layout, BoundsHoldExactlyTheElements) {
  for (const auto& [shape, strides] :
       std::vector<std::pair<Numbers, Numbers>>{{{5}, {1}},
                                                {{5}, {3}},
                                                {{3, 5}, {8, 1}},
                                                {{3, 5}, {1, 4}},
                                                {{2, 3, 5}, {24, 8, 1}},
                                                {{2, 3, 5}, {31, 8, 1}},
                                                {{2, 3, 4}, {1, 20, 4}},
                                                {{4, 5}, {0, 1}},
                                                {{1, 5}, {999, 1}},
                                                {{0, 5}, {5, 1}}}) {
    const Layout layout(shape, strides, 2);
    const std::set<std::int64_t> offsets = element_offsets(layout);
    for (std::int64_t offset = -2; offset < 100; ++offset) {
      EXPECT_EQ(shadow::contains(layout.bounds(), offset * 2, 2, true), offsets.contains(offset))
          << layout.shape_text() << " with first stride " << strides[0] << ", at " << offset;
    }
  }
}

TEST(Layout, OverlappingRowsAreAllInBounds) {
  const Layout windows({4, 3}, {2, 3}, 1);
  EXPECT_TRUE(windows.may_overlap());
  for (const std::int64_t offset : element_offsets(windows)) {
    EXPECT_TRUE(shadow::contains(windows.bounds(), offset, 1, false)) << offset;
  }
}

TEST(Layout, PitchAppliesToRowsAndOuterDimensionsFollow) {
  EXPECT_EQ(strides_with_pitch({2, 3, 5}, 8), (Numbers{24, 8, 1}));
  EXPECT_EQ(Layout({2, 3, 5}, {24, 8, 1}, 1).index_text(22), "[1, 1, 2]");
}

TEST(Layout, RejectsSizesThatOverflow) {
  EXPECT_THROW(Layout({INT64_MAX, 2}, {2, 1}, 4), Rejection);
  EXPECT_THROW(Layout({3, 2}, {INT64_MAX, 1}, 4), Rejection);
}

}  // namespace
}  // namespace tilefuzz::harness
