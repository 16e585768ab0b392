// Atomics, the functions that the driver gives to device code, and global memory itself.
#include <fmt/core.h>

#include "kernel_fixture.hpp"

namespace tilefuzz::cpu {
namespace {

class Atomics : public KernelTest {
 protected:
  // What a word holds after one thread has applied `operation` to it.
  std::uint32_t after(const char* operation, std::uint32_t before, std::uint32_t operand) {
    config.block = {1, 1, 1};
    const std::uint64_t word = holding({before});
    EXPECT_THAT(
        results(fmt::format("mov.b32 %r1, {}; atom.global.{} %r0, [%b], %r1;", operand, operation),
                word),
        ElementsAre(before));
    return words_at(word, 1)[0];
  }
};

TEST_F(Atomics, LanesTakeEffectOneAfterTheOther) {
  EXPECT_EQ(results("atom.global.add.u32 %r0, [%b], 1;", allocate(4)), counting(32));
}

TEST_F(Atomics, EachOperationFollowsItsType) {
  EXPECT_EQ(after("min.s32", 1, ~0U), ~0U);
  EXPECT_EQ(after("min.u32", 1, ~0U), 1);
  EXPECT_EQ(after("inc.u32", 4, 5), 5);
  EXPECT_EQ(after("inc.u32", 5, 5), 0);
  EXPECT_EQ(after("dec.u32", 0, 5), 5);
  EXPECT_EQ(after("dec.u32", 9, 5), 5);
  EXPECT_EQ(after("xor.b32", 6, 3), 5);
  EXPECT_EQ(after("add.f32", 0x3f800000, 0x40000000), 0x40400000);
  EXPECT_EQ(after("add.f32", 1, 1), 0) << "global memory flushes subnormals";
  EXPECT_EQ(after("add.noftz.f16x2", 0x3c000001, 0x40000001), 0x42000002);
}

TEST_F(Atomics, AVectorIsCombinedByElement) {
  const std::uint64_t pair = allocate(8);
  run_clean("red.global.add.v2.f32 [%a], {0f3F800000, 0f40000000};", {pair});
  EXPECT_THAT(words_at(pair, 2), ElementsAre(0x42000000, 0x42800000));
}

class DriverFunctions : public KernelTest {
 protected:
  void SetUp() override {
    config.block = {1, 1, 1};
    declarations = R"(
      .extern .func (.param .b32 r) vprintf(.param .b64 format, .param .b64 arguments);
      .extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, .param .b64 e);
      .extern .func (.param .b64 r) malloc(.param .b64 size);
      .extern .func (.param .b64 r) __cuda_syscall_aligned_malloc(.param .b64 size, .param .b64 to);
      .extern .func free(.param .b64 block);
      .extern .func elsewhere();)";
  }

  std::uint64_t text(const std::string& characters) {
    const std::uint64_t address = allocate(characters.size() + 1);
    std::memcpy(host_pointer(address), characters.data(), characters.size());
    return address;
  }
};

TEST_F(DriverFunctions, PrintfAlignsItsArgumentsToTheirSize) {
  testing::internal::CaptureStdout();
  const std::uint64_t word = text("word");
  const Words arguments{~0U,
                        0,
                        0,
                        0x40040000,
                        static_cast<std::uint32_t>(word),
                        static_cast<std::uint32_t>(word >> 32),
                        3,
                        7,
                        0,
                        1};
  EXPECT_THAT(results("call (%r0), vprintf, (%b, %c);", text("%d %.2f %-5.3s| %0*u %llx 100%% %y"),
                      holding(arguments)),
              ElementsAre(6));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "-1 2.50 wor  | 007 100000000 100% %y");
}

TEST_F(DriverFunctions, AMissingPrintfArgumentIsOutOfBounds) {
  testing::internal::CaptureStdout();
  EXPECT_EQ(verdict("call (%r0), vprintf, (%a, %b);", {text("%d %d"), holding({4})}),
            "out-of-bounds global");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "4 0");
}

TEST_F(DriverFunctions, AFailedAssertionNamesItsConditionAndLine) {
  EXPECT_EQ(
      run("call __assertfail, (%a, %b, 17, %c, 1);", {text("n > 0"), text("k.cu"), text("k")}),
      LaunchStatus::AssertFailed);
  EXPECT_EQ(finding().message, "assertion `n > 0` failed");
  EXPECT_THAT(finding().stack, ElementsAre(Frame{"k.cu", 17, "k"}));
}

