#include "ptx/isa/footprint.hpp"

#include <gmock/gmock.h>

#include "fixtures.hpp"

namespace tilefuzz::ptx {
namespace {

using testing::IsEmpty;

Footprints footprints(const std::string& instruction, const std::string& target = "sm_90a") {
  const Module module = kernel_with(instruction + ";", target);
  return footprints_of(instructions_of(module.functions[0])[0], module.functions[0], module);
}

Footprint footprint(const std::string& instruction, std::size_t index = 0) {
  return footprints(instruction).accesses.at(index);
}

// "write shared 16/16 @0": direction, space, size (#n is an operand), alignment and address
// operand.
std::string summary(const std::string& instruction) {
  constexpr std::array<const char*, 3> kDirections = {"read ", "write ", "update "};
  constexpr std::array<const char*, 6> kShapes = {"", "lines ", "map ", "box ", "box ", "matrix "};
  const Footprints result = footprints(instruction);
  std::string text = result.unchecked_reason;
  for (const Footprint& access : result.accesses) {
    if (!text.empty()) text += ", ";
    text += kDirections[static_cast<int>(access.direction)];
    text += access.is_mbarrier ? "barrier " : kShapes[static_cast<int>(access.shape)];
    text += std::string(name_of(access.space)) + (access.cluster ? "::cluster " : " ");
    text += access.size_operand ? "#" + std::to_string(*access.size_operand)
                                : std::to_string(access.size_bytes);
    text += "/" + std::to_string(access.alignment) + " @" + std::to_string(access.operand);
  }
  return text;
}

bool allows(const Footprint& access, Space space) {
  return (access.allowed_spaces & space_bit(space)) != 0;
}

TEST(Footprint, LoadsAndStoresAlignToTheirWholeSize) {
  EXPECT_EQ(summary("ld.global.nc.v4.f32 {%r1, %r2, %r3, %r4}, [%rd1]"), "read global 16/16 @1");
  EXPECT_EQ(summary("st.local.u8 [%rd1], %rs1"), "write local 1/1 @0");
  EXPECT_EQ(summary("st.shared::cluster.b16 [%r1], %rs1"), "write shared::cluster 2/2 @0");
  EXPECT_EQ(summary("ldu.global.b64 %rd1, [%rd1]"), "read global 8/8 @1");
  EXPECT_EQ(summary("add.s32 %r1, %r1, 1"), "");
}

TEST(Footprint, AGenericAddressMayLeadOnlyWhereTheInstructionWorks) {
  EXPECT_TRUE(allows(footprint("ld.b32 %r1, [%rd1]"), Space::Const));
  EXPECT_FALSE(allows(footprint("st.b32 [%rd1], %r1"), Space::Const));
  EXPECT_FALSE(allows(footprint("st.b32 [%rd1], %r1"), Space::Param));
  EXPECT_FALSE(allows(footprint("atom.add.u32 %r1, [%rd1], 1"), Space::Local));
  EXPECT_TRUE(allows(footprint("red.add.f32 [%rd1], %r1"), Space::Shared));
  EXPECT_FALSE(allows(footprint("red.add.v2.f32 [%rd1], {%r1, %r2}"), Space::Shared));
}

TEST(Footprint, AWidenedLoadCountsOnlyItsUsedBytes) {
  const Footprint access =
      footprint(R"(.pragma "used_bytes_mask 4080"; ld.v2.b64 {%rd1, %rd2}, [%rd1])");
  EXPECT_EQ(access.first_used_byte, 4);
  EXPECT_EQ(access.size_bytes, 8);
  EXPECT_EQ(access.alignment, 16);
}

TEST(Footprint, AParameterNeedsACheckUnlessItIsNamedAndInRange) {
  EXPECT_EQ(summary("ld.param.b64 %rd1, [block+24]"), "");
  EXPECT_EQ(summary("ld.param.b64 %rd1, [block+32]"), "read param 8/8 @1");
  EXPECT_EQ(summary("ld.param.b64 %rd1, [%rd1]"), "read param 8/8 @1");
}

TEST(Footprint, AtomicsReadAndWrite) {
  EXPECT_EQ(summary("atom.global.cas.b64 %rd1, [%rd1], 0, 1"), "update global 8/8 @1");
  EXPECT_EQ(summary("red.shared.add.noftz.f16x2 [%r1], %r2"), "update shared 4/4 @0");
}

TEST(Footprint, MatrixRowsComeFromEightLanesPerMatrix) {
  const std::string x1 = "ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%r1}, [%r2]";
  EXPECT_EQ(summary(x1), "read shared 16/16 @1");
  EXPECT_EQ(footprint(x1).lanes, 0xff);
  EXPECT_TRUE(footprint(x1).collective);
  EXPECT_EQ(footprint("stmatrix.sync.aligned.x2.m8n8.b16 [%rd1], {%r1, %r2}").lanes, 0xffff);

  const Footprint spare = footprints(x1, "sm_75").accesses.at(1);
  EXPECT_EQ(spare.lanes, 0xffffff00);
  EXPECT_FALSE(spare.moves_data);
}

TEST(Footprint, WmmaLinesFollowOperandAndLayout) {
  const auto lines = [](const std::string& instruction) {
    const Footprint access = footprint(instruction);
    return std::pair<int, int>(access.lines, access.size_bytes);
  };
  EXPECT_EQ(lines("wmma.load.a.sync.aligned.row.m32n8k16.f16 {%r1}, [%rd1]"), std::pair(32, 32));
  EXPECT_EQ(lines("wmma.load.b.sync.aligned.row.m32n8k16.f16 {%r1}, [%rd1]"), std::pair(16, 16));
  EXPECT_EQ(lines("wmma.load.b.sync.aligned.col.m8n8k32.s4 {%r1}, [%rd1]"), std::pair(8, 16));
  const std::string store = "wmma.store.d.sync.aligned.col.m32n8k16.shared.f32 [%r1], {%r2}, %r3";
  EXPECT_EQ(summary(store), "write lines shared 128/16 @0");
  EXPECT_EQ(footprint(store).stride_operand, 2);
  EXPECT_EQ(footprint(store).advised_alignment, 32);
}

TEST(Footprint, AThreadsCopyMayReadLessThanItWrites) {
  const std::string copy = "cp.async.ca.shared.global";
  EXPECT_EQ(summary(copy + " [%r1], [%rd1], 8"), "write shared 8/8 @0, read global 8/8 @1");
  EXPECT_EQ(summary(copy + " [%r1], [%rd1], 16, %r2"),
            "write shared 16/16 @0, read global #3/16 @1");
  EXPECT_EQ(footprint(copy + " [%r1], [%rd1], 16, %p1", 1).ignore_operand, 3);
  EXPECT_EQ(footprint(copy + ".L2::cache_hint [%r1], [%rd1], 16, %rd2", 1).size_operand,
            std::nullopt);
}

TEST(Footprint, BulkCopiesMoveMultiplesOf16) {
  EXPECT_EQ(summary("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                    " [%r1], [%rd1], %r2, [%r3]"),
            "update barrier shared::cluster 8/8 @3, write shared::cluster #2/16 @0, read global "
            "#2/16 @1");
  const std::string reduce =
      "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%rd1], [%r1], 32";
  EXPECT_EQ(summary(reduce), "update global #2/16 @0, read shared #2/16 @1");
  EXPECT_EQ(footprint(reduce).size_multiple, 16);
}

TEST(Footprint, ATensorCopyTouchesItsMapAndBothSidesOfItsBox) {
  const std::string load =
      "cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes"
      " [%r1], [%rd1, {%r2, %r3}], [%r4]";
  EXPECT_EQ(summary(load),
            "update barrier shared 8/8 @2, read map generic 128/64 @1, "
            "write box shared 0/128 @0, read box global 0/16 @1");
  EXPECT_EQ(footprint(load, 1).tensor_rank, 2);
  EXPECT_TRUE(allows(footprint(load, 1), Space::Param));
  EXPECT_FALSE(allows(footprint(load, 1), Space::Local));
  EXPECT_EQ(footprint(load, 2).map_operand, 1);
  EXPECT_EQ(
      summary(
          "cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.bulk_group [%rd1, {%r2}], [%r1]"),
      "read map generic 128/64 @0, read box shared 0/128 @1, update box global 0/16 @0");
}

TEST(Footprint, MapEditsCoverTheWholeMap) {
  EXPECT_EQ(summary("tensormap.replace.tile.rank.shared::cta.b1024.b32 [%r1], 1"),
            "update shared 128/64 @0");
  EXPECT_EQ(summary("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu"
                    ".sync.aligned [%rd1], [%r1], 128"),
            "write global 128/64 @0, read shared 128/64 @1");
  EXPECT_EQ(summary("fence.proxy.tensormap::generic.acquire.gpu [%rd1], 128"), "");
}

TEST(Footprint, PrefetchesMayRunOutOfBounds) {
  EXPECT_EQ(summary("prefetch.global.L2 [%rd1]"), "");
  EXPECT_EQ(summary("prefetch.param.tensormap [%rd1]"), "read map param 128/64 @0");
  EXPECT_EQ(summary("cp.async.bulk.prefetch.tensor.1d.L2.global [%rd1, {%r1}]"),
            "read map generic 128/64 @0");
  EXPECT_EQ(summary("cp.async.bulk.prefetch.L2.global [%rd1], %r1"), "read global #1/16 @0");
  EXPECT_FALSE(footprint("cp.async.bulk.prefetch.L2.global [%rd1], %r1").check_bounds);
  EXPECT_FALSE(footprint("applypriority.global.L2::evict_normal [%rd1], 128").check_bounds);
}

TEST(Footprint, OtherStores) {
  EXPECT_EQ(summary("st.async.shared::cluster.mbarrier::complete_tx::bytes.b64 [%r1], %rd1, [%r2]"),
            "update barrier shared::cluster 8/8 @2, write shared::cluster 8/8 @0");
  EXPECT_EQ(summary("st.bulk.weak.shared::cta [%r1], %rd1, 0"), "write shared #1/8 @0");
  EXPECT_EQ(summary("discard.global.L2 [%rd1], 128"), "write global 128/128 @0");
}

TEST(Footprint, OnlyArrivalsMayReachAnotherBlocksBarrier) {
  EXPECT_EQ(summary("mbarrier.init.shared.b64 [%r1], 1"), "write barrier shared 8/8 @0");
  EXPECT_EQ(summary("mbarrier.arrive.b64 _, [%rd1]"), "update barrier generic::cluster 8/8 @1");
  EXPECT_EQ(summary("mbarrier.try_wait.parity.b64 %p1, [%rd1], 0"), "read barrier generic 8/8 @1");
  EXPECT_EQ(summary("cp.async.mbarrier.arrive.noinc.shared.b64 [%r1]"),
            "update barrier shared 8/8 @0");
  EXPECT_EQ(summary("mbarrier.pending_count.b64 %r1, %rd1"), "");
}

TEST(Footprint, WgmmaReadsThroughItsDescriptors) {
  const auto shapes = [](const std::string& rest) {
    std::vector<std::array<std::uint32_t, 4>> found;
    for (const Footprint& access : footprints("wgmma.mma_async" + rest).accesses) {
      const MatrixShape& shape = access.matrix;
      found.push_back({shape.rows, shape.element_bytes, shape.mn_major ? 1U : 0U, shape.k_bytes});
    }
    return found;
  };
  using Shapes = decltype(shapes(""));
  EXPECT_EQ(shapes(".m64n24k16.f32.f16.f16 {%r1}, %rd1, %rd2, %p1, 1, 1, 1, 0"),
            (Shapes{{64, 2, 1, 32}, {24, 2, 0, 32}}));
  EXPECT_EQ(shapes(".m64n8k16.f32.bf16.bf16 {%r1}, {%r2}, %rd2, %p1, 1, 1, 1"),
            (Shapes{{8, 2, 1, 32}}));
  EXPECT_EQ(shapes(".m64n8k32.f32.e4m3.e5m2 {%r1}, {%r2}, %rd2, %p1, 1, 1"),
            (Shapes{{8, 1, 0, 32}}));
  EXPECT_EQ(shapes(".sp.m64n8k16.f32.tf32.tf32 {%r1}, %rd1, %rd2, %r2, 0, %p1, 1, 1"),
            (Shapes{{64, 4, 0, 32}, {8, 4, 0, 64}}));
}

TEST(Footprint, WhatHasNoRuleIsUncheckedWithARemedy) {
  for (const auto& [instruction, reason] : std::vector<std::pair<std::string, std::string>>{
           {"multimem.st.b32 [%rd1], %r1", "multimem"},
           {"cp.async.bulk.global.shared::cta.bulk_group.cp_mask [%rd1], [%r1], 16, 1",
            "with .cp_mask"},
           {"cp.async.bulk.tensor.2d.global.shared::cta.im2col_no_offs [%rd1, {0, 0}], [%r1]",
            "this form"},
           {"cp.async.bulk.tensor.2d.global.shared::cta.tile::scatter4 [%rd1, {0, 0}], [%r1]",
            "this form"},
           {"cp.async.bulk.tensor.3d.global.shared::cta [%rd1, {0}], [%r1]", "this form"},
           {"cp.async.ca.shared.global [%r1]", "this form"},
           {"teleport.b32 [%rd1], %r1", "no memory rule"},
       }) {
    const Footprints result = footprints(instruction);
    EXPECT_THAT(result.unchecked_reason, testing::HasSubstr(reason)) << instruction;
    EXPECT_THAT(result.unchecked_remedy, testing::Not(IsEmpty()));
    EXPECT_THAT(result.accesses, IsEmpty());
  }
}

}  // namespace
}  // namespace tilefuzz::ptx
