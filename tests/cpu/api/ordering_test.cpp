// Races between launches and copies. Each rule has a test on each side of it.
#include <sys/resource.h>

#include <array>
#include <thread>

#include "ordering.hpp"

namespace tilefuzz::cpu::api {
namespace {

TEST_F(Ordering, TwoStreamsRaceUnlessAnEventOrTheHostOrdersThem) {
  run(write, one, a);
  run(read, two, a);
  EXPECT_EQ(verdict(), "error");
  EXPECT_EQ(race.instruction, "ld.global.u32");
  EXPECT_EQ(race.related.at(0).instruction, "st.global.u32");
  EXPECT_THAT(race.cure, HasSubstr("record an event"));

  run(write, one, a);
  join(one, two);
  run(read, two, a);
  ASSERT_SUCCEEDS(cudaStreamSynchronize(two));
  run(write, one, a);
  ASSERT_SUCCEEDS(cudaEventRecord(event, one));
  ASSERT_SUCCEEDS(cudaEventQuery(event));
  run(read, two, a);
  EXPECT_EQ(verdict(), "");
}

TEST_F(Ordering, AnEventOrdersOnlyWhatCameBeforeItsRecord) {
  join(one, two);
  run(write, one, a);
  run(read, two, a);
  EXPECT_EQ(verdict(), "error");

  run(write, one, a);
  ASSERT_SUCCEEDS(cudaEventRecord(event, one));
  run(read, two, a);
  EXPECT_EQ(verdict(), "error");
  EXPECT_THAT(race.cure, HasSubstr("wait for that event"));
}

TEST_F(Ordering, ReadsAtomicsAndInterleavedBytesDoNotRace) {
  const std::string even_words = "mad.wide.u32 %mine, %t, 8, %a;" + write;
  for (cudaStream_t stream : {one, two}) {
    run(read, stream, b);
    run("red.global.add.u32 [%a], 1;", stream, c);
    run(even_words, stream, at(a, stream == one ? 0 : 4), nullptr, {false, 16});
  }
  EXPECT_EQ(verdict(), "");
  for (cudaStream_t stream : {one, two}) run("red.cta.global.add.u32 [%a], 1;", stream, c);
  EXPECT_EQ(verdict(), "error");
}

TEST_F(Ordering, TwoWritesOfTheSameValuesDoNotRace) {
  for (cudaStream_t stream : {one, two}) run(write, stream, a);
  for (cudaStream_t stream : {one, two}) run(read, stream, a);
  for (cudaStream_t stream : {one, two}) ASSERT_SUCCEEDS(cudaMemsetAsync(b, 7, kBytes, stream));
  EXPECT_EQ(verdict(), "");

  for (cudaStream_t stream : {one, two}) ASSERT_SUCCEEDS(cudaMemsetAsync(b, 0, kBytes, stream));
  run("red.global.add.u32 [%a], 1;", one, b);
  EXPECT_EQ(verdict(), "error");
  ASSERT_SUCCEEDS(cudaMemsetAsync(c, 0, kBytes, one));
  ASSERT_SUCCEEDS(cudaMemsetAsync(c, 0, 4, two));
  run(read, two, c);
  EXPECT_EQ(verdict(), "error");
  run(write, one, a);
  run("st.global.u32 [%mine], %t;", two, a);
  EXPECT_EQ(verdict(), "error");
}

TEST_F(Ordering, AReadMustFollowOneOfTwoWritesOfTheSameValues) {
  for (cudaStream_t stream : {one, two}) run(write + read, stream, a);
  ASSERT_SUCCEEDS(cudaStreamSynchronize(one));
  for (int i = 0; i < 2; ++i) run(read, i == 0 ? nullptr : one, a);
  EXPECT_EQ(verdict(), "");

  for (cudaStream_t stream : {one, two}) run(write, stream, b);
  run(read, nullptr, b);
  EXPECT_EQ(verdict(), "error");
}

TEST_F(Ordering, AnEventTellsApartManyLaunchesThatShareAPage) {
  constexpr int kLaunches = 32;
  constexpr int kRecordedAfter = 5;
  CUfunction writer = kernel(write);
  for (const int word : {kRecordedAfter, kRecordedAfter + 1}) {
    for (int i = 0; i < kLaunches; ++i) {
      start(writer, one, at(a, 4 * i), nullptr, kOneThread);
      if (i == kRecordedAfter) cudaEventRecord(event, one);
    }
    ASSERT_SUCCEEDS(cudaStreamWaitEvent(two, event));
    run(read, two, at(a, 4 * word), nullptr, kOneThread);
    EXPECT_EQ(verdict(), word == kRecordedAfter ? "" : "error");
  }
}

TEST_F(Ordering, AFlagReachesOtherWarpsOnlyThroughABarrier) {
  const std::string first_warp_spins = "setp.ge.u32 %p, %t, 32; @%p bra on;" + spin + "on:";
  for (const bool has_barrier : {true, false}) {
    run(write + "fence.acq_rel.gpu;" + raise, one, a, b, kOneThread);
    run(first_warp_spins + (has_barrier ? "bar.sync 0;" : "") + "ld.global.u32 %r, [%a];", two, a,
        b, {false, 64});
    EXPECT_EQ(verdict(), has_barrier ? "" : "error");
  }
}

struct TwoFlags : Ordering {
  // Two unordered kernels each write a word of `a`, and then set that word of `b`. Each warp of
  // the reader has %mine at its own word of `a`, and %b at its own flag.
  std::string verdict_on(const std::string& reader) {
    for (const std::size_t word : {0, 1}) {
      run(write + "fence.acq_rel.gpu;" + raise, word == 0 ? one : two, at(a, 4 * word),
          at(b, 4 * word), kOneThread);
    }
    run("and.b32 %r, %t, 31; setp.ne.u32 %p, %r, 0; @%p ret; shr.u32 %t, %t, 5;"
        "mad.wide.u32 %mine, %t, 4, %a; mad.wide.u32 %b, %t, 4, %b;" +
            reader,
        nullptr, a, b, {false, 64});
    return verdict();
  }

