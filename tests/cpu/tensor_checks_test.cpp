// The rules for tensor memory's allocations, addresses and descriptors, each from both sides.
#include "tensor_checks_fixture.hpp"

namespace tilefuzz::cpu {
namespace {

TEST_F(TensorChecks, ColumnsMustBeAllocated) {
  EXPECT_EQ(verdict_on(store("%own+127") + wait_for_stores), "");
  EXPECT_EQ(verdict_on(store("%own+128")), "out-of-bounds tensor");
  EXPECT_THAT(finding().message,
              HasSubstr("column 128, but the block has allocated only columns 0-127"));
  const TensorPicture picture = finding().tensor_memory.value_or(TensorPicture{});
  EXPECT_EQ(picture.allocated.at(0).columns, 128);
  EXPECT_EQ(picture.at_fault.at(0).first_column, 128);
  EXPECT_EQ(verdict_on(load("%own+512")), "out-of-bounds tensor");
  EXPECT_THAT(finding().message, HasSubstr("has only 512 columns"));
  EXPECT_EQ(verdict_on("sub.u32 %r1, %own, 1;" + load("%r1")), "out-of-bounds tensor");
  EXPECT_THAT(finding().message, HasSubstr("1 column before column 0"));
  EXPECT_EQ(verdict_on(fill() + product("%base+120") + finish()), "out-of-bounds tensor");
  EXPECT_THAT(finding().message, HasSubstr("columns 128-135"));
}

TEST_F(TensorChecks, FreedColumnsAreNotUsedOrFreedAgain) {
  const std::string freed = prologue() + allocation() + release() + kSync;
  EXPECT_EQ(whole_verdict(freed + store()), "use-after-free tensor");
  EXPECT_EQ(whole_verdict(freed + release()), "use-after-free tensor");
  EXPECT_EQ(whole_verdict(freed + allocation() + store() + wait_for_stores + kSync + release()),
            "");
}

TEST_F(TensorChecks, AWarpReachesOnlyItsQuarterWhichLaneZeroAlsoNames) {
  EXPECT_EQ(verdict_on(store("%base") + load() + wait_for_loads + output), "");
  EXPECT_EQ(verdict_on(store("%own+0x40000000") + wait_for_stores), "");
  EXPECT_EQ(verdict_on("@%first " + store("%base+0x200000")), "out-of-bounds tensor");
  EXPECT_THAT(finding().message, HasSubstr("lane 32, but warp 0 can reach only lanes 0-31"));
  EXPECT_EQ(verdict_on(store("%own+0x100000")), "misaligned tensor");
}

TEST_F(TensorChecks, TheThreadsOfAWarpGiveOneAddress) {
  EXPECT_EQ(verdict_on("add.u32 %r1, %own, %t;" + store("%r1")), "barrier-misuse tensor");
}

TEST_F(TensorChecks, AllColumnsAreFreedBeforeExit) {
  EXPECT_EQ(whole_verdict(prologue() + allocation()), "leak tensor");
  EXPECT_EQ(whole_verdict(prologue() + allocation() + release(64)), "leak tensor");
  EXPECT_THAT(finding().message, HasSubstr("columns 64-127"));
}

TEST_F(TensorChecks, AllocationsKeepTheirRules) {
  EXPECT_EQ(whole_verdict(prologue() + allocation(96)), "trap tensor");
  const std::string another =
      "@%first tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [tiles], ";
  EXPECT_EQ(verdict_on(another + "256;"), "barrier-misuse tensor");
  EXPECT_THAT(finding().message, HasSubstr("may not grow"));
  EXPECT_EQ(
      verdict_on("tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;" + another + "32;"),
      "barrier-misuse tensor");
  EXPECT_EQ(verdict_on("tcgen05.relinquish_alloc_permit.cta_group::2.sync.aligned;"),
            "barrier-misuse tensor");
}

TEST_F(TensorChecks, AFreeStartsWhereAnAllocationDoes) {
  EXPECT_EQ(whole_verdict(prologue() + allocation(64) + kSync +
                          "@%first tcgen05.dealloc.cta_group::1.sync.aligned.b32 32, 32;"),
            "trap tensor");
  EXPECT_THAT(finding().message, HasSubstr("column 32, where no allocation starts"));
  EXPECT_EQ(whole_verdict(prologue() + allocation() + kSync + "add.u32 %base, %base, 0x200000;" +
                          release()),
            "trap tensor");
  EXPECT_FALSE(is_error(finding()));
}

TEST_F(TensorChecks, AnOverrunDoesNotPassInTheNextAllocation) {
  const auto with_two = [&](std::uint32_t columns, const std::string& use) {
    return whole_verdict(prologue() + allocation(columns) + "mov.u32 %r3, %base;" + kSync +
                         allocation(columns) + use + wait_for_stores + kSync + release(columns) +
                         "mov.u32 %base, %r3;" + release(columns));
  };
  EXPECT_EQ(with_two(32, store("%r3+31") + store("%base+31")), "");
  EXPECT_EQ(with_two(32, store("%r3+32")), "out-of-bounds tensor");
  EXPECT_EQ(with_two(256, "tcgen05.st.sync.aligned.32x32b.x2.b32 [%r3+255], {%t, %t};"),
            "out-of-bounds tensor");
  EXPECT_THAT(finding().message, HasSubstr("its allocation ends at column 255"));
}

TEST_F(TensorChecks, AnAllocationWaitsForColumnsToBeFreed) {
  const std::string start = prologue() + allocation(512) + kSync + R"(
    @%first tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [tiles], 32;)";
  EXPECT_EQ(whole_verdict(start + kSync), "deadlock tensor");
  EXPECT_THAT(finding().message, HasSubstr("for 32 columns"));
  EXPECT_EQ(whole_verdict(start +
                          "setp.eq.u32 %p1, %warp, 1;"
                          "@%p1 tcgen05.dealloc.cta_group::1.sync.aligned.b32 %base, 512;" +
                          kSync + release(32)),
            "");
}

TEST_F(TensorChecks, DescriptorsMustBeValid) {
  const auto with = [&](std::uint32_t instruction, const std::string& change = "") {
    return verdict_on(
        fill() + change +
        fmt::format(
            "@%issuer tcgen05.mma.cta_group::1.kind::f16 [%base], %a_tile, %b_tile, {}, %no;",
            instruction) +
        finish());
  };
  EXPECT_EQ(with(shape(128, 8, kIntoF32)), "");
  for (const std::uint32_t invalid :
       {shape(96, 8, kIntoF32), shape(256, 16, kIntoF32), shape(128, 0, kIntoF32),
        shape(128, 264, kIntoF32), shape(128, 8, types(1, 1)),
        shape(128, 8, kIntoF32 | types(2, 0)), shape(128, 8, kIntoF32 | 4)}) {
    EXPECT_EQ(with(invalid), "bad-tensor-map tensor") << std::hex << invalid;
  }
  for (const std::uint32_t unassigned : {1U << 6, types(0, 1)}) {
    EXPECT_EQ(with(shape(128, 8, kIntoF32 | unassigned)), "bad-tensor-map tensor");
    EXPECT_FALSE(is_error(finding()));
  }
  for (const int bit : {46, 52, 55}) {
    EXPECT_EQ(
        with(shape(128, 8, kIntoF32), fmt::format("xor.b64 %b_tile, %b_tile, {};", 1ULL << bit)),
        "bad-tensor-map tensor");
    EXPECT_THAT(finding().message, HasSubstr("the descriptor of B"));
  }
  EXPECT_EQ(with(shape(128, 8, kIntoF32), "add.u64 %a_tile, %a_tile, 1600;"),
            "out-of-bounds shared");
}

TEST_F(TensorChecks, SparseMetadataMustBeValidWhereItPlacesAValue) {
  const auto with = [&](const char* metadata, const char* first_word) {
    return verdict_on(
        store("%own+64", metadata) + wait_for_stores + fill() +
        fmt::format("@%issuer st.shared.u32 [tiles], {}; fence.proxy.async;", first_word) +
        fmt::format("@%issuer tcgen05.mma.sp.cta_group::1.kind::f16 [%base], %a_tile, %b_tile, "
                    "[%base+64], {}, %no;",
                    shape(128, 8, kIntoF32 | 4)) +
        finish());
  };
  EXPECT_EQ(with("0x44444444", "0x3c00"), "");
  EXPECT_EQ(with("0", "0"), "");
  EXPECT_EQ(with("0", "0x3c00"), "bad-tensor-map tensor");
  EXPECT_THAT(finding().message, HasSubstr("row 0 of A has the sparse metadata 0b0000"));
}

}  // namespace
}  // namespace tilefuzz::cpu
