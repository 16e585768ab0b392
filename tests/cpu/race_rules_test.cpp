// Which conflicts within a launch are errors, which are warnings and which are neither. Each rule
// has a kernel on either side of it.
#include <fmt/core.h>

#include <algorithm>

#include "kernel_fixture.hpp"

namespace tilefuzz::cpu {
namespace {

using testing::Not;

class RaceRules : public KernelTest {
 protected:
  void SetUp() override {
    declarations = ".shared .align 128 .b8 tile[512]; .shared .b64 bars[3];";
  }

  // "error", "warning", or empty. Unless `c` is given, each argument is a zeroed buffer.
  std::string worst(const std::string& body, std::uint64_t c = 0) {
    const Words zeros(128);
    EXPECT_EQ(run("mov.u32 %r9, %ctaid.x; mov.u32 %r8, tile; mad.lo.u32 %r7, %t, 4, %r8;" + body,
                  {holding(zeros), holding(zeros), c != 0 ? c : holding(zeros)}),
              LaunchStatus::Completed);
    for (const Finding& found : seen.findings) EXPECT_EQ(found.kind, Kind::Race) << found.message;
    if (seen.findings.empty()) return "";
    return std::ranges::any_of(seen.findings, is_error) ? "error" : "warning";
  }

  std::string in_blocks(std::uint32_t blocks, std::uint32_t threads, const std::string& body) {
    config.grid = {blocks, 1, 1};
    config.block = {threads, 1, 1};
    return worst(body);
  }

  // Block 0 runs the first code, and block 1 the second.
  std::string two_blocks(const std::string& first, const std::string& second,
                         std::uint32_t threads = 1) {
    return in_blocks(2, threads, by_block(first, second));
  }

  static std::string by_block(const std::string& first, const std::string& second) {
    return "setp.ne.u32 %p9, %r9, 0; @%p9 bra second;" + first + "bra done; second:" + second +
           "done:";
  }

  // Until the word at %b is not zero.
  static std::string spin(std::string_view load) {
    return fmt::format("spin: {}.u32 %r1, [%b]; setp.eq.u32 %p1, %r1, 0; @%p1 bra spin;", load);
  }

  const std::string publish = "st.global.u32 [%a], 7; membar.gl; st.volatile.global.u32 [%b], 1;";
  const std::string consume = "ld.global.u32 %r2, [%a]; st.global.u32 [%c], %r2;";
};

TEST_F(RaceRules, CacheOperatorsDoNotExcuseData) {
  EXPECT_EQ(in_blocks(2, 1,
                      "ld.global.cg.u32 %r0, [%a]; add.u32 %r0, %r0, 1;"
                      "st.global.wt.u32 [%a], %r0;"),
            "error");
  EXPECT_THAT(finding().message, HasSubstr("only hints"));
  EXPECT_EQ(in_blocks(2, 1, "st.global.cg.u32 [%a], %r9;"), "error");
  EXPECT_EQ(in_blocks(2, 1, "st.global.cg.u32 [%a], 3;"), "");
}

TEST_F(RaceRules, AFlagOfCacheOperatorsIsAWarningAndStillOrders) {
  EXPECT_EQ(two_blocks("st.global.u32 [%a], 7; membar.gl; st.global.cg.u32 [%b], 1;",
                       spin("ld.global.cv") + "membar.gl;" + consume),
            "warning");
  EXPECT_EQ(seen.findings.size(), 1);
}

TEST_F(RaceRules, AMatrixLoadRacesOnlyIfItsResultIsRead) {
  const std::string load = R"(
    st.shared.u32 [%r7], %t; ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r0, %r1}, [tile];)";
  EXPECT_EQ(in_blocks(1, 64, load), "");
  EXPECT_EQ(in_blocks(1, 64, load + "st.global.u32 [%mine], %r1;"), "error");
}

