#include "cpu/check/protocol/mbarriers.hpp"

#include <fmt/format.h>

#include "cpu/check/protocol/misuse.hpp"
#include "cpu/state/findings.hpp"
#include "cpu/state/mbarrier.hpp"

namespace tilefuzz::cpu {
namespace {

using Action = MbarrierEvent::Action;

constexpr std::int64_t kLargestCount = (1 << 20) - 1;

// Empty if there is none.
std::string problem_with(const MbarrierEvent& event, const Mbarrier& barrier) {
  if (event.action == Action::Init) {
    if (event.arrivals >= 1 && event.arrivals <= kLargestCount) return "";
    return fmt::format("an mbarrier must expect 1 to {} arrivals, and this one is given {}",
                       fmt::group_digits(kLargestCount), fmt::group_digits(event.arrivals));
  }
  if (barrier.is_initialized == 0) return "the mbarrier is not initialized";
  if (event.arrivals > barrier.pending) {
    return fmt::format("it makes {} arrivals at an mbarrier whose phase lacks only {} of its {}",
                       event.arrivals, +barrier.pending, +barrier.expected);
  }
  const std::int64_t tx_bytes = barrier.tx_bytes + event.tx_bytes;
  if (std::abs(tx_bytes) > kLargestCount) {
    return fmt::format("an mbarrier can be off by at most {} bytes, and this one would be by {}",
                       fmt::group_digits(kLargestCount), fmt::group_digits(std::abs(tx_bytes)));
  }
  if (event.action == Action::Arrive && event.arrivals == barrier.pending && tx_bytes == 0 &&
      event.step->op.site->instruction->has("noComplete")) {
    return "an arrival that is marked .noComplete completes the mbarrier's phase";
  }
  return "";
}

void judge_receiver(const Step& step, const std::byte* data, const std::byte* mbarrier) {
  const Cluster& cluster = *step.warp.block->cluster;
  const Block* receiver = cluster.owner_of(data);
  const Block* signalled = cluster.owner_of(mbarrier);
  if (receiver == nullptr || receiver == signalled) return;
  const bool is_of_pair = step.op.site->checks.front().footprint.is_of_pair;
  if (is_of_pair && (receiver->rank ^ signalled->rank) == 1) return;
  const std::string message = fmt::format(
      "the data goes to the block of rank {}, but its mbarrier lies in that of rank {}{}",
      receiver->rank, signalled->rank, is_of_pair ? ", which is not its peer" : "");
  if (Finding* finding = add_misuse(step, message, FaultLog::Rank::Cause)) {
    finding->space = ptx::Space::Shared;
    finding->cure = is_of_pair
                        ? "name an mbarrier of the receiving pair, whose ranks differ only in bit 0"
                        : "map both addresses to the receiving block with mapa, and wait there";
  }
}

}  // namespace

void check_signal(const Transfer& transfer) {
  if (transfer.writes.empty()) return;
  if (transfer.work != AsyncWork::AsyncStore)
    return judge_receiver(transfer, transfer.writes.front().bytes, transfer.signalled);
  // Each lane names an mbarrier of its own, and then its data.
  const Row<std::byte*>* pointers = transfer.warp.pointers;
  for (const int lane : EachLane(transfer.lanes)) {
    judge_receiver({transfer.warp, transfer.op, lane_bit(lane)}, pointers[1][lane],
                   pointers[0][lane]);
  }
}

void check_mbarrier(const MbarrierEvent& event) {
  if (event.step == nullptr) return;
  const Mbarrier& barrier = Mbarrier::at(event.place);
  std::string problem = problem_with(event, barrier);
  if (problem.empty()) return;
  Finding* finding = add_misuse(*event.step, std::move(problem));
  if (finding == nullptr) return;
  finding->space = ptx::Space::Shared;
  if (event.action == Action::Init) return;
  if (barrier.is_initialized == 0) {
    finding->cure = "initialize it in one thread, and put a barrier before its first use";
  } else if (const StackId init = notes_on_mbarrier(event.owner, event.place).init;
             init != kNoStack) {
    finding->related.push_back(event.step->warp.stacks->related_place("initialized", init));
  }
}

}  // namespace tilefuzz::cpu
