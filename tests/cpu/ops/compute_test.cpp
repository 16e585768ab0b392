// What tests/conformance does not show: lanes that sit an instruction out, operands that share a
// register, results that the manual fixes but noise rarely hits, and forms that must be refused.
#include "../kernel_fixture.hpp"

namespace tilefuzz::cpu {
namespace {

using Computing = KernelTest;

TEST_F(Computing, LeavesAloneTheLanesWhoseGuardIsFalse) {
  for (const std::string instruction :
       {"mul.lo.u32 %r0, %t, 0", "rem.u32 %r0, %t, 1", "add.cc.u32 %r0, 0, 0",
        "mul.rz.f32 %r0, %r1, 0f00000000", "mov.b64 {%r0, _}, %d0", "cvt.u32.u64 %r0, %d0"}) {
    EXPECT_EQ(
        results("mov.u32 %r0, 7; mov.u32 %r1, 1; mov.u64 %d0, 0; setp.lt.u32 %p0, %t, 5; @%p0 " +
                instruction + ";"),
        table(32, [](std::uint32_t lane) { return lane < 5 ? 0 : 7; }))
        << instruction;
  }
}

TEST_F(Computing, KeepsTheCarryOfLanesWhoseGuardIsFalse) {
  EXPECT_EQ(results("add.cc.u32 %r1, -1, 1; setp.lt.u32 %p0, %t, 5; @%p0 add.cc.u32 %r1, 0, 0;"
                    "addc.u32 %r0, 0, 0;"),
            table(32, [](std::uint32_t lane) { return lane < 5 ? 0 : 1; }));
}

TEST_F(Computing, AShuffleMayOverwriteItsSource) {
  EXPECT_EQ(results("mov.u32 %r0, %t; shfl.sync.bfly.b32 %r0, %r0, 31, 31, -1;"),
            table(32, [](std::uint32_t lane) { return 31 - lane; }));
}

TEST_F(Computing, CollectivesCountOnlyTheLanesThatExist) {
  config.block = {5, 1, 1};
  EXPECT_THAT(results("setp.lt.u32 %p0, %t, 9; vote.sync.ballot.b32 %r0, %p0, -1;"), Each(0x1fU));
  EXPECT_THAT(results("redux.sync.add.u32 %r0, %t, -1;"), Each(10U));
}

TEST_F(Computing, MultiplyAddRoundsOnce) {
  // (1 + 2^-23)^2 - (1 + 2^-22) is 2^-46, which a rounded product loses.
  EXPECT_THAT(results("fma.rn.f32 %r0, 0f3F800001, 0f3F800001, 0fBF800002;"), Each(0x28800000U));
  // 1.5 * (1 + 2^-7) is a tie in bf16, which an addend far below the last place of an f32 breaks.
  EXPECT_THAT(results("mov.b32 %r1, 0x3fc03fc0; mov.b32 %r2, 0x3f813f81; mov.b32 %r3, 0x80010001;"
                      "fma.rn.bf16x2 %r0, %r1, %r2, %r3;"),
              Each(0x3fc13fc2U));
}

TEST_F(Computing, ARoundingModeEndsWithItsInstruction) {
  EXPECT_THAT(results("div.rz.f32 %r1, 1.0, 3.0; div.rn.f32 %r2, 1.0, 3.0; sub.u32 %r0, %r2, %r1;"),
              Each(1U));
}

TEST_F(Computing, TheOverflowingQuotientWraps) {
  EXPECT_THAT(results("div.s32 %r0, 0x80000000, -1;"), Each(0x80000000U));
  EXPECT_THAT(results("rem.s32 %r0, 0x80000000, -1;"), Each(0U));
}

TEST_F(Computing, AFormThatIsNotKnownIsUncheckedAndNotGuessed) {
  EXPECT_THAT(verdict("add.wobble.u32 %r0, %t, 1;"),
              HasSubstr("tilefuzz knows no form of it with .wobble"));
  for (const std::string instruction :
       {"add.sat.u32 %r0, %t, 1", "vadd.u32.u32.u32.sat %r0, %r1, %r2",
        "vadd.u32.u32.u32 %r0.h1, %r1, %r2, %r3", "max.f64 %d0, %d1, %d2, %d3",
        "div.rn.f32x2 %d0, %d1, %d2", "cvt.rs.f16.f32 %r0, %r1, %r2",
        "redux.sync.add.f32 %r0, %r1, -1",
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%r0, %r1}, {%r2}, {%r3}, {%r4, %r5}"}) {
    EXPECT_EQ(run(instruction + ";"), LaunchStatus::Unchecked) << instruction;
  }
}

TEST_F(Computing, TheGpuIsOfferedOnlyWhereItWouldCheckMore) {
  run("wobble.b32 %r0, %t;");
  EXPECT_THAT(seen.unchecked.at(0).reason, HasSubstr("tilefuzz does not know this instruction"));
  EXPECT_THAT(seen.unchecked.at(0).remedy, HasSubstr("--device gpu on an sm_90 GPU"));
  run("wobble.b32 %r0, [%a];");
  EXPECT_THAT(seen.unchecked.at(0).remedy, testing::Not(HasSubstr("--device gpu")));
}

}  // namespace
}  // namespace tilefuzz::cpu
