// Each memory rule, broken and kept: the guards and the executor's own checks must agree.
#include <fmt/core.h>

#include "verdict.hpp"

namespace tilefuzz::gpu {
namespace {

INSTANTIATE_TEST_SUITE_P(Guards, Verdict, testing::Bool(),
                         [](const auto& info) { return info.param ? "coverage" : "inline"; });

TEST_P(Verdict, GlobalBoundsAreExact) {
  for (const char* access : {"ld.global.u32 %r0, [%mine];", "st.u32 [%mine], %t;",
                             "atom.global.add.u32 %r0, [%mine], 1;", "red.add.u32 [%mine], 1;"}) {
    EXPECT_EQ(of(access, {allocate(128)}), "") << access;
    EXPECT_EQ(of(access, {allocate(127)}), "out-of-bounds global") << access;
  }
  EXPECT_EQ(of("ld.global.u32 %r0, [%mine+-4];", {allocate(128)}), "out-of-bounds global");
}

TEST_P(Verdict, EachLaneAtFaultHasItsBytes) {
  EXPECT_EQ(of("st.global.u32 [%mine], %t;", {allocate(120)}), "out-of-bounds global");
  EXPECT_THAT(found.touches, testing::IsSupersetOf(
                                 {Touch{1U << 30, 120, 4, true}, Touch{1U << 31, 124, 4, true}}));
}

TEST_P(Verdict, AVectorIsAlignedAndBoundedAsAWhole) {
  const std::string body = "ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%a];";
  EXPECT_EQ(of(body, {allocate(32) + 16}), "");
  EXPECT_EQ(of(body, {allocate(32) + 8}), "misaligned global");
  EXPECT_EQ(of(body, {allocate(28) + 16}), "out-of-bounds global");
  EXPECT_EQ(of(body, {allocate(8)}), "out-of-bounds global");
}

TEST_P(Verdict, OnlyTheUsedBytesOfAWidenedLoadCount) {
  const std::string body =
      ".pragma \"used_bytes_mask 4080\"; ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%a];";
  EXPECT_EQ(of(body, {allocate(12)}), "");
  EXPECT_EQ(of(body, {allocate(11)}), "out-of-bounds global");
}

TEST_P(Verdict, AGuardedOffLaneTouchesNothing) {
  EXPECT_EQ(of("setp.ge.u32 %p0, %t, 3; @!%p0 st.global.u32 [%mine], %t;", {allocate(12)}), "");
}

TEST_P(Verdict, AStrideIntoAnotherObjectIsJudgedByItsOrigin) {
  const std::uint64_t first = allocate(64, "first");
  const std::uint64_t second = allocate(64, "second");
  const std::string body = "add.u64 %d0, %a, %b; st.global.u32 [%d0], 1;";
  EXPECT_EQ(of(body, {first, 60}), "");
  EXPECT_EQ(of(body, {first, second - first}), "out-of-bounds global");
  EXPECT_THAT(found.message, HasSubstr("second"));
}

TEST_P(Verdict, ASelectedPointerKeepsItsOwnObject) {
  const std::string body = R"(
    setp.lt.u32 %p0, %t, 16; selp.b64 %d0, %a, %b, %p0;
    mad.wide.u32 %d1, %t, 4, %d0; st.global.u32 [%d1], 1;)";
  EXPECT_EQ(of(body, {allocate(64), allocate(128)}), "");
  EXPECT_EQ(of(body, {allocate(128), allocate(64, "short")}), "out-of-bounds global");
}

TEST_P(Verdict, ABiasedBaseAndALoadedPointerFallBack) {
  const std::string biased = "ld.global.u32 %r0, [%mine+4096];";
  EXPECT_EQ(of(biased, {allocate(128) - 4096}), "");
  EXPECT_EQ(of(biased, {allocate(124) - 4096}), "out-of-bounds global");
  const std::uint64_t slot = allocate(8);
  const std::string loaded = "st.u64 [%b], %a; ld.u64 %d0, [%b]; ld.u32 %r0, [%d0+4];";
  EXPECT_EQ(of(loaded, {allocate(8), slot}), "");
  EXPECT_EQ(of(loaded, {allocate(4), slot}), "out-of-bounds global");
  EXPECT_EQ(of(loaded, {0, slot}), "out-of-bounds global");
  EXPECT_EQ(sites->kernels.at("k").fallback_sites, 1);
}

TEST_P(Verdict, FreedMemoryStillHasItsName) {
  const std::uint64_t buffer = allocate(128, "old");
  checker.memory().free(buffer, {});
  EXPECT_EQ(of("ld.global.u32 %r0, [%mine];", {buffer}), "use-after-free global");
  EXPECT_EQ(of("ld.global.u32 %r0, [%mine+4096];", {buffer - 4096}), "use-after-free global");
}

TEST_P(Verdict, TheGapsOfAPitchedBufferAreOutsideIt) {
  const std::uint64_t rows = allocate({.bounds = {0, 112, 0, 1, {{64, 48}}}, .name = "rows"});
  EXPECT_EQ(of("st.global.u32 [%a+64], 1; st.global.u32 [%a+44], 1;", {rows}), "");
  EXPECT_EQ(of("st.global.u32 [%a+48], 1;", {rows}), "out-of-bounds global");
}

TEST_P(Verdict, SlackIsForReadsOnly) {
  const std::uint64_t buffer = allocate({.bounds = {0, 120, 8}, .name = "padded"});
  EXPECT_EQ(of("ld.global.u32 %r0, [%mine];", {buffer}), "");
  EXPECT_EQ(of("ld.global.u32 %r0, [%mine+4];", {buffer}), "out-of-bounds global");
  EXPECT_EQ(of("st.global.u32 [%mine], 1;", {buffer}), "out-of-bounds global");
}

TEST_P(Verdict, ModuleVariablesAndParametersHaveBounds) {
  declarations = ".global .align 4 .b8 table[16]; .const .align 4 .b8 weights[16];";
  const std::string global = "mov.u64 %d0, table; add.u64 %d0, %d0, %a; ld.global.u32 %r0, [%d0];";
  const std::string constant =
      "mov.u64 %d0, weights; add.u64 %d0, %d0, %a; ld.const.u32 %r0, [%d0];";
  const std::string parameter =
      "mov.u64 %d0, k_param_1; add.u64 %d0, %d0, %a; ld.param.u32 %r0, [%d0];";
  EXPECT_EQ(of(global, {12}), "");
  EXPECT_EQ(of(global, {16}), "out-of-bounds global");
  EXPECT_EQ(of(constant, {12}), "");
  EXPECT_EQ(of(constant, {16}), "out-of-bounds const");
  EXPECT_EQ(of(parameter, {4}), "");
  EXPECT_EQ(of(parameter, {8}), "out-of-bounds param");
  EXPECT_EQ(of("cvta.const.u64 %d0, weights; st.u32 [%d0], 1;"), "out-of-bounds const");
}

TEST_P(Verdict, OneSharedVariableDoesNotRunIntoTheNext) {
  declarations = std::string(kTile) + ".shared .align 4 .b8 next[64];";
  const std::string body = kIntoTile + "st.shared.u32 [next], 0; st.shared.u32 [%r0], 1;";
  EXPECT_EQ(of(body, {0, 508}), "");
  EXPECT_EQ(of(body, {0, 512}), "out-of-bounds shared");
  EXPECT_EQ(of(body, {0, 2}), "misaligned shared");
  EXPECT_EQ(of("st.shared.u32 [tile+512], 1;"), "out-of-bounds shared");
  EXPECT_EQ(of(kIntoTile + "st.shared.u32 [%r0+4096], 1;", {0, 0xfffff000}), "");
}

TEST_P(Verdict, TheDynamicWindowHasItsExactSize) {
  declarations = ".extern .shared .align 4 .b8 window[];";
  const std::string body = "st.shared.v2.u32 [window+96], {%t, %t};";
  config.dynamic_shared_bytes = 104;
  EXPECT_EQ(of(body), "");
  config.dynamic_shared_bytes = 100;
  EXPECT_EQ(of(body), "out-of-bounds shared");
}

TEST_P(Verdict, AlignmentByLuckIsAWarningUnlessTheCodeMasks) {
  declarations = ".shared .align 4 .b8 tile[64];";
  const std::string store = "st.shared.v4.u32 [%r0], {%t, %t, %t, %t};";
  EXPECT_EQ(of(kIntoTile + store, {0, 16}), "underaligned shared");
  EXPECT_EQ(of(kIntoTile + store, {0, 4}), "misaligned shared");
  EXPECT_EQ(of(kIntoTile + "and.b32 %r0, %r0, -16;" + store, {0, 20}), "");
}

TEST_P(Verdict, ABoundedRangeIsAnObjectWithinAnother) {
  declarations = ".global .align 1 .b8 label[2] = {66, 0};";
  const std::string body = R"(
    cvta.global.u64 %d1, label;
    { .reg .b64 tilefuzz_bounded_base, tilefuzz_bounded_size, tilefuzz_bounded_name;
      mov.b64 tilefuzz_bounded_name, %d1; mov.b64 tilefuzz_bounded_size, %b;
      mov.b64 tilefuzz_bounded_base, %a; mov.b64 %d0, tilefuzz_bounded_base; }
    mad.wide.u32 %d0, %t, 4, %d0; cvta.to.global.u64 %d0, %d0; st.global.u32 [%d0], 1;)";
  EXPECT_EQ(of(body, {allocate(256), 128}), "");
  EXPECT_EQ(of(body, {allocate(256), 124}), "out-of-bounds global");
  EXPECT_EQ(found.object->name, "B");
  EXPECT_EQ(of(body, {allocate(124, "whole"), 128}), "out-of-bounds global");
  EXPECT_EQ(found.object->name, "whole");
}