TEST_F(RaceRules, CompletingBytesByHandPublishesWhatAProxyFenceCovers) {
  const auto signal = [&](const std::string& write) {
    return in_blocks(1, 64,
                     R"(
      setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [bars], 1; bar.sync 0;
      setp.ge.u32 %p1, %t, 32; @%p1 bra wait;
      @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bars], 16;)" +
                         write + R"(
      @%p0 mbarrier.complete_tx.relaxed.cta.shared.b64 [bars], 16; exit;
      wait: mbarrier.try_wait.parity.shared.b64 %p2, [bars], 0; @!%p2 bra wait;
      ld.shared.u32 %r0, [tile]; st.global.u32 [%mine], %r0;)");
  };
  EXPECT_EQ(signal("st.shared.u32 [tile], 7; fence.proxy.async.shared::cta;"), "");
  EXPECT_EQ(signal("fence.proxy.async.shared::cta; st.shared.u32 [tile], 7;"), "error");
}

TEST_F(RaceRules, VolatileDataCanLoseAnUpdate) {
  const std::string count =
      "ld.volatile.global.u32 %r0, [%a]; add.u32 %r0, %r0, 1; st.volatile.global.u32 [%a], %r0;";
  EXPECT_EQ(in_blocks(2, 1, count), "error");
  EXPECT_EQ(in_blocks(1, 32, count), "error");
  EXPECT_EQ(in_blocks(1, 1, count), "");
  EXPECT_EQ(in_blocks(2, 1,
                      "ld.volatile.global.u32 %r0, [%a]; setp.ge.u32 %p0, %r9, %r0;"
                      "@%p0 st.volatile.global.u32 [%a], %r9;"),
            "error");
}

TEST_F(RaceRules, VolatileDataNeedsABarrierBetweenWarpsAndShouldHaveOneBetweenLanes) {
  const auto exchange = [&](int distance, std::string_view barrier) {
    return in_blocks(1, 64,
                     fmt::format("st.shared.u32 [%r7], 0; bar.sync 0;"
                                 "st.volatile.shared.u32 [%r7], %t; {} xor.b32 %r0, %r7, {};"
                                 "ld.volatile.shared.u32 %r1, [%r0]; st.global.u32 [%mine], %r1;",
                                 barrier, 4 * distance));
  };
  EXPECT_EQ(exchange(32, ""), "error");
  EXPECT_EQ(exchange(32, "bar.sync 0;"), "");
  EXPECT_EQ(exchange(1, ""), "warning");
  EXPECT_EQ(exchange(1, "bar.warp.sync -1;"), "");
}

TEST_F(RaceRules, AVolatileFlagIsFineEvenIfItCarriesAValue) {
  const std::string set = "st.volatile.global.u32 [%b], 5;";
  EXPECT_EQ(two_blocks(set, spin("ld.volatile.global") + "st.global.u32 [%c], %r1;"), "");
  EXPECT_EQ(two_blocks(set,
                       "ld.volatile.global.u32 %r1, [%b]; setp.eq.u32 %p1, %r1, 0;"
                       "@%p1 bra done; st.global.u32 [%c], %r1;"),
            "");
  EXPECT_EQ(two_blocks(set, "ld.volatile.global.u32 %r1, [%b]; st.global.u32 [%c], %r1;"), "error");
}

TEST_F(RaceRules, AVolatileFlagMayBeReadAgainAfterTheWait) {
  EXPECT_EQ(in_blocks(3, 1,
                      "turn: ld.volatile.global.u32 %r1, [%b]; setp.ne.u32 %p1, %r1, %r9;"
                      "@%p1 bra turn; ld.volatile.global.u32 %r2, [%b]; add.u32 %r2, %r2, 1;"
                      "st.volatile.global.u32 [%b], %r2;"),
            "");
}

