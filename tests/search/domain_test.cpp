#include "search/domain.hpp"

#include <gmock/gmock.h>

#include <map>

namespace tilefuzz::search {
namespace {

std::map<std::int64_t, int> histogram(const Domain& domain, int samples) {
  Random random(1);
  std::map<std::int64_t, int> counts;
  for (int i = 0; i < samples; ++i) {
    ++counts[std::get<std::int64_t>(domain.at(domain.sample(random)))];
  }
  return counts;
}

TEST(Domain, RoundsARangeInwardsToItsStep) {
  EXPECT_EQ(Domain::of_range(1, 30, 8).text(), "8..24 in steps of 8");
  EXPECT_EQ(Domain::of_range(-9, 9, 4).text(), "-8..8 in steps of 4");
  EXPECT_TRUE(Domain::of_range(9, 15, 8).empty());
}

TEST(Domain, SimplestIsNearestToZero) {
  for (const auto& [domain, simplest] : {std::pair{Domain::of_range(3, 9), 3},
                                         {Domain::of_range(-9, -3), -3},
                                         {Domain::of_range(-9, 9), 0},
                                         {Domain::of_choices({64, -2, 16}), -2}}) {
    EXPECT_EQ(domain.at(domain.simplest()), Value(simplest));
  }
  EXPECT_EQ(Domain::of_choices({"half", "float"}).at(0), Value("half"));
}

TEST(Domain, SnapsAValueThatIsOutside) {
  const Domain pitches = Domain::of_range(64, 128, 8);
  EXPECT_EQ(pitches.at(pitches.nearest(17)), Value(64));
  EXPECT_EQ(pitches.at(pitches.nearest(79)), Value(80));
  EXPECT_EQ(pitches.at(pitches.nearest(INT64_MAX)), Value(128));
}

TEST(Domain, SpansAllOfSixtyFourBits) {
  const Domain all = Domain::of_range(INT64_MIN, INT64_MAX);
  EXPECT_EQ(all.at(all.last()), Value(INT64_MAX));
  EXPECT_EQ(all.moved(all.last(), 5), all.last());
  const auto counts = histogram(all, 2000);
  EXPECT_TRUE(counts.contains(INT64_MIN) && counts.contains(0) && counts.contains(INT64_MAX));
}

TEST(Domain, SamplesFavourTheEdgesOfTiles) {
  auto counts = histogram(Domain::of_range(1, 512, 1, 64), 50'000);
  EXPECT_EQ(counts.size(), 512);
  for (const int edge : {63, 64, 65, 127, 129}) EXPECT_GT(counts[edge], 8 * counts[100]) << edge;
}

TEST(Domain, RestrictionKeepsOnlyItsOwnValues) {
  const Domain sizes = Domain::of_range(8, 64, 8);
  EXPECT_EQ(sizes.restricted_to(parse_constraint("k=20..100")).text(), "24..64 in steps of 8");
  EXPECT_EQ(sizes.restricted_to(parse_constraint("k=32,9,16,800")).text(), "16, 32");
  EXPECT_TRUE(sizes.restricted_to(parse_constraint("k=half")).empty());
  EXPECT_EQ(Domain::of_range(0, 1).restricted_to(parse_constraint("f=true")).text(), "1");
}

}  // namespace
}  // namespace tilefuzz::search
