#include "report/checks.hpp"

#include <gmock/gmock.h>

namespace tilefuzz::report {
namespace {

using testing::ElementsAre;

Report bounds_checked(const char* device, const char* arch) {
  return {.device = device, .arch = arch, .checks = {Kind::OutOfBounds}};
}

TEST(Checks, NameTensorLeaksWhereTheCpuDeviceHasTensorMemory) {
  EXPECT_THAT(check_names(bounds_checked("cpu", "sm_100a")),
              ElementsAre("out-of-bounds", "leak tensor"));
  EXPECT_THAT(checked_kinds(bounds_checked("gpu+cpu", "sm_90a,sm_103a")),
              ElementsAre(Kind::OutOfBounds, Kind::Leak));
  EXPECT_THAT(check_names(bounds_checked("cpu", "sm_120a")), ElementsAre("out-of-bounds"));
  EXPECT_THAT(check_names(bounds_checked("gpu", "sm_100a")), ElementsAre("out-of-bounds"));
}

TEST(Checks, NameThemWhereOneTargetHadAnotherArch) {
  Report report = bounds_checked("cpu", "sm_90a");
  report.entries.emplace_back().diagnosis.finding.space = ptx::Space::Tensor;
  EXPECT_THAT(check_names(report), ElementsAre("out-of-bounds", "leak tensor"));
}

TEST(Checks, OtherLeaksAreLookedForOnlyOnRequest) {
  Report report = bounds_checked("cpu", "sm_100a");
  EXPECT_TRUE(looked_for(report, Kind::Leak, ptx::Space::Tensor));
  EXPECT_FALSE(looked_for(report, Kind::Leak, ptx::Space::Global));
  report.checks.push_back(Kind::Leak);
  EXPECT_TRUE(looked_for(report, Kind::Leak, ptx::Space::Global));
  EXPECT_THAT(check_names(report), ElementsAre("out-of-bounds", "leak"));
}

}  // namespace
}  // namespace tilefuzz::report