TEST_F(RaceRules, VolatileDataBehindAnUnfencedFlagIsAWarningOnlyInSharedMemory) {
  const auto hand_over = [&](std::string_view space, std::string_view place) {
    return in_blocks(
        1, 33,
        fmt::format("setp.eq.u32 %p0, %t, 0; @%p0 st.{0}.u32 [{1}], 0; bar.sync 0;"
                    "@%p0 st.volatile.{0}.u32 [{1}+4], 5; @%p0 st.volatile.{0}.u32 [{1}], 1;"
                    "setp.ne.u32 %p0, %t, 32; @%p0 bra done;"
                    "spin: ld.volatile.{0}.u32 %r1, [{1}]; setp.eq.u32 %p1, %r1, 0; @%p1 bra spin;"
                    "ld.volatile.{0}.u32 %r2, [{1}+4]; st.global.u32 [%c], %r2; done:",
                    space, place));
  };
  EXPECT_EQ(hand_over("shared", "tile"), "warning");
  EXPECT_EQ(hand_over("global", "%a"), "error");
}

TEST_F(RaceRules, AnAtomicOnOtherBytesDoesNotExcuseALoadOfASum) {
  const auto peek_before = [&](const std::string& place) {
    return two_blocks("red.global.add.u32 [%a], 5;",
                      "ld.global.u32 %r0, [%a]; setp.lt.u32 %p0, %r0, 9; @%p0 red.global.max.u32 " +
                          place + ", 9;");
  };
  EXPECT_EQ(peek_before("[%a]"), "");
  EXPECT_EQ(peek_before("[%b]"), "error");
}

TEST_F(RaceRules, AVolatileValueIsFollowedOutOfTheFunctionThatLoadsIt) {
  declarations += R"(.func (.param .b32 out) peek(.param .b64 in) {
    .reg .b64 %q; .reg .b32 %v;
    ld.param.b64 %q, [in]; ld.volatile.u32 %v, [%q]; st.param.b32 [out], %v; ret; })";
  const std::string peek =
      "{ .param .b64 p; .param .b32 v; st.param.b64 [p], %b; call (v), peek, (p);"
      "ld.param.b32 %r1, [v]; }";
  const std::string set = "st.volatile.global.u32 [%b], 5;";
  const std::string keep = "st.global.u32 [%c], %r1;";
  EXPECT_EQ(two_blocks(set, "spin:" + peek + "setp.lt.u32 %p1, %r1, %r9; @%p1 bra spin;" + keep),
            "");
  EXPECT_EQ(two_blocks(set, peek + keep), "error");
}

TEST_F(RaceRules, VolatileStoresOfDifferentValuesAreAWarningUnlessTheySetAFlag) {
  const std::string set = "add.u32 %r0, %r9, 1; st.volatile.global.u32 [%b], %r0;";
  EXPECT_EQ(in_blocks(2, 1, set), "warning");
  EXPECT_EQ(in_blocks(2, 1, "st.volatile.global.u32 [%b], 1;"), "");
  EXPECT_EQ(two_blocks(set, set + spin("ld.volatile.global")), "");
  EXPECT_EQ(two_blocks("red.global.add.u32 [%b], 1;", "st.volatile.global.u32 [%b], 0;"), "error");
}

TEST_F(RaceRules, APlainLoadIsExcusedOnlyByAnAtomicThatChecksItAgain) {
  const auto after_load = [&](const std::string& code) {
    return in_blocks(2, 1, "add.u32 %r3, %r9, 1; ld.global.u32 %r0, [%a];" + code + "done:");
  };
  const std::string if_larger = "setp.le.u32 %p0, %r3, %r0; @%p0 bra done;";
  EXPECT_EQ(after_load(if_larger + "red.global.max.u32 [%a], %r3;"), "");
  EXPECT_EQ(after_load(if_larger + "red.global.max.u32 [%a], %r3; red.global.add.u32 [%b], 1;"),
            "error");
  EXPECT_EQ(after_load(if_larger + "atom.global.max.u32 %r1, [%a], %r3; setp.lt.u32 %p1, %r1, %r3;"
                                   "@%p1 red.global.add.u32 [%b], 1;"),
            "");
  EXPECT_EQ(after_load(if_larger + "atom.global.exch.b32 %r1, [%a], %r3;"), "error");
  EXPECT_EQ(after_load("add.u32 %r1, %r0, 1; atom.global.exch.b32 %r2, [%a], %r1;"), "error");

  const std::string swap = "again: add.u32 %r1, %r0, 1; atom.global.cas.b32 %r2, [%a], %r0, %r1;";
  EXPECT_EQ(after_load(swap), "error");
  EXPECT_THAT(finding().cure, HasSubstr("the atomic's own result"));
  EXPECT_EQ(after_load(swap + "setp.ne.u32 %p0, %r2, %r0; mov.u32 %r0, %r2; @%p0 bra again;"), "");
}

