#include "report/sweep_pattern.hpp"

#include <gtest/gtest.h>

#include <functional>

namespace tilefuzz::report {
namespace {

using Text = const std::string&;

std::string pattern_where(const std::function<bool(Text build, Text arch)>& fails) {
  std::vector<build::Variant> failing;
  std::vector<build::Variant> passing;
  for (const char* build : {"O3", "O0", "G", "clang-O3", "clang-O0"}) {
    for (const char* arch : {"sm_75", "sm_80", "sm_86", "sm_90a", "sm_100"}) {
      (fails(build, arch) ? failing : passing).push_back({build, arch});
    }
  }
  return cells_pattern(failing, passing);
}

std::string pattern_at(const std::function<bool(int tile, int warps)>& fails) {
  std::vector<search::Config> failing;
  std::vector<search::Config> passing;
  for (const int tile : {16, 32, 64}) {
    for (const int warps : {1, 2, 4}) {
      (fails(tile, warps) ? failing : passing).push_back({{"TILE", tile}, {"WARPS", warps}});
    }
  }
  return points_pattern(failing, passing);
}

TEST(SweepPattern, NamesAClassOfBuildsOnlyWhereItSeparatesTheCells) {
  EXPECT_EQ(pattern_where([](Text build, Text) { return !build.ends_with("O3"); }),
            "only unoptimized builds (O0, G and clang-O0)");
  EXPECT_EQ(pattern_where([](Text build, Text) { return build.starts_with("clang"); }),
            "only clang builds (clang-O3 and clang-O0)");
  EXPECT_EQ(pattern_where([](Text build, Text) { return build == "G"; }), "only build G");
  EXPECT_EQ(cells_pattern({{"clang-O0", "sm_80"}}, {{"O3", "sm_80"}}), "only build clang-O0");
  EXPECT_EQ(pattern_where([](Text, Text) { return true; }), "every cell that ran");
}

TEST(SweepPattern, OrdersArchsByAge) {
  EXPECT_EQ(pattern_where([](Text, Text arch) { return arch == "sm_90a" || arch == "sm_100"; }),
            "only sm_90a and later");
  EXPECT_EQ(pattern_where([](Text, Text arch) { return arch == "sm_75" || arch == "sm_80"; }),
            "only sm_80 and earlier");
  EXPECT_EQ(pattern_where([](Text, Text arch) { return arch == "sm_75" || arch == "sm_86"; }),
            "only sm_75 and sm_86");
}

TEST(SweepPattern, JoinsBuildsAndArchsOrListsTheCells) {
  EXPECT_EQ(
      pattern_where([](Text build, Text arch) { return build.ends_with("O3") && arch != "sm_75"; }),
      "only optimized builds (O3 and clang-O3), on sm_80 and later");
  EXPECT_EQ(cells_pattern({{"O3", "sm_75"}, {"G", "sm_80"}}, {{"O3", "sm_80"}, {"G", "sm_75"}}),
            "only O3 on sm_75; G on sm_80");
}

TEST(SweepPattern, NamesTheAxesThatSeparateThePoints) {
  EXPECT_EQ(pattern_at([](int tile, int) { return tile == 16; }), "only at TILE=16");
  EXPECT_EQ(pattern_at([](int tile, int warps) { return tile == 16 && warps > 1; }),
            "only at TILE=16 and WARPS=2,4");
  EXPECT_EQ(pattern_at([](int tile, int warps) { return tile == 32 * warps; }),
            "at 2 of 9 points, all with TILE=32,64 and WARPS=1,2");
  EXPECT_EQ(pattern_at([](int, int) { return true; }), "at every point");
}

}  // namespace
}  // namespace tilefuzz::report
