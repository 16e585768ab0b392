// cp.async, mbarriers, bulk copies and tensor copies.
#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "copy_fixture.hpp"

namespace tilefuzz::cpu {
namespace {

class ThreadCopies : public KernelTest {
 protected:
  void SetUp() override {
    config.block = {1, 1, 1};
    declarations = ".shared .align 16 .b8 tile[32];";
  }
};

TEST_F(ThreadCopies, DataArrivesOnlyWithItsGroup) {
  const std::uint64_t output = allocate(16);
  const std::string result = verdict(R"(
    cp.async.ca.shared.global [tile], [%b], 4; cp.async.commit_group;
    cp.async.ca.shared.global [tile+4], [%b+4], 4; cp.async.commit_group;
    cp.async.wait_group 1; ld.shared.v2.u32 {%r0, %r1}, [tile];
    cp.async.wait_all; ld.shared.v2.u32 {%r2, %r3}, [tile];
    st.global.v4.u32 [%a], {%r0, %r1, %r2, %r3};)",
                                     {output, holding({5, 6})});
  EXPECT_EQ(result, "race shared");
  EXPECT_THAT(words_at(output, 4), ElementsAre(5, 0, 5, 6));
}

TEST_F(ThreadCopies, TheSourceSizeDecidesWhatIsReadAndTheRestIsZero) {
  const auto copy = [&](std::uint64_t source, int size_bytes) {
    const std::uint64_t output = allocate(16);
    run(fmt::format("st.shared.v4.u32 [tile], {{9, 9, 9, 9}};"
                    "cp.async.cg.shared.global [tile], [%b], 16, {}; cp.async.wait_all;"
                    "ld.shared.v4.u32 {{%r0, %r1, %r2, %r3}}, [tile];"
                    "st.global.v4.u32 [%a], {{%r0, %r1, %r2, %r3}};",
                    size_bytes),
        {output, source});
    return words_at(output, 4);
  };
  EXPECT_THAT(copy(holding({1, 2}), 8), ElementsAre(1, 2, 0, 0));
  EXPECT_THAT(seen.findings, IsEmpty());
  EXPECT_THAT(copy(3, 0), Each(0));
  EXPECT_THAT(seen.findings, IsEmpty());
  EXPECT_THAT(copy(holding({1, 2}), 12), Each(0));
  EXPECT_EQ(finding().kind, Kind::OutOfBounds);
}

TEST_F(ThreadCopies, EachSideHasItsRules) {
  const std::uint64_t source = allocate(64);
  EXPECT_EQ(verdict("cp.async.cg.shared.global [tile+16], [%a], 16, 16;", {source}), "");
  EXPECT_EQ(verdict("cp.async.cg.shared.global [tile+32], [%a], 16;", {source}),
            "out-of-bounds shared");
  EXPECT_EQ(verdict("cp.async.cg.shared.global [tile+8], [%a], 16;", {source}),
            "misaligned shared");
  EXPECT_EQ(verdict("cp.async.cg.shared.global [tile], [%a+8], 16, 8;", {source}),
            "misaligned global");
  EXPECT_EQ(verdict("cp.async.ca.shared.global [tile], [%a], 8, 12;", {source}),
            "out-of-bounds global");
  EXPECT_EQ(verdict("setp.eq.u32 %p0, %t, 0; cp.async.cg.shared.global [tile], [%a], 16, %p0;"),
            "");
}

class Mbarriers : public KernelTest {
 protected:
  void SetUp() override {
    config.block = {1, 1, 1};
    declarations = ".shared .b64 full;";
  }

