// Tensor copies that signal either block of a pair, and the ranks that shared addresses carry.
#include "copy_fixture.hpp"

namespace tilefuzz::cpu {
namespace {

constexpr const char* kClusterSync = "barrier.cluster.arrive; barrier.cluster.wait;";

// A cluster of four blocks of one thread. %r1 is the rank, %p1 is true in the even blocks, and %r2
// names the barrier of the pair's even block. Row i of the tensor starts with 4 * i.
class PairCopies : public TensorCopies {
 protected:
  PairCopies() : TensorCopies("sm_100a") {
    config.grid = {4, 1, 1};
    config.cluster = config.grid;
  }

  static std::string set_up(int arrivals = 1) {
    return fmt::format(R"(
      mov.u32 %r1, %cluster_ctarank; and.b32 %r3, %r1, 1; setp.eq.u32 %p1, %r3, 0;
      mov.u32 %r2, full; and.b32 %r2, %r2, 0xfeffffff;
      mbarrier.init.shared.b64 [full], {}; {})",
                       arrivals, kClusterSync);
  }

  static std::string load_own_row(const std::string& modifiers, const std::string& more = "") {
    return fmt::format(
        "cp.async.bulk.tensor.2d.{}.global.mbarrier::complete_tx::bytes"
        " [tile], [%b, {{0, %r1}}], [%r2]{};",
        modifiers, more);
  }

  // The blocks with %p1 do this.
  static std::string wait_for(int size_bytes) {
    return fmt::format(R"(
      @!%p1 bra waited; mbarrier.arrive.expect_tx.shared.b64 _, [full], {};
      wait: mbarrier.try_wait.parity.shared.b64 %p0, [full], 0; @!%p0 bra wait; waited:)",
                       size_bytes);
  }

  std::uint64_t rows() { return encoded(map_of({4, 4}, {4, 1})); }
  std::string verdict_on(const std::string& body) {
    return verdict(set_up() + body, {allocate(16), rows()});
  }

  const std::string read_tile = "ld.shared.u32 %r0, [tile];";
  const std::string pair_load = load_own_row("cta_group::2.shared::cluster");
};

TEST_F(PairCopies, EveryWayToASharedAddressGivesTheRank) {
  declarations += ".extern .shared .b8 window[];";
  for (const char* way :
       {"mov.u32 %r0, tile;", "mov.u32 %r0, window;", "mov.u64 %d0, full; cvt.u32.u64 %r0, %d0;",
        "cvta.shared.u64 %d0, tile; cvta.to.shared.u64 %d0, %d0; cvt.u32.u64 %r0, %d0;",
        R"(mov.u64 %d0, window; cvta.shared.u64 %d0, %d0; cvta.to.shared::cluster.u64 %d0, %d0;
           cvt.u32.u64 %r0, %d0;)"}) {
    EXPECT_EQ(results(std::string(way) + "shr.u32 %r0, %r0, 24;"), counting(4)) << way;
  }
}

TEST_F(PairCopies, AnArrivalWithBit24ClearedGoesToTheEvenBlock) {
  run_clean(set_up(3) + "mbarrier.arrive.shared::cluster.b64 _, [%r2];" + wait_for(0));
}

TEST_F(PairCopies, TheEvenBlockCountsTheBytesOfBoth) {
  for (const char* space : {"shared::cluster", "shared::cta"}) {
    EXPECT_THAT(results(set_up() + load_own_row(std::string("cta_group::2.") + space) +
                            wait_for(32) + kClusterSync + read_tile,
                        rows()),
                ElementsAre(0, 4, 8, 12));
  }
  EXPECT_EQ(verdict_on(pair_load + wait_for(48) + kClusterSync), "deadlock");
}

TEST_F(PairCopies, TheOddBlockMustHearThatItsDataHasCome) {
  EXPECT_EQ(verdict_on(pair_load + wait_for(32) + read_tile +
                       "mad.wide.u32 %d0, %r1, 4, %a; st.global.u32 [%d0], %r0;" + kClusterSync),
            "race shared");
  EXPECT_EQ(verdict_on(pair_load + wait_for(32)), "race shared");
  EXPECT_THAT(finding().message, HasSubstr("block (1,0,0), which may have exited"));
}

TEST_F(PairCopies, TheBlockThatIsSignalledMustOutliveTheCopy) {
  EXPECT_EQ(verdict_on("@!%p1 " + pair_load), "race shared");
  const auto names_even_block = [](const Finding& finding) {
    return finding.message.find("block (0,0,0), which may have exited") != std::string::npos;
  };
  EXPECT_TRUE(std::ranges::any_of(seen.findings, names_even_block));
}

TEST_F(PairCopies, OnlyACopyForPairsMaySignalThePeerAndNoOtherBlock) {
  for (const char* modifiers : {"shared::cluster", "cta_group::1.shared::cluster"}) {
    EXPECT_EQ(verdict_on(load_own_row(modifiers) + wait_for(32) + kClusterSync),
              "barrier-misuse shared");
  }
  EXPECT_EQ(verdict_on("mapa.shared::cluster.u32 %r2, %r2, 0; setp.eq.u32 %p1, %r1, 0;" +
                       pair_load + wait_for(64) + kClusterSync),
            "barrier-misuse shared");
  EXPECT_THAT(finding().message, HasSubstr("lies in that of rank 0, which is not its peer"));
}

// Ranks 0 and 1 each send their row to themselves and to the same member of the other pair.
TEST_F(PairCopies, AMulticastSignalsTheMemberOfEachPairThatHasTheBarriersParity) {
  const std::string multicast =
      "{ .reg .b16 %mask; shl.b32 %r4, 5, %r1; cvt.u16.u32 %mask, %r4; setp.lt.u32 %p2, %r1, 2;"
      "@%p2 " +
      load_own_row("cta_group::2.shared::cluster.multicast::cluster", ", %mask") + "}" +
      wait_for(32) + kClusterSync + read_tile;
  EXPECT_THAT(results(set_up() + multicast, rows()), ElementsAre(0, 4, 0, 4));
  EXPECT_THAT(
      results(set_up() + "or.b32 %r2, %r2, 0x1000000; not.pred %p1, %p1;" + multicast, rows()),
      ElementsAre(0, 4, 0, 4));
}

TEST_F(PairCopies, AMulticastCannotSignalAPeerThatIsMissing) {
  config.grid = {3, 1, 1};
  config.cluster = config.grid;
  EXPECT_EQ(verdict_on("setp.eq.u32 %p2, %r1, 1; mov.u32 %r2, full; @%p2 " +
                       load_own_row("cta_group::2.shared::cluster.multicast::cluster", ", 4")),
            "barrier-misuse");
  EXPECT_THAT(finding().message, HasSubstr("the peer of rank 2, which the cluster of 3 lacks"));
}

}  // namespace
}  // namespace tilefuzz::cpu
