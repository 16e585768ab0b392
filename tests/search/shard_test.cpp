#include "search/shard.hpp"

#include <gmock/gmock.h>

namespace tilefuzz::search {
namespace {

using ::testing::ElementsAre;

TEST(Shard, CountsFromZeroOrOne) {
  EXPECT_EQ(parse_shard("2/8"), (Shard{2, 8}));
  EXPECT_EQ(parse_shard("0/8"), parse_shard("8/8"));
  for (const char* text : {"", "3", "9/8", "-1/8", "1/0", "0/0", "a/b", "1/2/3", "1/99999999999"}) {
    EXPECT_THROW(parse_shard(text), std::runtime_error) << text;
  }
}

TEST(Shard, SharesAddUp) {
  EXPECT_EQ((Shard{1, 3}).share_of(11), 4);
  EXPECT_EQ((Shard{2, 3}).share_of(11), 4);
  EXPECT_EQ((Shard{3, 3}).share_of(11), 3);
}

TEST(Shard, DealsPointsAndLeavesNoShardWithout) {
  const std::vector<Point> plan = {7, 3, 9};
  EXPECT_THAT((Shard{1, 2}).share_of(plan), ElementsAre(7, 9));
  EXPECT_THAT((Shard{2, 2}).share_of(plan), ElementsAre(3));
  EXPECT_THAT((Shard{5, 5}).share_of(plan), ElementsAre(3));
}

TEST(Shard, ComesFromAnArrayThatStartsAnywhereAndHasSteps) {
  EXPECT_EQ(shard_of({0, 0, 3, 4}), (Shard{1, 4}));
  EXPECT_EQ(shard_of({4, 1, 4, 4}), (Shard{4, 4}));
  EXPECT_EQ(shard_of({13, 10, 19, 4}), (Shard{2, 4}));
  EXPECT_EQ(shard_of({7, 7, 7, 1}), Shard{});
  EXPECT_EQ(shard_of({1, 0, 4, 3}), std::nullopt);
  EXPECT_EQ(shard_of({0, 0, 5, 3}), std::nullopt);
  EXPECT_EQ(shard_of({0, 0, 5, 0}), std::nullopt);
}

TEST(Config, TheFirstNumberThatDiffersSaysWhichIsSmaller) {
  const Config small = {{"T", "half"}, {"m", -2}, {"n", 90}};
  const Config large = {{"T", "float"}, {"m", 10}, {"n", 1}};
  EXPECT_TRUE(is_smaller(small, large));
  EXPECT_FALSE(is_smaller(large, small));
  EXPECT_FALSE(is_smaller(small, small));
}

}  // namespace
}  // namespace tilefuzz::search