  // Whether the first phase of a barrier for two arrivals has ended after `steps`.
  bool ends_phase(const std::string& steps) {
    return results("mbarrier.init.shared.b64 [full], 2;" + steps +
                   "mbarrier.test_wait.parity.shared.b64 %p0, [full], 0; selp.u32 %r0, 1, 0, %p0;")
               [0] == 1;
  }
};

TEST_F(Mbarriers, APhaseEndsWhenArrivalsAndBytesAreBothIn) {
  const std::string arrive = "mbarrier.arrive.shared.b64 _, [full];";
  const std::string expect = "mbarrier.arrive.expect_tx.shared.b64 _, [full], 64;";
  const std::string complete = "mbarrier.complete_tx.shared.b64 [full], 64;";
  EXPECT_FALSE(ends_phase(arrive));
  EXPECT_TRUE(ends_phase(arrive + arrive));
  EXPECT_FALSE(ends_phase(arrive + expect));
  EXPECT_TRUE(ends_phase(arrive + expect + complete));
  EXPECT_TRUE(ends_phase(complete + arrive + expect));
  EXPECT_FALSE(ends_phase(arrive + "cp.async.mbarrier.arrive.shared.b64 [full];"));
  EXPECT_TRUE(ends_phase(arrive + "cp.async.mbarrier.arrive.noinc.shared.b64 [full];"));
}

TEST_F(Mbarriers, ADroppedArrivalIsNotExpectedAgain) {
  EXPECT_THAT(results(R"(
    mbarrier.init.shared.b64 [full], 3; mbarrier.arrive_drop.shared.b64 _, [full];
    mbarrier.arrive.shared.b64 %d0, [full], 2; mbarrier.test_wait.shared.b64 %p0, [full], %d0;
    mbarrier.arrive.noComplete.shared.b64 %d1, [full], 1; mbarrier.pending_count.b64 %r0, %d1;
    @%p0 add.u32 %r0, %r0, 10;)"),
              ElementsAre(12));
}

TEST_F(Mbarriers, APhaseThatCannotEndIsADeadlockThatSaysWhatItLacks) {
  ASSERT_EQ(verdict(R"(
    mbarrier.init.shared.b64 [full], 2; mbarrier.arrive.expect_tx.shared.b64 _, [full], 64;
    .loc 1 12 0
    wait: mbarrier.try_wait.parity.shared.b64 %p0, [full], 0; @!%p0 bra wait;)"),
            "deadlock");
  EXPECT_THAT(finding().message,
              HasSubstr("expected 2 arrivals, 1 came, and expected 64 bytes, 0 arrived"));
  EXPECT_EQ(finding().stack.at(0).line, 12);
}

TEST_F(Mbarriers, ABadBarrierStopsTheLaunch) {
  EXPECT_EQ(run("mbarrier.init.shared.b64 [full+4], 1;"), LaunchStatus::Stopped);
  EXPECT_EQ(finding().kind, Kind::Misaligned);
}

TEST_F(BulkCopies, SizeAndAddressesAreMultiplesOf16AndNothingIsClipped) {
  const auto copy = [&](int offset, std::uint32_t size_bytes, std::uint64_t source) {
    return load(fmt::format("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                            "[tile+{}], [%b], {}, [full]",
                            offset, size_bytes),
                size_bytes, source);
  };
  EXPECT_EQ(copy(0, 16, holding(counting(4))), "");
  EXPECT_THAT(tile_start(5), ElementsAre(0, 1, 2, 3, ~0U));
  EXPECT_EQ(copy(0, 24, allocate(64)), "misaligned shared");
  EXPECT_EQ(copy(0, 16, allocate(64) + 8), "misaligned global");
  EXPECT_EQ(copy(2032, 32, allocate(64)), "out-of-bounds shared");
  EXPECT_EQ(copy(0, 32, allocate(31)), "out-of-bounds global");
  EXPECT_THAT(finding().consequences, IsEmpty()) << "the refused copy still credits its barrier";
  EXPECT_THAT(tile, Each(~0U));
}

TEST_F(BulkCopies, AReductionCombinesEachElement) {
  const std::uint64_t sums = holding({1, 200, 3, 400});
  EXPECT_EQ(
      store("cp.reduce.async.bulk.global.shared::cta.bulk_group.max.u32 [%b], [tile], 16", sums),
      "");
  EXPECT_THAT(words_at(sums, 4), ElementsAre(100, 200, 102, 400));
}

TEST_F(BulkCopies, APrefetchNeedOnlyBeAligned) {
  EXPECT_EQ(verdict("cp.async.bulk.prefetch.L2.global [%a+4096], 64;", {allocate(16)}), "");
  EXPECT_EQ(verdict("cp.async.bulk.prefetch.L2.global [%a+8], 64;", {allocate(128)}),
            "misaligned global");
}

TEST_F(TensorCopies, ALoadFillsWhatIsClippedOnEitherSide) {
  shadow::TensorMap map = map_of({8, 2}, {8, 2});
  EXPECT_EQ(load_box(map, {4, -1}), "");
  EXPECT_THAT(tile_start(17), ElementsAre(0, 0, 0, 0, 0, 0, 0, 0, 4, 5, 6, 7, 0, 0, 0, 0, ~0U));
  EXPECT_EQ(load_box(map, {-4, 1}), "");
  EXPECT_THAT(tile_start(9), ElementsAre(0, 0, 0, 0, 8, 9, 10, 11, 0));
  map.data_type = 7;
  map.nan_fill = 1;
  EXPECT_EQ(load_box(map, {64, 0}), "");
  EXPECT_TRUE(std::isnan(std::bit_cast<float>(tile[15])));
}

TEST_F(TensorCopies, EveryRankAndElementStrideFindsItsRows) {
  EXPECT_EQ(load_box(map_of({16}, {4}), {8}), "");
  EXPECT_THAT(tile_start(4), ElementsAre(8, 9, 10, 11));
  shadow::TensorMap map = map_of({4, 5, 2, 2, 3}, {4, 3, 1, 1, 2});
  map.element_strides[1] = 2;
  EXPECT_EQ(load_box(map, {0, 1, 1, 0, 1}), "");
  EXPECT_THAT((Words{tile[0], tile[4], tile[8], tile[12], tile[16]}),
              ElementsAre(104, 112, 184, 192, ~0U));
}

TEST_F(TensorCopies, EachSwizzleFollowsTheAddressBits) {
  for (const std::uint32_t span_bytes : {32, 64, 128}) {
    const std::uint32_t width = span_bytes / 4;
    shadow::TensorMap map = map_of({width, 8}, {width, 8});
    map.swizzle_bytes = span_bytes;
    ASSERT_EQ(load_box(map, {0, 0}, 128), "");
    for (std::uint32_t element = 0; element < 8 * width; ++element) {
      const std::uint32_t address = 128 + 4 * element;
      const std::uint32_t turn = address / 128 % (span_bytes / 16);
      ASSERT_EQ(tile[(address ^ (16 * turn)) / 4], element) << span_bytes;
    }
  }
}

TEST_F(TensorCopies, AStoreUndoesTheSwizzleAndDropsWhatIsClipped) {
  shadow::TensorMap map = map_of({8, 6}, {8, 8});
  map.swizzle_bytes = 32;
  EXPECT_EQ(store_box(map, 0, 1), "");
  const Words tensor = words_at(map.base, 48);
  EXPECT_THAT((Words{tensor[7], tensor[8], tensor[40], tensor[44]}), ElementsAre(7, 100, 136, 132));
}

TEST_F(TensorCopies, AStoreCanSpillPastARaggedRow) {
  shadow::TensorMap map = map_of({8, 1}, {8, 1});
  map.dimensions[0] = 6;
  EXPECT_EQ(store_box(map, 0, 0), "");
  EXPECT_EQ(words_at(map.base, 8), counting(8, 100));
  map.base = allocate(24);
  EXPECT_EQ(store_box(map, 0, 0), "out-of-bounds global");
  EXPECT_EQ(load_box(map, {0, 0}), "");
}

TEST_F(TensorCopies, TheBoxKeepsTheRulesOfBothSides) {
  shadow::TensorMap map = map_of({32, 16}, {32, 16});
  EXPECT_EQ(load_box(map, {0, 0}), "");
  EXPECT_EQ(load_box(map, {0, 0}, 128), "out-of-bounds shared");
  EXPECT_EQ(load_box(map, {0, 0}, 64), "misaligned shared");
  EXPECT_EQ(load_box(map, {1, 0}), "misaligned global");
  EXPECT_EQ(store_box(map, 0, -1), "out-of-bounds global");
  map.dimensions[1] = 17;
  EXPECT_EQ(load_box(map, {0, 0}), "");
  EXPECT_EQ(load_box(map, {0, 1}), "out-of-bounds global");
  EXPECT_THAT(finding().consequences, IsEmpty()) << "the refused copy still credits its barrier";
  machine.memory().free(map.base, {});
  EXPECT_EQ(load_box(map, {0, 0}), "use-after-free global");
}

TEST_F(TensorCopies, TheMapItselfIsJudged) {
  const shadow::TensorMap map = map_of({4, 4}, {4, 4});
  EXPECT_EQ(load_box(map, {0}), "bad-tensor-map global");
  EXPECT_EQ(load(box_load({0, 0}), 64, allocate(128)), "bad-tensor-map global");
  EXPECT_EQ(
      load(".local .align 64 .b8 copy[128]; cvta.local.u64 %b, copy;" + box_load({0, 0}), 64, 0),
      "bad-tensor-map local");
  EXPECT_EQ(load("ld.global.u64 %d0, [%b+8]; xor.b64 %d0, %d0, 0x200000;"
                 "st.global.u64 [%b+8], %d0; fence.proxy.tensormap::generic.release.gpu;"
                 "fence.proxy.tensormap::generic.acquire.gpu [%b], 128;" +
                     box_load({0, 0}),
                 64, encoded(map)),
            "");
}

TEST_F(TensorCopies, AReductionUsesTheTypeOfItsMap) {
  const shadow::TensorMap map = map_of({4}, {4});
  EXPECT_EQ(store("cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.tile.bulk_group "
                  "[%b, {0}], [tile]",
                  encoded(map)),
            "");
  EXPECT_THAT(words_at(map.base, 4), ElementsAre(100, 102, 104, 106));
}

TEST_F(TensorCopies, AKernelCanBuildAMapFromZeroes) {
  const std::string build = fmt::format(R"(
    .shared .align 128 .b8 draft[128];
    tensormap.replace.tile.global_address.shared::cta.b1024.b64 [draft], {};
    tensormap.replace.tile.rank.shared::cta.b1024.b32 [draft], 1;
    tensormap.replace.tile.elemtype.shared::cta.b1024.b32 [draft], 2;
    tensormap.replace.tile.box_dim.shared::cta.b1024.b32 [draft], 0, 4;
    tensormap.replace.tile.box_dim.shared::cta.b1024.b32 [draft], 1, 2;
    tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [draft], 0, 8;
    tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [draft], 1, 2;
    tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [draft], 0, 32;
    tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned
        [%b], [draft], 128;)",
                                        holding(counting(16)));
  EXPECT_EQ(load(build + box_load({4, 0}), 32, allocate(128)), "");
  EXPECT_THAT(tile_start(8), ElementsAre(4, 5, 6, 7, 12, 13, 14, 15));
}

}  // namespace
}  // namespace tilefuzz::cpu