TEST_F(RaceRules, APlainLoadAfterAFlagNeedsAnAcquire) {
  const std::string wait = spin("ld.volatile.global");
  EXPECT_EQ(two_blocks(publish, wait + consume), "warning");
  EXPECT_THAT(finding().cure, HasSubstr("between the read of the flag and this load"));
  EXPECT_EQ(two_blocks(publish, wait + "membar.cta;" + consume), "warning");
  EXPECT_EQ(two_blocks(publish, wait + "membar.gl;" + consume), "");
  EXPECT_EQ(two_blocks(publish, spin("ld.acquire.gpu.global") + consume), "");
  EXPECT_EQ(two_blocks(publish, wait + "ld.global.cg.u32 %r2, [%a]; st.global.u32 [%c], %r2;"), "");
  EXPECT_EQ(two_blocks(publish, wait + "st.global.u32 [%a], 8;"), "");
}

TEST_F(RaceRules, AMissingAcquireIsAnErrorIfTheBlockHasCachedTheLine) {
  const auto peek_at = [](int offset) {
    return fmt::format("ld.global.u32 %r3, [%a+{}]; st.global.u32 [%c+4], %r3;", offset);
  };
  const std::string wait = spin("ld.volatile.global");
  EXPECT_EQ(two_blocks(publish, peek_at(4) + wait + consume), "error");
  EXPECT_EQ(finding().related.back().label, "cached by the load");
  EXPECT_EQ(two_blocks(publish, peek_at(256) + wait + consume), "warning");
  EXPECT_EQ(two_blocks(publish, wait + peek_at(4) + consume), "warning");
  EXPECT_EQ(two_blocks(publish, peek_at(4) + "membar.gl;" + wait + consume), "warning");
}

TEST_F(RaceRules, TheFirstHolderOfALockNeedsItsFenceToo) {
  const auto section = [](std::string_view label, std::string_view fence) {
    return fmt::format(
        "{0}: atom.global.cas.b32 %r1, [%b], 0, 1; setp.ne.u32 %p1, %r1, 0;"
        "@%p1 bra {0}; {1} st.global.u32 [%a], %r9; membar.gl;"
        "atom.global.exch.b32 %r2, [%b], 0;",
        label, fence);
  };
  EXPECT_EQ(two_blocks(section("one", "membar.gl;"), section("two", "membar.gl;")), "");
  EXPECT_EQ(two_blocks(section("one", "membar.cta;"), section("two", "membar.gl;")), "warning");
  EXPECT_EQ(two_blocks(section("one", ""), section("two", "membar.gl;")), "warning");
  EXPECT_THAT(finding().cure, HasSubstr("right after the lock is taken"));
}

TEST_F(RaceRules, TheReadOnlyCacheNeverSeesTheLaunchsWrites) {
  const auto load = [](std::string_view form) {
    return fmt::format("ld.global{}.u32 %r0, [%mine]; st.global.u32 [%b], %r0;", form);
  };
  const std::string store = "st.global.u32 [%mine], 4; bar.sync 0;";
  EXPECT_EQ(in_blocks(1, 1, store + load(".nc")), "error");
  EXPECT_EQ(in_blocks(1, 1, store + load(".nc.L1::no_allocate")), "warning");
  EXPECT_EQ(in_blocks(1, 1, store + load("")), "");
  EXPECT_EQ(in_blocks(1, 1, load(".nc") + store), "");
}