// As under -G: the pointer is generic and comes as an argument, two calls deep.
constexpr const char* kCallees = R"(
  .func write_pair(.param .b64 place) {
    .reg .b64 %d0;
    .loc 1 10 0
    ld.param.b64 %d0, [place]; st.v2.u32 [%d0], {1, 2}; ret;
  }
  .func forward(.param .b64 place) {
    .reg .b64 %d0;
    .loc 1 20 0
    ld.param.b64 %d0, [place]; { .param .b64 p; st.param.b64 [p], %d0; call write_pair, (p); } ret;
  })";
const std::string kCallAtOffset =
    "add.u64 %d0, %d0, %a; { .param .b64 p; st.param.b64 [p], %d0; call forward, (p); }";

TEST_P(Verdict, ACalleeIsHeldToItsCallersFrame) {
  declarations = kCallees;
  const std::string body =
      ".local .align 8 .b8 frame[24]; cvta.local.u64 %d0, frame;" + kCallAtOffset;
  EXPECT_EQ(of(body, {16}), "");
  EXPECT_EQ(of(body, {12}), "misaligned local");
  EXPECT_EQ(of(body, {24}), "out-of-bounds local");
  EXPECT_THAT(found.stack, ElementsAre(Frame{"test.cu", 10, "write_pair"},
                                       Frame{"test.cu", 20, "forward"}, Frame{"test.cu", 1, "k"}));
  EXPECT_EQ(found.kernel, "k");
  EXPECT_EQ(of(".local .align 4 .b8 frame[24]; cvta.local.u64 %d0, frame;" + kCallAtOffset, {8}),
            "underaligned local");
}