TEST_F(DriverFunctions, HeapBlocksHaveBoundsAndLifetimes) {
  const std::string block = "call (%d0), malloc, (12);";
  const std::string release = "call free, (%d0);";
  EXPECT_EQ(verdict(block + "st.u32 [%d0+8], 1;" + release), "");
  EXPECT_EQ(verdict(block + "st.u32 [%d0+12], 1;"), "out-of-bounds global");
  EXPECT_EQ(verdict(block + release + "st.u32 [%d0], 1;"), "use-after-free global");
  EXPECT_EQ(verdict(block + release + release), "use-after-free global");
  EXPECT_EQ(verdict("call free, (%a);", {allocate(4)}), "trap global");
  EXPECT_THAT(
      results("call (%d0), malloc, (0x900000); setp.eq.u64 %p0, %d0, 0; selp.u32 %r0, 1, 0, %p0;"),
      ElementsAre(1));
}

TEST_F(DriverFunctions, AnAlignedHeapBlockHasBoundsToo) {
  const std::string block = "call (%d0), __cuda_syscall_aligned_malloc, (12, 256);";
  EXPECT_THAT(results(block + "cvt.u32.u64 %r0, %d0; and.b32 %r0, %r0, 255; call free, (%d0);"),
              ElementsAre(0));
  EXPECT_EQ(verdict(block + "st.u32 [%d0+12], 1;"), "out-of-bounds global");
}

// So many blocks are freed that their addresses leave the quarantine.
TEST_F(DriverFunctions, AHeapBlockDoesNotRaceWithTheOneWhoseAddressItTakes) {
  config.grid = {1100, 1, 1};
  run_clean("call (%d0), malloc, (4); mov.u32 %r0, %ctaid.x; st.u32 [%d0], %r0; call free, (%d0);");
}

TEST_F(DriverFunctions, AnUninitializedArgumentIsAUse) {
  const std::uint64_t unwritten = allocate(8);
  machine.memory().marks().mark_unwritten(unwritten, 8);
  const std::string load = "ld.global.u64 %d0, [%a];";
  const std::string print =
      ".local .b64 list; st.local.u64 [list], %d0; cvta.local.u64 %d1, list;"
      "call (%r0), vprintf, (%b, %d1);";
  testing::internal::CaptureStdout();
  EXPECT_EQ(verdict(load + print, {unwritten, text("nothing")}), "");
  EXPECT_EQ(verdict(load + print, {unwritten, text("%ld")}), "uninitialized-read global");
  EXPECT_THAT(finding().message, HasSubstr("the value is printed"));
  EXPECT_EQ(verdict("mov.u64 %d0, %a;" + print, {unwritten, text("%s")}),
            "uninitialized-read global");
  testing::internal::GetCapturedStdout();
  EXPECT_EQ(verdict(load + "call free, (%d0);", {unwritten}), "uninitialized-read global");
  EXPECT_EQ(
      verdict(load + ".param .b64 size; st.param.b64 [size], %d0; call (%d1), malloc, (size);",
              {unwritten}),
      "uninitialized-read global");
}

TEST_F(DriverFunctions, ACallToAnyOtherIsUnchecked) {
  EXPECT_THAT(verdict("call elsewhere;"), HasSubstr("elsewhere is not defined"));
}

TEST(GlobalMemory, ObjectsLieGigabytesApartAndComeBackZeroed) {
  GlobalMemory memory;
  const std::uint64_t first = memory.allocate({.bounds = {.size_bytes = 8}}, 24);
  const std::uint64_t second = memory.allocate({.bounds = {.size_bytes = 8}});
  EXPECT_EQ(first % 1024, 24);
  EXPECT_GT(second - first, 1ULL << 32);
  *host_pointer(first) = std::byte{1};
  memory.release(first);
  ASSERT_EQ(memory.allocate({.bounds = {.size_bytes = 8}}, 24), first);
  EXPECT_EQ(*host_pointer(first), std::byte{});
  EXPECT_EQ(memory.allocate({.bounds = {.size_bytes = 1ULL << 50}}), 0);
}

TEST(Limits, FollowTheArch) {
  EXPECT_EQ(limits_of("sm_90a").shared_bytes_per_block_opt_in, 232448);
  EXPECT_EQ(limits_of("sm_103f").sm_count, 148);
  EXPECT_EQ(limits_of("sm_121a").shared_bytes_per_block_opt_in, 101376);
  EXPECT_EQ(resident_blocks_per_sm(limits_of("sm_100a"), 32, 0), 32);
  EXPECT_EQ(resident_blocks_per_sm(limits_of("sm_120a"), 32, 0), 24);
  EXPECT_EQ(resident_blocks_per_sm(limits_of("sm_80"), 256, 0), 8);
  EXPECT_EQ(resident_blocks_per_sm(limits_of("sm_80"), 32, 64 * 1024), 2);
  EXPECT_EQ(limits_of("sm_88").shared_bytes_per_sm, 100 * 1024);
  EXPECT_EQ(limits_of("sm_110").threads_per_sm, 1536);
  EXPECT_THROW(limits_of("hopper"), std::invalid_argument);
}

}  // namespace
}  // namespace tilefuzz::cpu