TEST_F(RaceRules, ALoadThatOnlyOtherThreadsUseDoesNotRace) {
  const auto used_below = [&](int threads, int writer) {
    return in_blocks(1, 64,
                     fmt::format("ld.global.u32 %r0, [%a]; setp.ge.u32 %p0, %t, {}; @%p0 bra done;"
                                 "mad.wide.u32 %d0, %t, 4, %b; st.global.u32 [%d0], %r0;"
                                 "setp.eq.u32 %p1, %t, {}; @%p1 st.global.u32 [%a], 1; done:",
                                 threads, writer));
  };
  EXPECT_EQ(used_below(1, 0), "");
  EXPECT_EQ(used_below(2, 0), "error");
  EXPECT_EQ(used_below(2, 1), "error");
}

TEST_F(RaceRules, LanesMayStoreCopiesOfASumThatDifferByRounding) {
  const auto store = [&](std::string_view type, std::uint32_t step) {
    return in_blocks(
        1, 2,
        fmt::format("mad.lo.u32 %r0, %t, {}, 0x40490fdb; st.global.{} [%a], %r0;", step, type));
  };
  EXPECT_EQ(store("f32", 1), "");
  EXPECT_EQ(store("f32", 100), "error");
  EXPECT_EQ(store("u32", 1), "error");
}

TEST_F(RaceRules, AWarpSeesItsOwnStmatrixButAnotherWarpDoesNot) {
  const auto read_back = [&](int distance) {
    return in_blocks(1, 64,
                     fmt::format("st.shared.u32 [%r7], 0; bar.sync 0; and.b32 %r0, %t, 7;"
                                 "and.b32 %r1, %r7, -128; mad.lo.u32 %r0, %r0, 16, %r1;"
                                 "stmatrix.sync.aligned.m8n8.x1.shared.b16 [%r0], {{%t}};"
                                 "xor.b32 %r2, %r7, {}; ld.shared.u32 %r3, [%r2];"
                                 "st.global.u32 [%mine], %r3;",
                                 4 * distance));
  };
  EXPECT_EQ(read_back(31), "");
  EXPECT_EQ(read_back(32), "error");
}

TEST_F(RaceRules, ARaceOnUnwrittenBytesIsNotFoldedUnderTheirFirstRead) {
  config.grid = {2, 1, 1};
  config.block = {1, 1, 1};
  const std::uint64_t unwritten = allocate(4);
  machine.memory().marks().mark_unwritten(unwritten, 4);
  const std::string early =
      "\n.loc 1 1 0\n" + consume + "membar.gl; st.volatile.global.u32 [%b], 1;";
  const std::string late = "\n.loc 1 2 0\n ld.global.u32 %r3, [%a]; st.shared.u32 [tile], %r3;";
  run("mov.u32 %r9, %ctaid.x;" +
          by_block(early + late, spin("ld.acquire.gpu.global") + "st.global.u32 [%a], 1;"),
      {unwritten, holding({0}), allocate(4)});
  ASSERT_EQ(seen.findings.size(), 2);
  EXPECT_EQ(seen.findings[0].kind, Kind::UninitializedRead);
  EXPECT_EQ(seen.findings[1].kind, Kind::Race);
}

TEST_F(RaceRules, TheCureForACounterIsAnAtomicAndNoBarrier) {
  ASSERT_EQ(in_blocks(1, 64,
                      "ld.global.u32 %r0, [%a]; add.u32 %r0, %r0, 1;"
                      "st.global.u32 [%a], %r0;"),
            "error");
  for (const Finding& found : seen.findings) {
    EXPECT_THAT(found.cure, HasSubstr("atomicAdd"));
    EXPECT_THAT(found.cure, Not(HasSubstr("__sync")));
  }
}

TEST_F(RaceRules, TheCureForAFlagNamesWhatIsMissing) {
  const auto cure_with = [&](std::string_view fence) {
    const std::string first = fmt::format(
        "st.global.u32 [%mine], 7; setp.ne.u32 %p0, %t, 0; @%p0 bra done; {}"
        "st.volatile.global.u32 [%b], 1;",
        fence);
    EXPECT_EQ(two_blocks(first,
                         spin("ld.acquire.gpu.global") +
                             "ld.global.u32 %r2, [%a+128]; st.global.u32 [%c], %r2;",
                         33),
              "error");
    return finding().cure;
  };
  EXPECT_THAT(cure_with(""), HasSubstr("needs a __threadfence() before it is set"));
  EXPECT_THAT(cure_with("membar.cta;"), HasSubstr("does not reach the other block"));
  EXPECT_THAT(cure_with("membar.gl;"), HasSubstr("put a __syncthreads() before its fence"));
}