TEST_P(Verdict, ACalleeIsHeldToTheKernelsOtherObjects) {
  declarations = std::string(kCallees) + kTile + ".global .align 8 .b8 table[16];";
  EXPECT_EQ(of("cvta.shared.u64 %d0, tile;" + kCallAtOffset, {504}), "");
  EXPECT_EQ(of("cvta.shared.u64 %d0, tile;" + kCallAtOffset, {512}), "out-of-bounds shared");
  EXPECT_EQ(of("cvta.global.u64 %d0, table;" + kCallAtOffset, {8}), "");
  EXPECT_EQ(of("cvta.global.u64 %d0, table;" + kCallAtOffset, {16}), "out-of-bounds global");
  EXPECT_EQ(of("cvta.param.u64 %d0, k_param_1;" + kCallAtOffset), "out-of-bounds param");
}

TEST_P(Verdict, AnIndirectCallKeepsTheChain) {
  declarations = std::string(kCallees) + ".global .u64 handlers[1] = {forward};";
  const std::string body = R"(
    .local .align 8 .b8 frame[8]; cvta.local.u64 %d0, frame; add.u64 %d0, %d0, %a;
    ld.global.u64 %d1, [handlers];
    { .param .b64 p; st.param.b64 [p], %d0; kind: .callprototype _ (.param .b64 _);
      call %d1, (p), kind; })";
  EXPECT_EQ(of(body, {0}), "");
  EXPECT_EQ(of(body, {8}), "out-of-bounds local");
}

TEST_P(Verdict, ASharedVariableOutlivesTheFunctionThatDeclaresIt) {
  declarations = R"(.func (.param .b64 result) storage() {
    .shared .align 4 .b8 hidden[16]; .reg .b64 %d0;
    cvta.shared.u64 %d0, hidden; st.param.b64 [result], %d0; ret; })";
  const std::string body = R"(
    { .param .b64 r; call (r), storage; ld.param.b64 %d0, [r]; }
    add.u64 %d0, %d0, %a; st.u32 [%d0], 1;)";
  EXPECT_EQ(of(body, {12}), "");
  EXPECT_EQ(of(body, {16}), "out-of-bounds shared");
}

