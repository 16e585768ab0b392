// What the host learns from the guards, and what it tells them.
#include "gpu/instrument/runtime/layout.hpp"
#include "guarded_kernel.hpp"

namespace tilefuzz::gpu {
namespace {

using Records = GuardedKernel;
using Snapshots = GuardedKernel;
using Coverage = GuardedKernel;
using Summary = GuardedKernel;

constexpr const char* kReadMine = "ld.global.u32 %r0, [%mine];";

TEST_F(Records, ManyThreadsMakeOneFindingWithACount) {
  config.block = {96, 1, 1};
  config.grid = {5, 1, 1};
  const std::vector<Finding> findings = run_guarded(kReadMine, {allocate(248, "x")});
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].count, 5 * 34);
  EXPECT_EQ(findings[0].threads->warps, 0b110);
  EXPECT_EQ(findings[0].object->name, "x");
  EXPECT_FALSE(channel.has_faults());
}

TEST_F(Records, FaultsComeInOrderAndByLaunch) {
  std::string body;
  for (int line = 1; line <= 9; ++line)
    body += "\n.loc 1 " + std::to_string(line) + " 0\n" + kReadMine;
  launch_guarded(load_guarded(body), {allocate(4)});
  launch_guarded(load_guarded("st.global.u32 [%a+2], 0;"), {allocate(8)});
  const std::vector<LaunchFindings> launches = channel.take_findings(objects());
  ASSERT_EQ(launches.size(), 2);
  std::vector<int> lines;
  for (const Finding& finding : launches[0].findings) lines.push_back(finding.stack.at(0).line);
  EXPECT_THAT(lines, ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9));
  EXPECT_EQ(verdict_of(launches[1].findings), "misaligned global");
}

TEST_F(Records, AFaultIsReportedAgainOnceItWasTaken) {
  cpu::Kernel& kernel = load_guarded(kReadMine);
  for (int round = 0; round < 300; ++round) {
    launch_guarded(kernel, {allocate(124)});
    ASSERT_EQ(take_findings().at(0).count, 1);
  }
}

TEST_F(Records, AFindingOutlivesItsContext) {
  launch_guarded(load_guarded(kReadMine), {allocate(120)});
  memory.is_lost = true;
  const std::vector<Finding> findings = take_findings();
  ASSERT_EQ(verdict_of(findings), "out-of-bounds global");
  EXPECT_EQ(findings[0].threads->lanes, 0xc0000000);
}

TEST_F(Snapshots, ACleanLaunchWithNoNewObjectWritesNothing) {
  cpu::Kernel& kernel = load_guarded(kReadMine);
  const std::uint64_t buffer = allocate(128);
  launch_guarded(kernel, {buffer});
  const int writes = memory.writes;
  EXPECT_THAT(take_findings(), IsEmpty());
  launch_guarded(kernel, {buffer});
  EXPECT_EQ(memory.writes, writes);
}

TEST_F(Snapshots, TheirMemoryIsReusedWhenTheDeviceIsIdle) {
  shadow::ObjectTable table(0);
  for (std::uint64_t i = 1; i <= 100; ++i) table.add({.bounds = {i << 32, 1}});
  const auto churn = [&] {
    for (int round = 0; round < 500; ++round) {
      table.add({.bounds = {4096, 1}});
      table.remove(4096);
      channel.publish(table);
      channel.on_idle();
    }
    return memory.allocated_bytes;
  };
  const std::size_t settled_bytes = churn();
  EXPECT_EQ(churn(), settled_bytes);
}

class BusyDevice : public GuardedKernel {
 protected:
  static constexpr std::uint64_t kObjects = 1000;

  BusyDevice() {
    for (std::uint64_t i = 1; i <= kObjects; ++i) table_.add({.bounds = {i << 32, 1}});
  }

