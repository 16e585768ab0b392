#include "gpu/inject/guarded_image.hpp"

#include <gmock/gmock.h>

#include "gpu/inject/linked_images.hpp"

namespace tilefuzz::gpu {
namespace {

TEST(GuardImage, ListsOnlyTheVariablesThatHoldTheProgramsState) {
  const char* text = R"(.version 8.0
    .target sm_90
    .address_size 64
    .global .u32 counter;
    .global .u32 unused;
    .global .u32 pointee;
    .global .u64 pointer = generic(pointee);
    .global .b8 $str[2] = {65};
    .visible .entry count() {
      .reg .b64 %rd;
      mov.u64 %rd, $str;
      ld.global.u64 %rd, [pointer];
      red.global.add.u32 [counter], 1;
      ret;
    })";
  const GuardedImage guarded = guard_image(text, "sm_90a", {});
  ASSERT_TRUE(guarded.record.sites) << guarded.record.problem;
  EXPECT_THAT(guarded.ptx, testing::HasSubstr(kLinkVariable));
  EXPECT_THAT(guarded.record.plain_ptx, testing::Not(testing::HasSubstr(kLinkVariable)));
  EXPECT_THAT(guarded.record.variables,
              testing::UnorderedElementsAre("counter", "pointee", "pointer"));
}

TEST(GuardImage, FindsRecursionButNotAFunctionThatIsCalledTwice) {
  const auto recurses = [](const std::string& inner_body) {
    const std::string text =
        ".version 8.0\n.target sm_90\n.address_size 64\n.func outer();\n"
        ".func inner() { " +
        inner_body +
        " ret; }\n"
        ".func outer() { call inner; call inner; ret; }\n"
        ".visible .entry run() { call outer; ret; }";
    return guard_image(text.c_str(), "sm_90a", {}).record.has_unbounded_stack;
  };
  EXPECT_FALSE(recurses(""));
  EXPECT_TRUE(recurses("call outer;"));
}

TEST(GuardImage, ItsVersionCanBeLoweredWithinTheMajorOne) {
  GuardedImage guarded = guard_image(
      ".version 9.1\n.target sm_90\n.address_size 64\n.visible .entry k() { ret; }", "sm_90a", {});
  ASSERT_TRUE(lower_version(guarded));
  EXPECT_THAT(guarded.ptx, testing::HasSubstr(".version 9.0"));
  EXPECT_THAT(guarded.record.plain_ptx, testing::HasSubstr(".version 9.0"));
  EXPECT_FALSE(lower_version(guarded));
}

TEST(GuardImage, SaysWhyBrokenPtxHasNoGuards) {
  const GuardedImage guarded = guard_image(".version 8.0\n.target sm_90\n.entry {", "sm_90a", {});
  EXPECT_FALSE(guarded.record.sites);
  EXPECT_THAT(guarded.record.problem, testing::HasSubstr("line 3"));
  EXPECT_THAT(guarded.record.remedy, testing::Not(testing::IsEmpty()));
}

TEST(LinkedImages, ACopyOfACubinLeadsToItsPtxIfEveryInputHadSome) {
  const auto unit = [](const std::string& name) {
    return ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry " + name + "() { ret; }";
  };
  LinkedImages images;
  images.add_input(nullptr, unit("first"));
  images.add_input(nullptr, unit("second"));
  images.complete(nullptr, "whole cubin");
  images.add_input(nullptr, std::nullopt);
  images.complete(nullptr, "mixed cubin");

  const std::string whole = "whole cubin";
  EXPECT_THAT(static_cast<const char*>(images.source_of(whole.c_str())),
              testing::AllOf(testing::HasSubstr("first"), testing::HasSubstr("second")));
  const std::string mixed = "mixed cubin";
  EXPECT_EQ(images.source_of(mixed.c_str()), mixed.c_str());
}

}  // namespace
}  // namespace tilefuzz::gpu