class ClusterRaceRules : public RaceRules {
 protected:
  void SetUp() override {
    RaceRules::SetUp();
    config.cluster = {2, 1, 1};
  }

  static std::string wait_on(std::string_view label, int offset, int parity) {
    return fmt::format(
        "{0}: mbarrier.try_wait.parity.acquire.cluster.shared.b64 %p2, [bars+{1}], {2};"
        "@!%p2 bra {0};",
        label, offset, parity);
  }

  const std::string sync = "barrier.cluster.arrive; barrier.cluster.wait;";
  const std::string init =
      "mbarrier.init.shared.b64 [bars], 1; fence.mbarrier_init.release.cluster;";
  const std::string find_peer =
      "xor.b32 %r4, %r9, 1; mov.u32 %r5, bars; mapa.shared::cluster.u32 %r5, %r5, %r4;"
      "mapa.shared::cluster.u32 %r6, %r8, %r4;";
};

TEST_F(ClusterRaceRules, AFenceOfBlockScopeDoesNotReachAPeer) {
  const auto hand_over = [&](const std::string& scope) {
    return two_blocks(
        "st.global.u32 [%a], 7; fence.acq_rel." + scope + "; st.volatile.global.u32 [%b], 1;",
        spin("ld.volatile.global") + "fence.acq_rel.cluster;" + consume);
  };
  EXPECT_EQ(hand_over("cta"), "error");
  EXPECT_EQ(hand_over("cluster"), "");
}

TEST_F(ClusterRaceRules, ARelaxedArrivalPublishesNewMbarriersAndNothingElse) {
  const std::string start = "st.shared.u32 [tile], 1;" + init + find_peer +
                            "barrier.cluster.arrive.relaxed; barrier.cluster.wait;";
  EXPECT_EQ(in_blocks(2, 1, start + "mbarrier.arrive.shared::cluster.b64 _, [%r5];" + sync), "");
  EXPECT_EQ(
      in_blocks(2, 1, start + "ld.shared::cluster.u32 %r0, [%r6]; st.global.u32 [%a], %r0;" + sync),
      "error");
}

TEST_F(ClusterRaceRules, AnArrivalAtAPeerNeedsClusterScopeToPublishWrites) {
  const auto signal = [&](const std::string& before, const std::string& scope,
                          const std::string& after) {
    return in_blocks(
        2, 1,
        init + find_peer + sync +
            by_block(before + "mbarrier.arrive" + scope + ".shared::cluster.b64 _, [%r5];",
                     wait_on("full", 0, 0) + after) +
            sync);
  };
  const std::string write = "st.global.u32 [%a], 7;";
  EXPECT_EQ(signal(write, "", consume), "warning");
  EXPECT_THAT(finding().cure, HasSubstr(".release.cluster"));
  EXPECT_EQ(signal(write, ".release.cluster", consume), "");
  EXPECT_EQ(signal(consume, "", write), "");
}

class CopyRaceRules : public RaceRules {
 protected:
  static std::string wait_on(std::string_view label, int offset, int parity) {
    return fmt::format(
        "{0}: mbarrier.try_wait.parity.shared.b64 %p2, [bars+{1}], {2}; @!%p2 bra {0};", label,
        offset, parity);
  }

  // %c is a tensor map, whose one box is 16 bytes.
  std::string with_map(const std::string& body) {
    constexpr std::uint32_t kUint32 = 2;
    shadow::TensorMap map{.rank = 1, .data_type = kUint32};
    map.base = holding({1, 2, 3, 4});
    map.dimensions[0] = map.box[0] = 4;
    map.element_strides[0] = 1;
    map.strides_bytes[0] = 4;
    const std::uint64_t address = allocate(2 * shadow::kTensorMapBytes);
    encode_tensor_map(map, host_pointer(address));
    config.block = {1, 1, 1};
    return worst(init + body, address);
  }