  // Each launch follows a change. Returns how much more memory the channel has taken.
  std::size_t launch(int count, std::uint64_t queue_length) {
    const std::size_t before_bytes = memory.allocated_bytes;
    for (int i = 0; i < count; ++i, ++next_) {
      table_.add({.bounds = {4096, 1}});
      channel.publish(table_);
      channel.on_progress(next_, next_ - std::min(next_, queue_length));
    }
    return memory.allocated_bytes - before_bytes;
  }

 private:
  shadow::ObjectTable table_{0};
  std::uint64_t next_ = 0;
};

TEST_F(BusyDevice, ReusesTheSnapshotsOfFinishedLaunches) {
  launch(300, 10);
  EXPECT_EQ(launch(300, 10), 0);
}

TEST_F(BusyDevice, KeepsEverySnapshotThatAnUnfinishedLaunchMayRead) {
  EXPECT_GE(launch(300, 300), 290 * kObjects * sizeof(ObjectEntry));
}

TEST_F(Snapshots, AFreeInStreamOrderCountsOnceItsWordIsSet) {
  cpu::Kernel& kernel = load_guarded(kReadMine);
  const std::uint64_t buffer = allocate(128);
  const std::uint64_t word = channel.free_in_stream(buffer);
  launch_guarded(kernel, {buffer});
  EXPECT_THAT(take_findings(), IsEmpty());
  *cpu::host_pointer(word) = std::byte{1};
  allocate(16);
  launch_guarded(kernel, {buffer});
  EXPECT_EQ(verdict_of(take_findings()), "use-after-free global");
}

TEST_F(Snapshots, UnknownMemoryCanBeAllowedButNotNullOrARedZone) {
  const std::uint64_t unknown = hardware.memory().allocate({.bounds = {.size_bytes = 128}});
  EXPECT_EQ(verdict_of(run_guarded(kReadMine, {unknown})), "out-of-bounds global");
  channel.allow_unknown_memory();
  EXPECT_EQ(verdict_of(run_guarded(kReadMine, {unknown})), "");
  EXPECT_EQ(verdict_of(run_guarded(kReadMine, {0})), "out-of-bounds global");
  EXPECT_EQ(verdict_of(run_guarded(kReadMine, {allocate(128) - 4})), "out-of-bounds global");
}

TEST_F(Coverage, OnlyNewBitsReachTheHost) {
  options.coverage = true;
  config.block = {1, 1, 1};
  cpu::Kernel& kernel = load_guarded(kReadMine);
  const std::uint64_t buffer = allocate(1024);
  const auto bits_at = [&](std::uint64_t offset) {
    launch_guarded(kernel, {buffer + offset});
    std::uint32_t bits = 0;
    for (const shadow::SiteFeatures& site : channel.take_features()) {
      EXPECT_EQ(site.site, shadow::site_key("k", 1, "ld.global.u32", 1));
      bits |= site.bits;
    }
    return bits;
  };
  EXPECT_EQ(bits_at(4), shadow::feature_bits(4, 1016));
  EXPECT_EQ(bits_at(12), 0);
  EXPECT_EQ(bits_at(1020), 1U << shadow::kAlignmentClasses);
}

TEST_F(Summary, AKernelAnswersForWhatItsCalleesLeaveUnchecked) {
  const SiteTable table = guard_module(ptx::parse(kernel_text(R"(
    .func spread(.param .b64 place) {
      .reg .b64 %d0; .reg .b32 %r0; ld.param.b64 %d0, [place];
      multimem.st.b32 [%d0], %r0; ret;
    }
    .visible .entry other() { ret; })",
                                                              "call spread, (%a);")),
                                       {})
                              .sites;
  ASSERT_EQ(table.kernels.at("k").unchecked.size(), 1);
  EXPECT_THAT(table.kernels.at("k").unchecked[0].what, HasSubstr("multimem.st"));
  EXPECT_THAT(table.kernels.at("other").unchecked, IsEmpty());
}

}  // namespace
}  // namespace tilefuzz::gpu
