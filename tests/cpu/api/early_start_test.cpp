// Work that starts before a kernel has ended: through the events that its launch records, or as a
// dependent with other calls ahead of it.
#include <functional>

#include "ordering.hpp"

namespace tilefuzz::cpu::api {
namespace {

struct EarlyStart : OrderingInGraphs {
  void SetUp() override {
    OrderingInGraphs::SetUp();
    ASSERT_SUCCEEDS(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  }

  cudaLaunchAttribute programmatic(bool at_block_start = false) const {
    cudaLaunchAttribute attribute{.id = cudaLaunchAttributeProgrammaticEvent};
    attribute.val.programmaticEvent = {untimed, 0, at_block_start ? 1 : 0};
    return attribute;
  }

  cudaLaunchAttribute launch_completion() const {
    cudaLaunchAttribute attribute{.id = cudaLaunchAttributeLaunchCompletionEvent};
    attribute.val.launchCompletionEvent = {untimed, 0};
    return attribute;
  }

  // Runs `primary` in the first stream, and makes the second wait for the event that it records.
  void lead(const std::string& primary, cudaLaunchAttribute attribute) {
    const cudaLaunchConfig_t config{1, 32, 0, one, &attribute, 1};
    void* arguments[] = {static_cast<void*>(&a), static_cast<void*>(&b)};
    EXPECT_EQ(cudaLaunchKernelExC(&config, kernel(primary), arguments), cudaSuccess);
    EXPECT_EQ(cudaStreamWaitEvent(two, untimed), cudaSuccess);
  }

  // The verdict in streams, a comma, and that in a graph.
  std::string verdict_on(const std::string& primary, cudaLaunchAttribute attribute,
                         const std::string& follower) {
    const auto submit = [&] {
      run(write, one, c);
      lead(primary, attribute);
      run(follower + "ld.global.u32 %r, [%b];", two, a, c);
      join(two, one);
    };
    submit();
    const std::string in_streams = verdict();
    return in_streams + "," + verdict_of(capture(submit));
  }

  cudaEvent_t untimed = nullptr;
};

TEST_F(EarlyStart, AProgrammaticEventNeedsTheWait) {
  EXPECT_EQ(verdict_on(trigger + write, programmatic(), wait + read), ",");
  EXPECT_EQ(verdict_on(trigger + write, programmatic(), read + wait), "warning,error");
  EXPECT_THAT(race.cure, HasSubstr("move it below"));
}

TEST_F(EarlyStart, AnEventAtBlockStartNeedsNoTrigger) {
  EXPECT_EQ(verdict_on(write, programmatic(), read + wait), ",");
  EXPECT_EQ(verdict_on(write, programmatic(/*at_block_start=*/true), wait + read), ",");
  EXPECT_EQ(verdict_on(write, programmatic(/*at_block_start=*/true), read + wait), "warning,error");
}

TEST_F(EarlyStart, ALaunchCompletionEventOrdersOnlyWhatCameBeforeTheLaunch) {
  EXPECT_EQ(verdict_on(write, launch_completion(), ""), ",");
  EXPECT_EQ(verdict_on(write, launch_completion(), wait + read), "error,error");
}

TEST_F(EarlyStart, ToACopyAndTheHostAProgrammaticEventIsAnOrdinaryOne) {
  for (const bool is_programmatic : {true, false}) {
    const cudaLaunchAttribute attribute = is_programmatic ? programmatic() : launch_completion();
    lead(trigger + write, attribute);
    ASSERT_SUCCEEDS(cudaMemcpyAsync(c, a, kBytes, cudaMemcpyDefault, two));
    EXPECT_EQ(verdict(), is_programmatic ? "" : "error");
    lead(trigger + write, attribute);
    ASSERT_SUCCEEDS(cudaEventSynchronize(untimed));
    run(read, nullptr, a);
    EXPECT_EQ(verdict(), is_programmatic ? "" : "error");
  }
}

TEST_F(EarlyStart, OnlySomeCallsKeepADependentFromStartingEarly) {
  const auto verdict_with = [&](const std::function<void()>& between) {
    run(trigger + write, one, a);
    between();
    run(read + wait, one, a, nullptr, kDependent);
    return verdict();
  };
  void* block = nullptr;
  EXPECT_EQ(verdict_with([&] { cudaEventRecord(event, one); }), "");
  EXPECT_EQ(verdict_with([&] { cudaMemsetAsync(b, 0, 4, one); }), "");
  EXPECT_EQ(verdict_with([&] { join(one, two), join(two, one); }), "");
  EXPECT_EQ(verdict_with([&] { cudaEventRecord(untimed, one); }), "error");
  EXPECT_EQ(verdict_with([&] { join(two, one); }), "error");
  EXPECT_EQ(verdict_with([&] { cudaMallocAsync(&block, kBytes, one); }), "error");
  EXPECT_EQ(verdict_with([&] { cudaFreeAsync(block, one); }), "error");
}

TEST_F(EarlyStart, ADependentFollowsTheWaitsAndAllocationsAheadOfIt) {
  void* block = nullptr;
  run(write, two, b);
  run(trigger + write, one, a);
  join(two, one);
  ASSERT_SUCCEEDS(cudaMallocAsync(&block, kBytes, one));
  run("ld.global.u32 %r, [%b];" + write + wait, one, block, b, kDependent);
  ASSERT_SUCCEEDS(cudaFreeAsync(block, one));
  run(read, one, a);
  EXPECT_EQ(verdict(), "");
}

// An H200 gave no stale value in 100 runs of each, although the dependent itself ran early.
TEST_F(EarlyStart, WorkBehindADependentFollowsThePrimaryUnlessItStartsEarlyItself) {
  const auto verdict_on_third = [&](const std::string& third, How how) {
    run(trigger + write, one, a);
    run("", one, b, nullptr, kDependent);
    run(third, one, a, nullptr, how);
    return verdict();
  };
  EXPECT_EQ(verdict_on_third(read, kPlain), "");
  EXPECT_EQ(verdict_on_third(wait + read, kDependent), "");
  EXPECT_EQ(verdict_on_third(read + wait, kDependent), "error");
}

TEST_F(EarlyStart, OneWarpsWaitReachesOthersThroughAFlagButNotThroughAnyStrongRead) {
  const std::string tells = "setp.lt.u32 %p, %t, 32; @%p " + wait + "@%p " + raise;
  const std::string read_first = "ld.global.u32 %r, [%a];";
  run(trigger + write, one, a);
  run(tells + spin + read_first, one, a, b, {true, 64});
  EXPECT_EQ(verdict(), "");
  run(trigger + write, one, a);
  run(spin + read_first + wait, one, a, b, kDependent);
  EXPECT_EQ(verdict(), "error");
}

}  // namespace
}  // namespace tilefuzz::cpu::api