  const std::string read_other =
      "xor.b32 %r, %t, 1; mad.wide.u32 %mine, %r, 4, %a; ld.global.u32 %r, [%mine];";
};

TEST_F(TwoFlags, AWarpFollowsOnlyTheKernelWhoseFlagItRead) {
  EXPECT_EQ(verdict_on(spin + read), "");
  EXPECT_EQ(verdict_on(spin + read_other), "error");
  EXPECT_EQ(verdict_on(spin + "bar.sync 0;" + read_other), "");
}

TEST_F(TwoFlags, AnAccessBetweenTwoPollsFollowsOnlyTheFirst) {
  const std::string first_warp = "setp.ne.u32 %p, %t, 0; @%p ret;" + spin;
  const std::string second_spin = "{ add.u64 %b, %b, 4;" + spin + "}";
  EXPECT_EQ(verdict_on(first_warp + second_spin + read_other), "");
  EXPECT_EQ(verdict_on(first_warp + read_other + second_spin), "error");
}

TEST_F(TwoFlags, AWarpPassesAFlagOnThroughOneOfItsOwn) {
  const auto relays_to = [&](const std::string& polled) {
    return spin + "setp.eq.u32 %p, %t, 0; @%p st.release.gpu.global.u32 [%b+32], 1; @%p ret;" +
           "{ add.u64 %b, %b, " + polled + ";" + spin + "}" + read_other;
  };
  EXPECT_EQ(verdict_on(relays_to("28")), "");
  EXPECT_EQ(verdict_on(relays_to("0")), "error");
}

TEST_F(Ordering, ManyScatteredLanesTouchOnlyTheirOwnBytes) {
  constexpr std::size_t kPairs = 1 << 14;
  void* pairs = nullptr;
  ASSERT_SUCCEEDS(cudaMalloc(&pairs, 8 * kPairs));
  // It writes the first word of each pair, in an order that leaps about.
  CUfunction scatter = kernel(R"(
    next: mul.lo.u32 %r, %t, 1237; and.b32 %r, %r, 16383; mad.wide.u32 %mine, %r, 8, %a;
    st.global.u32 [%mine], %t; add.u32 %t, %t, 32; setp.lt.u32 %p, %t, 16384; @%p bra next;)");
  for (const std::size_t turn : {std::size_t{1}, kPairs / 2, kPairs - 1}) {
    for (const std::size_t word : {0, 1}) {
      start(scatter, one, pairs);
      run(read, two, at(pairs, turn * 1237 % kPairs * 8 + 4 * word), nullptr, kOneThread);
      EXPECT_EQ(verdict(), word == 0 ? "error" : "") << turn;
    }
  }
}

TEST_F(Ordering, TheLegacyStreamOrdersOnlyBlockingStreams) {
  cudaStream_t blocking = nullptr;
  ASSERT_SUCCEEDS(cudaStreamCreate(&blocking));
  run(write, blocking, a);
  ASSERT_SUCCEEDS(cudaMemset(c, 0, 4));
  run(read, cudaStreamPerThread, a);
  run(write, nullptr, c);
  ASSERT_SUCCEEDS(cudaStreamSynchronize(blocking));
  run(read, one, c);
  run(write, blocking, b);
  ASSERT_SUCCEEDS(cudaStreamDestroy(blocking));
  run(read, nullptr, b);
  EXPECT_EQ(verdict(), "");

  ASSERT_SUCCEEDS(cudaMemset(a, 0, kBytes));
  run(read, one, a);
  EXPECT_EQ(verdict(), "error");
  EXPECT_THAT(race.message, HasSubstr("by cudaMemset in the default stream"));

  run(write, cudaStreamPerThread, a);
  CUfunction reader = kernel(read);
  std::thread([&] { start(reader, cudaStreamPerThread, a); }).join();
  EXPECT_EQ(verdict(), "error");
}

TEST_F(Ordering, ACopyWaitsAsCudaSaysThatItDoes) {
  std::array<char, kBytes> pageable{1};
  run(write, one, a);
  ASSERT_SUCCEEDS(cudaMemcpyAsync(pageable.data(), b, kBytes, cudaMemcpyDefault, one));
  run(read, two, a);
  EXPECT_EQ(verdict(), "");

  ASSERT_SUCCEEDS(cudaMemcpy(b, a, kBytes, cudaMemcpyDefault));
  run(read, one, b);
  EXPECT_EQ(verdict(), "error");

  ASSERT_SUCCEEDS(cudaMemcpy(b, pageable.data(), kBytes, cudaMemcpyDefault));
  run(read, one, b);
  EXPECT_EQ(verdict(), "warning");
}

TEST_F(Ordering, ThePitchOfACopyIsNotTouched) {
  ASSERT_SUCCEEDS(cudaMemset2DAsync(a, 16, 1, 8, 8, one));
  ASSERT_SUCCEEDS(cudaMemset2DAsync(at(a, 8), 16, 2, 8, 8, two));
  EXPECT_EQ(verdict(), "");
  ASSERT_SUCCEEDS(cudaMemset2DAsync(a, 16, 3, 9, 8, one));
  ASSERT_SUCCEEDS(cudaMemset2DAsync(at(a, 8), 16, 4, 8, 8, two));
  EXPECT_EQ(verdict(), "error");
  EXPECT_EQ(race.object.value_or(Subject{}).offset_bytes, 8);
}

TEST_F(Ordering, AConstantMayNotChangeUnderAKernel) {
  run("ld.const.u32 %r, [setting]; st.global.u32 [%mine], %r;", one, a);
  CUdeviceptr setting = 0;
  ASSERT_SUCCEEDS(cuModuleGetGlobal(&setting, nullptr, last_module, "setting"));
  ASSERT_SUCCEEDS(cuMemsetD32Async(setting, 5, 1, two));
  EXPECT_EQ(verdict(), "error");
  EXPECT_EQ(race.space, ptx::Space::Const);
}

TEST_F(Ordering, StreamOrderedMemoryLivesFromItsAllocationToItsFree) {
  void* block = nullptr;
  ASSERT_SUCCEEDS(cudaMallocAsync(&block, kBytes, one));
  join(one, two);
  run(write, two, block);
  join(two, one);
  ASSERT_SUCCEEDS(cudaFreeAsync(block, one));
  EXPECT_EQ(verdict(), "");

  ASSERT_SUCCEEDS(cudaMallocAsync(&block, kBytes, one));
  run(write, two, block);
  EXPECT_EQ(verdict(), "error");
  EXPECT_EQ(race.related.at(0).label, "the allocation");

  run(read, two, block);
  ASSERT_SUCCEEDS(cudaFreeAsync(block, one));
  EXPECT_EQ(verdict(), "error");
  EXPECT_EQ(race.instruction, "cudaFreeAsync");
}

TEST_F(Ordering, AFreeWaitsForTheDeviceUnlessItsMemoryIsAPools) {
  run(write, one, a);
  ASSERT_SUCCEEDS(cudaFree(c));
  run(read, two, a);
  EXPECT_EQ(verdict(), "");

  void* block = nullptr;
  ASSERT_SUCCEEDS(cudaMallocAsync(&block, kBytes, one));
  run(write, one, block);
  ASSERT_SUCCEEDS(cudaFree(block));
  EXPECT_EQ(verdict(), "error");
}

TEST_F(Ordering, ADependentFollowsItsPrimaryOnlyBelowItsWait) {
  run(trigger + write, one, a);
  run(wait + read, one, a, nullptr, kDependent);
  run(trigger + write, one, b);
  run(read + wait, one, c, nullptr, kDependent);
  run(trigger + write, one, a);
  run(read, one, a);
  EXPECT_EQ(verdict(), "");

  run(trigger + write, one, a);
  run(read + wait, one, a, nullptr, kDependent);
  EXPECT_EQ(verdict(), "error");
  EXPECT_THAT(race.cure, HasSubstr("move it below"));

  run(trigger + read, one, a);
  run(write, one, a, nullptr, kDependent);
  EXPECT_EQ(verdict(), "error");
  EXPECT_THAT(race.message, HasSubstr("never waits"));
}

TEST_F(Ordering, OneWarpsWaitReachesOthersThroughABarrier) {
  const std::string first_warp_waits = "setp.lt.u32 %p, %t, 32; @%p " + wait;
  const std::string read_first = "ld.global.u32 %r, [%a];";
  run(trigger + write, one, a);
  run(first_warp_waits + "bar.sync 0;" + read_first, one, a, nullptr, {true, 64});
  EXPECT_EQ(verdict(), "");
  run(trigger + write, one, a);
  run(first_warp_waits + read_first, one, a, nullptr, {true, 64});
  EXPECT_EQ(verdict(), "error");
}

TEST_F(Ordering, ADependentCanOvertakeAllThatTriggeredBeforeWaiting) {
  for (const bool waits_first : {true, false}) {
    run(trigger + write, one, a);
    run(waits_first ? wait + trigger : trigger + wait, one, b, nullptr, kDependent);
    run(read + wait, one, a, nullptr, kDependent);
    EXPECT_EQ(verdict(), waits_first ? "" : "error");
  }
}

TEST_F(Ordering, AMissingWaitThatNoGpuIsKnownToPunishIsAWarning) {
  run(write, one, a);
  run(read, one, a, nullptr, kDependent);
  EXPECT_EQ(verdict(), "warning");
  run(write + "fence.acq_rel.gpu;" + trigger, one, a);
  run(read, one, a, nullptr, kDependent);
  EXPECT_EQ(verdict(), "warning");
  ASSERT_SUCCEEDS(cudaMemsetAsync(a, 0, kBytes, one));
  run(read, one, a, nullptr, kDependent);
  run(write, one, b);
  run(read + wait, one, b, nullptr, kDependent);
  EXPECT_EQ(verdict(), "");
}

TEST_F(OrderingInGraphs, BranchesRaceUnlessAnEdgeOrdersThem) {
  for (const bool has_edge : {true, false}) {
    cudaGraph_t graph = capture([&] {
      join(one, two);
      run(write, one, a);
      if (has_edge) join(one, two);
      run(read, two, a);
      join(two, one);
    });
    EXPECT_EQ(verdict_of(graph), has_edge ? "" : "error");
  }
  EXPECT_THAT(race.cure, HasSubstr("add an edge"));
}

TEST_F(OrderingInGraphs, AProgrammaticEdgeNeedsTheWait) {
  cudaGraph_t graph = capture([&] {
    run(trigger + write, one, a);
    run(read, one, a, nullptr, kDependent);
  });
  EXPECT_EQ(verdict_of(graph), "error");

  cudaGraphNode_t from = nullptr;
  cudaGraphNode_t to = nullptr;
  cudaGraphEdgeData edge{};
  std::size_t count = 1;
  ASSERT_SUCCEEDS(cudaGraphGetEdges(graph, &from, &to, &edge, &count));
  EXPECT_EQ(edge.type, cudaGraphDependencyTypeProgrammatic);
  for (const bool is_programmatic : {false, true}) {
    ASSERT_SUCCEEDS(cudaGraphRemoveDependencies(graph, &from, &to, nullptr, 1));
    ASSERT_SUCCEEDS(
        cudaGraphAddDependencies(graph, &from, &to, is_programmatic ? &edge : nullptr, 1));
    EXPECT_EQ(verdict_of(graph), is_programmatic ? "error" : "");
  }
}

TEST_F(OrderingInGraphs, AnEventIsAFullEdgeEvenToADependent) {
  cudaGraph_t graph = capture([&] {
    join(one, two);
    run(trigger + write, two, a);
    join(two, one);
    run(read, one, a, nullptr, kDependent);
  });
  EXPECT_EQ(verdict_of(graph), "");
}

long peak_kilobytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

TEST_F(Ordering, MemoryStaysFlatOverLaunchesThatNobodyWaitsFor) {
  constexpr int kWarmUp = 5000;
  constexpr int kLaunches = 50'000;
  void* words = nullptr;
  ASSERT_SUCCEEDS(cudaMalloc(&words, 4 * kLaunches));
  CUfunction writer = kernel(write);
  CUfunction reader = kernel(read);
  long warm_kilobytes = 0;
  for (int i = 0; i < kLaunches; ++i) {
    if (i == kWarmUp) warm_kilobytes = peak_kilobytes();
    start(writer, i % 2 == 0 ? one : two, at(words, 4 * i), nullptr, kOneThread);
    start(reader, one, a, nullptr, kOneThread);
  }
  EXPECT_LT(peak_kilobytes() - warm_kilobytes, 4096);
  start(reader, one, at(words, 4 * (kLaunches - 1)), nullptr, kOneThread);
  EXPECT_EQ(verdict(), "error");
}

}  // namespace
}  // namespace tilefuzz::cpu::api