TEST_P(Verdict, AnAtomicCannotUseTheStack) {
  EXPECT_EQ(of(".local .align 4 .b8 frame[4]; cvta.local.u64 %d0, frame; red.add.u32 [%d0], 1;"),
            "out-of-bounds local");
}

TEST_P(Verdict, LdmatrixJudgesOnlyTheLanesItUses) {
  declarations = kTile;
  const std::string rows = kIntoTile + "mad.lo.u32 %r0, %t, 16, %r0;";
  const std::string x2 = rows + "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r2, %r3}, [%r0];";
  EXPECT_EQ(of(x2, {0, 256}), "");
  EXPECT_EQ(of(x2, {0, 272}), "out-of-bounds shared");
  EXPECT_EQ(found.threads->lanes, 1U << 15);
  EXPECT_EQ(of(x2, {0, 8}), "misaligned shared");
  EXPECT_EQ(of(rows + "stmatrix.sync.aligned.m8n8.x1.shared.b16 [%r0], {%t};", {0, 400}),
            "out-of-bounds shared");
  target = "sm_75";
  EXPECT_EQ(of(x2, {0, 0}), "");
  EXPECT_EQ(of(x2, {0, 256}), "out-of-bounds shared");
}

TEST_P(Verdict, WmmaSpansItsLines) {
  const std::string body = R"(cvt.u32.u64 %r9, %b;
    wmma.load.a.sync.aligned.row.m16n16k16.global.f16
        {%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7}, [%a], %r9;)";
  EXPECT_EQ(of(body, {allocate(15 * 48 + 32), 24}), "");
  EXPECT_EQ(of(body, {allocate(15 * 48 + 30), 24}), "out-of-bounds global");
  EXPECT_EQ(of(body, {allocate(1024), 20}), "misaligned global");
  EXPECT_EQ(of(body, {allocate(1024), 8}), "out-of-bounds global");
  EXPECT_EQ(of(body, {allocate(1024) + 16, 16}), "underaligned global");
}

TEST_P(Verdict, AWgmmaDescriptorStaysInItsTile) {
  declarations = kTile;
  config.block = {128, 1, 1};
  const std::string body = kIntoTile + R"(
    shr.u32 %r0, %r0, 4; and.b32 %r0, %r0, 0x3fff; cvt.u64.u32 %d0, %r0; or.b64 %d0, %d0, 0x80000;
    wgmma.fence.sync.aligned;
    wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r2, %r3, %r4, %r5}, {%t, %t, %t, %t}, %d0,
        0, 1, 1, 0;
    wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;)";
  EXPECT_EQ(of(body, {0, 256}), "");
  EXPECT_EQ(of(body, {0, 272}), "out-of-bounds shared");
}

TEST_P(Verdict, CpAsyncReadsOnlyItsSourceSize) {
  declarations = kTile;
  const std::string body = kOneThread + kIntoTile + R"(cvt.u32.u64 %r2, %c;
    cp.async.cg.shared.global [%r0], [%a], 16, %r2; cp.async.wait_all;)";
  EXPECT_EQ(of(body, {allocate(6), 0, 6}), "");
  EXPECT_EQ(of(body, {0xdead0001, 0, 0}), "");
  EXPECT_EQ(of(body, {allocate(6), 0, 7}), "out-of-bounds global");
  EXPECT_EQ(of(body, {allocate(64), 0, 17}), "out-of-bounds global");
  EXPECT_EQ(of(body, {allocate(64) + 8, 0, 4}), "misaligned global");
  EXPECT_EQ(of(body, {allocate(64), 512, 0}), "out-of-bounds shared");
  const std::string ignoring = kOneThread + kIntoTile + R"(setp.ne.u64 %p1, %c, 0;
    cp.async.ca.shared.global [%r0], [%a], 4, %p1; cp.async.wait_all;)";
  EXPECT_EQ(of(ignoring, {0, 0, 1}), "");
  EXPECT_EQ(of(ignoring, {0, 0, 0}), "out-of-bounds global");
}

