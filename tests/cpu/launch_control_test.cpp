// clusterlaunchcontrol: which clusters are canceled, and the rules on requests and replies.
#include <fmt/format.h>

#include "kernel_fixture.hpp"

namespace tilefuzz::cpu {
namespace {

class LaunchControl : public KernelTest {
 protected:
  LaunchControl() : KernelTest("sm_100a") {
    config.block = {1, 1, 1};
    declarations = ".shared .align 16 .b8 reply[16]; .shared .b64 full; .shared .b64 empty;";
  }

  // %r1 is the parity of the next reply.
  static constexpr const char* kSetUp = R"(
    .reg .b128 %reply; mov.u32 %r1, 0; mov.u32 %r2, %cluster_ctarank; setp.eq.u32 %p2, %r2, 0;
    mbarrier.init.shared.b64 [full], 1; mbarrier.init.shared.b64 [empty], 1;
    barrier.cluster.arrive; barrier.cluster.wait;)";
  static constexpr const char* kExpect = "mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;";
  static constexpr const char* kRequest =
      "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128"
      " [reply], [full];";
  static constexpr const char* kMulticast =
      "@%p2 clusterlaunchcontrol.try_cancel.async.mbarrier::complete_tx::bytes"
      ".multicast::cluster::all.b128 [reply], [full];";
  static constexpr const char* kWait =
      "{ wait: mbarrier.try_wait.parity.shared.b64 %p0, [full], %r1; @!%p0 bra wait; }"
      "xor.b32 %r1, %r1, 1;";
  // Sets %p1 if a cluster was canceled.
  static constexpr const char* kQuery =
      "ld.shared.b128 %reply, [reply];"
      "clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %p1, %reply;";

  static std::string code(std::initializer_list<const char*> parts) {
    return fmt::format("{}{}", kSetUp, fmt::join(parts, "\n"));
  }

  // For each block of the grid, the number of the block that did its work. The loop makes each
  // tile long enough for other host threads to join in.
  Words workers(const char* request) {
    const std::uint64_t count = volume(config.grid);
    const std::uint64_t output = holding(Words(count, ~0U));
    run_clean(code({R"(
      mov.u32 %r3, %ctaid.x; mov.u32 %r4, %ctaid.y; mov.u32 %r5, %nctaid.x;
      mad.lo.u32 %r6, %r4, %r5, %r3;
      tile: mad.lo.u32 %r7, %r4, %r5, %r3; mad.wide.u32 %d0, %r7, 4, %a; st.global.u32 [%d0], %r6;
      mov.u32 %r7, 0; work: add.u32 %r7, %r7, 1; setp.lt.u32 %p3, %r7, 1000; @%p3 bra work;)",
                    kExpect, request, kWait, kQuery, R"(
      clusterlaunchcontrol.query_cancel.get_first_ctaid.v4.b32.b128 {%r3, _, _, _}, %reply;
      clusterlaunchcontrol.query_cancel.get_first_ctaid::y.b32.b128 %r4, %reply;
      add.u32 %r3, %r3, %r2;
      barrier.cluster.arrive; barrier.cluster.wait; @%p1 bra tile;)"}),
              {output});
    return words_at(output, count);
  }
};

TEST_F(LaunchControl, EvenASmallGridHasRequestsThatSucceedAndThatFail) {
  EXPECT_THAT(workers(kRequest), ElementsAre(0));
  config.grid = {2, 1, 1};
  EXPECT_THAT(workers(kRequest), ElementsAre(0, 0));
  config.grid = {3, 1, 1};
  EXPECT_THAT(workers(kRequest), ElementsAre(0, 0, 2));
  config.grid = {5, 2, 1};
  EXPECT_THAT(workers(kRequest), ElementsAre(0, 0, 0, 0, 0, 0, 0, 7, 8, 8));
}

TEST_F(LaunchControl, AnyNumberOfHostThreadsCancelsTheSameClusters) {
  config.grid = {101, 1, 1};
  const Words on_one_thread = workers(kRequest);
  config.host_threads = 3;
  EXPECT_EQ(workers(kRequest), on_one_thread);
}

TEST_F(LaunchControl, AMulticastGivesEachBlockTheFirstOfTheCanceledCluster) {
  config.grid = {4, 2, 1};
  config.cluster = {2, 1, 1};
  EXPECT_THAT(workers(kMulticast), ElementsAre(0, 1, 0, 1, 0, 1, 6, 7));
}

TEST_F(LaunchControl, ACooperativeGridHasNothingLeftToCancel) {
  config.grid = {3, 1, 1};
  config.cooperative = true;
  EXPECT_THAT(workers(kRequest), ElementsAre(0, 1, 2));
}

TEST_F(LaunchControl, TheReplyIsAnAsynchronousWriteOf16Bytes) {
  const char* use = "@%p1 st.global.u32 [%a], 1;";
  EXPECT_EQ(verdict(code({kExpect, kRequest, kWait, kQuery, use}), {allocate(4)}), "");
  EXPECT_EQ(verdict(code({kExpect, kRequest, kQuery, use, kWait}), {allocate(4)}), "race shared");
  EXPECT_EQ(verdict(code({kExpect, kRequest})), "race shared");
  EXPECT_THAT(finding().message, HasSubstr("may have exited"));
  declarations = ".shared .align 16 .b8 reply[8]; .shared .b64 full; .shared .b64 empty;";
  EXPECT_EQ(run(code({kExpect, kRequest, kWait})), LaunchStatus::Stopped);
  EXPECT_EQ(finding().kind, Kind::OutOfBounds);
}

// libcu++'s for_each_canceled_block waits like this.
TEST_F(LaunchControl, ARelaxedWaitCountsFromTheNextBarrier) {
  const auto read_after = [&](const char* barrier) {
    return verdict(code({kExpect, kRequest, R"(
      wait: mbarrier.try_wait.parity.relaxed.cta.shared.b64 %p0, [full], 0; @!%p0 bra wait;)",
                         barrier, kQuery, "@%p1 st.global.u32 [%a], 1;"}),
                   {allocate(4)});
  };
  EXPECT_EQ(read_after("bar.sync 0;"), "");
  EXPECT_EQ(read_after(""), "race shared");
}

