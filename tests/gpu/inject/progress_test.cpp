#include <gmock/gmock.h>

#include <array>

#include "gpu/inject/recent_launches.hpp"
#include "gpu/inject/watchdog.hpp"
#include "gpu/inject/work_log.hpp"

namespace tilefuzz::gpu {
namespace {

using Verdict = StallClock::Verdict;

class WorkLogTest : public testing::Test {
 protected:
  WorkLog::Ticket queue(std::string kernel, std::uint64_t stream, bool is_dependent = false) {
    const WorkLog::Ticket ticket =
        log.add({.kernel = std::move(kernel), .is_dependent = is_dependent}, stream);
    events.at(ticket.slot) = false;
    log.mark_queued(ticket);
    return ticket;
  }

  std::string running() {
    std::string names;
    for (const Work& work : log.maybe_running()) names += work.kernel;
    return names;
  }

  std::array<std::uint32_t, 4> words{};
  std::array<bool, 4> events{};
  WorkLog log{words, [this](std::size_t slot) { return events.at(slot); }};
};

TEST_F(WorkLogTest, StreamsFinishInAnyOrder) {
  const WorkLog::Ticket first = queue("a", 1);
  const WorkLog::Ticket second = queue("b", 2);
  EXPECT_EQ(log.progress(), 0);
  EXPECT_EQ(log.last_tickets().size(), 2);

  events.at(second.slot) = true;
  EXPECT_EQ(log.progress(), 1);
  EXPECT_TRUE(log.is_finished(second));
  EXPECT_FALSE(log.is_finished(first));
  EXPECT_FALSE(log.is_busy(2));
  EXPECT_EQ(running(), "a");
  EXPECT_EQ(log.finished_below(), first.number);

  events.at(first.slot) = true;
  EXPECT_TRUE(log.is_idle());
  EXPECT_EQ(log.finished_below(), second.number + 1);
  EXPECT_EQ(log.progress(), std::nullopt);
}

TEST_F(WorkLogTest, WordsTellWhatRunsWhenEventsNoLongerDo) {
  queue("a", 1);
  const WorkLog::Ticket primary = queue("b", 1);
  queue("c", 1, /*is_dependent=*/true);
  const WorkLog::Ticket last = queue("d", 1);
  EXPECT_EQ(running(), "a");
  words.at(primary.slot) = 1;
  EXPECT_EQ(running(), "bc");
  words.at(last.slot) = 1;
  EXPECT_EQ(running(), "d");
}

TEST_F(WorkLogTest, WorkThatIsNotYetQueuedIsNeitherIdleNorStalled) {
  events.fill(true);
  const WorkLog::Ticket ticket = log.add({}, 1);
  events.at(queue("overtakes", 1).slot) = true;
  EXPECT_FALSE(log.is_idle());
  EXPECT_EQ(log.progress(), std::nullopt);
  log.cancel(ticket);
  EXPECT_TRUE(log.is_idle());
}

TEST_F(WorkLogTest, ASlotIsUsedAgainOnlyOnceItsWorkHasFinished) {
  for (int i = 0; i < 3; ++i) queue("waits", 1);
  const WorkLog::Ticket brief = queue("brief", 2);
  EXPECT_THROW(queue("one too many", 2), std::runtime_error);
  events.at(brief.slot) = true;
  const WorkLog::Ticket next = queue("next", 2);
  EXPECT_EQ(next.slot, brief.slot);
  EXPECT_TRUE(log.is_finished(brief));
  EXPECT_FALSE(log.is_finished(next));
}

TEST(StallClock, StopsAtTheLimitAndThenGivesUp) {
  StallClock clock(Seconds{10});
  EXPECT_EQ(clock.look(Seconds{100}, 0, false), Verdict::Wait);
  EXPECT_EQ(clock.look(Seconds{9}, 0, false), Verdict::Wait);
  EXPECT_EQ(clock.look(Seconds{1}, 0, false), Verdict::Stop);
  EXPECT_EQ(clock.look(Seconds{4}, 0, false), Verdict::Wait);
  EXPECT_EQ(clock.look(Seconds{1}, 0, false), Verdict::GiveUp);
}

TEST(StallClock, LetsALongQueueOrAnIdleDeviceBe) {
  StallClock clock(Seconds{10});
  for (std::uint64_t finished = 0; finished < 5; ++finished) {
    EXPECT_EQ(clock.look(Seconds{9}, finished, false), Verdict::Wait);
    EXPECT_EQ(clock.look(Seconds{9}, finished, false), Verdict::Wait);
  }
  EXPECT_EQ(clock.look(Seconds{100}, std::nullopt, false), Verdict::Wait);
  EXPECT_EQ(clock.look(Seconds{100}, std::nullopt, false), Verdict::Wait);
}

TEST(StallClock, StopsSoonAfterAnErrorButGivesUpNoSooner) {
  StallClock clock(Seconds{10});
  EXPECT_EQ(clock.look(Seconds{1}, 0, true), Verdict::Wait);
  EXPECT_EQ(clock.look(Seconds{1}, 0, true), Verdict::Stop);
  EXPECT_EQ(clock.look(Seconds{13}, 0, true), Verdict::Wait);
  EXPECT_EQ(clock.look(Seconds{1}, 0, true), Verdict::GiveUp);
}

TEST(RecentLaunches, NameALaunchOnlyIfItsKernelHadNoOther) {
  const auto launch = [](const char* kernel, int line) {
    return Work{kernel, std::vector<Frame>{{.file = "a.cu", .line = line}}};
  };
  RecentLaunches graph;
  graph.add(launch("twice", 3), true);
  graph.add(launch("opaque", 4), false);
  RecentLaunches launches;
  launches.add(launch("in_a_loop", 1), true);
  launches.add(launch("in_a_loop", 1), true);
  launches.add(launch("twice", 2), true);
  launches.add(graph);
  launches.add(launch("twice", 2), true);

  EXPECT_EQ(launches.launched_at("in_a_loop").at(0).line, 1);
  EXPECT_EQ(launches.launched_at("opaque").at(0).line, 4);
  EXPECT_THAT(launches.launched_at("twice"), testing::IsEmpty());
  EXPECT_THAT(launches.unguarded(), testing::ElementsAre("opaque"));
}

}  // namespace
}  // namespace tilefuzz::gpu
