#include "search/case_sample.hpp"

#include <gmock/gmock.h>

namespace tilefuzz::search {
namespace {

TEST(CaseSample, IsBoundedAndKeepsARareFailure) {
  CaseSample sample;
  const SampledCase failure{{{"m", -1}}, "race"};
  EXPECT_TRUE(sample.add(failure));
  EXPECT_FALSE(sample.add(failure));
  for (int m = 0; m < 5000; ++m) sample.add({{{"m", m}}, "passed"});
  EXPECT_EQ(sample.cases().size(), CaseSample::kCasesPerVerdict + 1);
  EXPECT_THAT(sample.cases(), testing::Contains(failure));
}

TEST(CaseSample, SamplesOfPartsMergeIntoTheSampleOfTheWhole) {
  CaseSample whole;
  std::array<CaseSample, 2> parts;
  for (int m = 0; m < 5000; ++m) {
    whole.add({{{"m", m}}, "passed"});
    parts.at(m % 2).add({{{"m", m}}, "passed"});
  }
  parts[1].add(parts[0]);
  EXPECT_EQ(parts[1].cases(), whole.cases());
}

}  // namespace
}  // namespace tilefuzz::search