TEST_F(LaunchControl, AReplyNeedsAProxyFenceBeforeItsPlaceIsReleased) {
  config.grid = {2, 1, 1};
  const auto reuse_after = [&](const char* fence) {
    return verdict(
        code({"next:", kExpect, kRequest, kWait, kQuery, "selp.u32 %r3, 1, 0, %p1;", fence, R"(
      mbarrier.arrive.shared.b64 %d0, [empty];
      free: mbarrier.try_wait.shared.b64 %p0, [empty], %d0; @!%p0 bra free; @%p1 bra next;)"}));
  };
  EXPECT_EQ(reuse_after("fence.proxy.async.shared::cta;"), "");
  EXPECT_EQ(reuse_after("fence.proxy.async::generic.release.sync_restrict::shared::cta.cluster;"),
            "");
  EXPECT_EQ(reuse_after(""), "race shared");
  EXPECT_FALSE(finding().is_tolerated);
  EXPECT_THAT(finding().cure, HasSubstr("fence.proxy.async"));
}

TEST_F(LaunchControl, NoRequestMayFollowAFailureThatWasSeen) {
  EXPECT_EQ(verdict(code({kExpect, kRequest, kWait, kExpect, kRequest, kWait, kQuery})), "");
  EXPECT_EQ(
      verdict(code({kExpect, kRequest, kWait, kQuery, "bar.sync 0;", kExpect, kRequest, kWait})),
      "barrier-misuse");
  EXPECT_THAT(finding().message, HasSubstr("has seen a request fail"));
}

TEST_F(LaunchControl, TheIdOfAFailureMayBeTakenButNotUsed) {
  const auto with_store = [&](const char* store) {
    return verdict(code({kExpect, kRequest, kWait, kQuery, R"(
      clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 %r3, %reply;
      mad.wide.u32 %d0, %r3, 4, %a;)",
                         store}),
                   {allocate(4)});
  };
  EXPECT_EQ(with_store("@%p1 st.global.u32 [%d0], 1;"), "");
  EXPECT_EQ(with_store("st.global.u32 [%d0], 1;"), "uninitialized-read");
  EXPECT_THAT(finding().message, HasSubstr("try_cancel that failed"));
}

TEST_F(LaunchControl, EveryBlockMustExpectAMulticastAndOutliveIt) {
  config.grid = {2, 1, 1};
  config.cluster = config.grid;
  EXPECT_EQ(verdict(code({kExpect, kMulticast, kWait})), "");
  EXPECT_EQ(verdict(code({"@%p2", kExpect, kMulticast, kWait})), "deadlock");
  EXPECT_EQ(verdict(code({"@!%p2 exit;", kExpect, kMulticast, kWait})), "race shared");
  EXPECT_THAT(finding().message, HasSubstr("block (1,0,0), which may have exited"));
}

}  // namespace
}  // namespace tilefuzz::cpu