TEST_P(Verdict, ABulkCopyIsNeverClipped) {
  declarations = kTile;
  const std::string load = expecting(
      256,
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%r0], [%a], 256, [bar];");
  EXPECT_EQ(of(load, {allocate(256), 256}), "");
  EXPECT_EQ(of(load, {allocate(240), 256}), "out-of-bounds global");
  EXPECT_EQ(of(load, {allocate(256), 272}), "out-of-bounds shared");
  const std::string store = kOneThread + R"(cvt.u32.u64 %r2, %b;
    cp.async.bulk.global.shared::cta.bulk_group [%a], [tile], %r2;
    cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;)";
  EXPECT_EQ(of(store, {allocate(64), 32}), "");
  EXPECT_EQ(of(store, {allocate(64), 24}), "misaligned global");
}

TEST_P(Verdict, AnMbarrierIsEightAlignedSharedBytes) {
  declarations = kTile;
  const std::string body = kOneThread + kIntoTile + "mbarrier.init.shared.b64 [%r0], 1;";
  EXPECT_EQ(of(body, {0, 504}), "");
  EXPECT_EQ(of(body, {0, 512}), "out-of-bounds shared");
  EXPECT_EQ(of(body, {0, 4}), "misaligned shared");
}

std::string tensor_load(const std::string& map, const std::string& x, const std::string& y) {
  return fmt::format(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%r0], [{}, {{{}, {}}}], [bar];",
      map, x, y);
}

TEST_P(Verdict, ATensorBoxIsClippedToItsMapAndJudgedByItsBuffer) {
  declarations = kTile;
  const std::string load = expecting(256, tensor_load("%a", "0", "4"));
  EXPECT_EQ(of(load, {tensor_map(allocate(6 * 64), 6), 256}), "");
  EXPECT_EQ(of(load, {tensor_map(allocate(6 * 64), 7)}), "out-of-bounds global");
  EXPECT_THAT(found.message, HasSubstr("box {16, 4} at {0, 4}"));
  EXPECT_EQ(of(load, {tensor_map(allocate(512), 8), 384}), "out-of-bounds shared");
  EXPECT_EQ(of(load, {tensor_map(allocate(512), 8), 64}), "misaligned shared");
  EXPECT_EQ(of(expecting(256, tensor_load("%a", "1", "0")), {tensor_map(allocate(512), 8)}),
            "misaligned global");
  const std::uint64_t freed = allocate(512);
  checker.memory().free(freed, {});
  EXPECT_EQ(of(load, {tensor_map(freed, 8)}), "use-after-free global");
}

TEST_P(Verdict, ATensorStoreTakesNoNegativeCoordinate) {
  declarations = kTile;
  const std::string body = kOneThread + R"(cvt.u32.u64 %r2, %b;
    cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%a, {0, %r2}], [tile];
    cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;)";
  const std::uint64_t map = tensor_map(allocate(512), 8);
  EXPECT_EQ(of(body, {map, 6}), "");
  EXPECT_EQ(of(body, {map, 0xffffffff}), "out-of-bounds global");
}

TEST_P(Verdict, ATensorMapMustBeEncodedOfTheRightRankAndOffTheStack) {
  declarations = kTile;
  EXPECT_EQ(of(expecting(256, tensor_load("%a", "0", "0")), {allocate(128)}),
            "bad-tensor-map global");
  EXPECT_EQ(of(".local .align 64 .b8 frame[128]; cvta.local.u64 %d0, frame;" +
               expecting(256, tensor_load("%d0", "0", "0"))),
            "bad-tensor-map local");
  const std::string rank_one =
      "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%r0], [%a, {0}], [bar];";
  EXPECT_EQ(of(expecting(256, rank_one), {tensor_map(allocate(512), 8)}), "bad-tensor-map global");
}

TEST_P(Verdict, APeersSharedMemoryIsJudgedAtTheSameOffset) {
  declarations = kTile;
  config.grid = {2, 1, 1};
  config.cluster = cpu::Dim3{2, 1, 1};
  const std::string sync = "barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;";
  const std::string peer = kIntoTile + sync + "mov.u32 %r2, %cluster_ctarank; xor.b32 %r2, %r2, 1;";
  const std::string direct =
      peer + "mapa.shared::cluster.u32 %r0, %r0, %r2; st.shared::cluster.u32 [%r0], 1;" + sync;
  const std::string generic = peer + R"(cvt.u64.u32 %d0, %r0; cvta.shared.u64 %d0, %d0;
    mapa.u64 %d0, %d0, %r2; st.u32 [%d0], 1;)" +
                              sync;
  for (const std::string& body : {direct, generic}) {
    EXPECT_EQ(of(body, {0, 508}), "");
    EXPECT_EQ(of(body, {0, 512}), "out-of-bounds shared");
  }
}

}  // namespace
}  // namespace tilefuzz::gpu
