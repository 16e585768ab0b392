// What the guards check of Blackwell's instructions, and what they say that they do not.
#include "verdict.hpp"

namespace tilefuzz::gpu {
namespace {

class OnSm100 : public Verdict {
 protected:
  OnSm100() : Verdict("sm_100a") { declarations = kTile; }

  std::vector<Unchecked> unchecked_in(const std::string& body) {
    const ptx::Module module = ptx::parse(kernel_text(declarations, body, target));
    return guard_module(module, options).sites.kernels.at("k").unchecked;
  }
};

class OnSm120 : public Verdict {
 protected:
  OnSm120() : Verdict("sm_120a") { declarations = kTile; }
};

INSTANTIATE_TEST_SUITE_P(Guards, OnSm100, testing::Bool());
INSTANTIATE_TEST_SUITE_P(Guards, OnSm120, testing::Bool());

// %r2 is the address of 32 columns, which is stored `%b` bytes into the tile.
std::string with_columns(const std::string& body) {
  return kIntoTile + R"(tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%r0], 32;
      bar.sync 0; ld.shared.u32 %r2, [%r0];)" +
         body + "tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r2, 32;";
}

TEST_P(OnSm100, AWideVectorLeavesOutItsSinks) {
  const std::string whole = "ld.global.v4.b64 {%d0, %d1, %d2, %d3}, [%a];";
  EXPECT_EQ(of(whole, {allocate(32)}), "");
  EXPECT_EQ(of(whole, {allocate(24)}), "out-of-bounds global");
  EXPECT_EQ(of(whole, {allocate(64) + 16}), "misaligned global");
  EXPECT_EQ(of("ld.global.v4.b64 {%d0, %d1, %d2, _}, [%a];", {allocate(24)}), "");
}

TEST_P(OnSm100, AnAllocationStoresItsAddress) {
  EXPECT_EQ(of(with_columns(""), {0, 508}), "");
  EXPECT_EQ(of(with_columns(""), {0, 512}), "out-of-bounds shared");
  EXPECT_EQ(of(with_columns(""), {0, 2}), "misaligned shared");
}

TEST_P(OnSm100, ACommitNamesItsBarrierInAnyOfThreeWays) {
  for (const char* commit : {".shared::cluster.b64 [%r0];", ".b64 [%d0];", ".b64 [%d1];"}) {
    const std::string body = kOneThread + kIntoTile + R"(
        cvt.u64.u32 %d0, %r0; cvta.shared.u64 %d1, %d0; mbarrier.init.shared.b64 [tile+504], 1;
        tcgen05.commit.cta_group::1.mbarrier::arrive::one)" +
                             commit + R"(
        wait: mbarrier.try_wait.parity.shared.b64 %p1, [tile+504], 0; @!%p1 bra wait;)";
    EXPECT_EQ(of(body, {0, 504}), "") << commit;
    EXPECT_EQ(of(body, {0, 512}), "out-of-bounds shared") << commit;
  }
}

TEST_P(OnSm100, ValuesPassThroughTensorMemoryToAGuardedStore) {
  const std::string body = with_columns(R"(
      tcgen05.st.sync.aligned.32x32b.x1.b32 [%r2], {%t}; tcgen05.wait::st.sync.aligned;
      tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r3}, [%r2]; tcgen05.wait::ld.sync.aligned;
      st.global.u32 [%mine], %r3;)");
  const std::uint64_t output = allocate(128);
  EXPECT_THAT(run_guarded(body, {output}), IsEmpty());
  EXPECT_THAT(words_at(output + 120, 2), ElementsAre(30, 31));
  EXPECT_EQ(of(body, {allocate(124)}), "out-of-bounds global");
}

TEST_P(OnSm100, ACopyForAPairSignalsTheEvenBlock) {
  config.block = {1, 1, 1};
  config.grid = {2, 1, 1};
  config.cluster = cpu::Dim3{2, 1, 1};
  const std::string body = kIntoTile + R"(
      mov.u32 %r2, %cluster_ctarank; setp.eq.u32 %p0, %r2, 0;
      mov.u32 %r3, bar; and.b32 %r3, %r3, 0xFEFFFFFF; mbarrier.init.shared.b64 [bar], 1;
      @%p0 mbarrier.arrive.expect_tx.shared.b64 %d0, [bar], 512;
      fence.proxy.async; barrier.cluster.arrive; barrier.cluster.wait;
      cp.async.bulk.tensor.2d.cta_group::2.shared::cluster.global.mbarrier::complete_tx::bytes
          [%r0], [%a, {0, 0}], [%r3];
      @!%p0 bra done;
      wait: mbarrier.try_wait.parity.shared.b64 %p1, [bar], 0; @!%p1 bra wait;
      done: barrier.cluster.arrive; barrier.cluster.wait;)";
  EXPECT_EQ(of(body, {tensor_map(allocate(256), 4), 256}), "");
  EXPECT_EQ(of(body, {tensor_map(allocate(256), 4), 384}), "out-of-bounds shared");
  EXPECT_EQ(of(body, {tensor_map(allocate(128), 4), 256}), "out-of-bounds global");
}

TEST_P(OnSm100, TensorMemoryAndGathersAreLeftToTheCpuDevice) {
  EXPECT_THAT(unchecked_in("ld.global.v4.b64 {%d0, %d1, %d2, %d3}, [%a];"), IsEmpty());
  for (const char* body :
       {"tcgen05.mma.cta_group::1.kind::f16 [%r2], %b, %c, %r3, %p1;"
        "tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r3}, [%r2];",
        "cp.async.bulk.tensor.2d.shared::cluster.global.tile::gather4.mbarrier::complete_tx::bytes"
        " [tile], [%b, {0, 1, 2, 3, 4}], [bar];"}) {
    const std::vector<Unchecked> unchecked = unchecked_in(body);
    ASSERT_EQ(unchecked.size(), 1) << body;
    EXPECT_THAT(unchecked.front().remedy, HasSubstr("--device cpu"));
  }
}

TEST_P(OnSm120, TheReplyToACancelHasSixteenBytes) {
  const std::string body = expecting(
      16,
      "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128"
      " [%r0], [bar];");
  EXPECT_EQ(of(body, {0, 496}), "");
  EXPECT_EQ(of(body, {0, 512}), "out-of-bounds shared");
  EXPECT_EQ(of(body, {0, 8}), "misaligned shared");
}

TEST_P(OnSm120, AMatrixOfBytesHasSixteenRows) {
  const std::string body = kIntoTile + R"(mad.lo.u32 %r0, %t, 16, %r0;
      ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {%r2, %r3}, [%r0];)";
  EXPECT_EQ(of(body, {0, 256}), "");
  EXPECT_EQ(of(body, {0, 272}), "out-of-bounds shared");
}

TEST_P(OnSm120, ABulkZeroHasItsSizeInAnOperand) {
  const std::string body = kOneThread + "st.bulk.weak.shared::cta [tile], %b, 0;";
  EXPECT_EQ(of(body, {0, 512}), "");
  EXPECT_EQ(of(body, {0, 520}), "out-of-bounds shared");
}

}  // namespace
}  // namespace tilefuzz::gpu