  const std::string init =
      "setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [bars], 1;"
      "@%p0 mbarrier.init.shared.b64 [bars+8], 1; @%p0 mbarrier.init.shared.b64 [bars+16], 1;"
      "bar.sync 0;";
  const std::string expect = "mbarrier.arrive.expect_tx.shared.b64 _, [bars], 16;";
  const std::string load_box =
      expect +
      "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [tile], [%c, {0}], [bars];";
  const std::string landed = wait_on("landed", 0, 0);
  const std::string edit = "tensormap.replace.tile.global_address.global.b1024.b64 [%c], %a;";
  const std::string release = "fence.proxy.tensormap::generic.release.gpu;";
  const std::string acquire = "fence.proxy.tensormap::generic.acquire.gpu [%c], 128;";
};

TEST_F(CopyRaceRules, AnEditedTensorMapNeedsBothFencesInOrder) {
  EXPECT_EQ(with_map(edit + release + acquire + load_box + landed), "");
  EXPECT_EQ(with_map(load_box + landed), "");
  const std::string acquire_other = "fence.proxy.tensormap::generic.acquire.gpu [%c+128], 128;";
  for (const std::string& fences :
       {std::string(), release, acquire, acquire + release, release + acquire_other}) {
    EXPECT_EQ(with_map(edit + fences + load_box + landed), "error") << fences;
  }
  EXPECT_EQ(with_map(release + acquire + edit + load_box + landed), "error");
  EXPECT_EQ(with_map("ld.global.u32 %r0, [%c]; st.global.u32 [%c], %r0;" + load_box + landed),
            "error");
}

TEST_F(CopyRaceRules, ATensorMapMustNotChangeUnderACopy) {
  EXPECT_EQ(with_map(load_box + edit + landed), "error");
  EXPECT_THAT(finding().message, HasSubstr("may not have read yet"));
  EXPECT_EQ(with_map(load_box + landed + edit), "");
  EXPECT_EQ(with_map(load_box + "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" +
                     edit + landed),
            "");
}

TEST_F(CopyRaceRules, ARefillCanOvertakeALoadWhoseValueIsUnused) {
  const auto consume_by = [&](const std::string& code) {
    const std::string fill = expect +
                             "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                             " [tile], [%b], 16, [bars];";
    return in_blocks(1, 33,
                     init + "setp.eq.u32 %p1, %t, 32; @%p1 bra producer; @!%p0 bra done;" + landed +
                         "ld.shared.u32 %r0, [tile];" + code + "bra done; producer:" + fill +
                         wait_on("empty", 8, 0) + fill + wait_on("again", 0, 1) + "done:");
  };
  const std::string arrive = "mbarrier.arrive.shared.b64 _, [bars+8];";
  const std::string use = "st.global.u32 [%a], %r0;";
  EXPECT_EQ(consume_by(arrive + use), "warning");
  EXPECT_EQ(consume_by(use + arrive), "");
  EXPECT_EQ(consume_by("fence.proxy.async.shared::cta;" + arrive + use), "");
  const std::string arrive_elsewhere = "mbarrier.arrive.shared.b64 _, [bars+16];";
  EXPECT_EQ(consume_by(arrive_elsewhere + use + arrive), "");
}

TEST_F(CopyRaceRules, TheCureForABulkCopyDoesNotSpeakOfWgmma) {
  ASSERT_EQ(in_blocks(1, 1,
                      "st.shared.v4.u32 [tile], {1, 2, 3, 4};"
                      "cp.async.bulk.global.shared::cta.bulk_group [%a], [tile], 16;"
                      "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"),
            "error");
  EXPECT_THAT(finding().cure, HasSubstr("fence.proxy.async"));
  EXPECT_THAT(finding().cure, Not(HasSubstr("wgmma")));
}

}  // namespace
}  // namespace tilefuzz::cpu
