#include "cpu/check/protocol/live_mbarriers.hpp"

#include <fmt/core.h>

#include "cpu/check/exemptions/tensor_idioms.hpp"
#include "cpu/check/protocol/misuse.hpp"
#include "cpu/state/mbarrier.hpp"
#include "support/wording.hpp"

namespace tilefuzz::cpu {
namespace {

// Empty if the mbarrier stands at the start of a phase, and no copy has yet to signal it.
std::string unfinished_work_of(const Block& owner, const std::byte* place) {
  if (owner.cluster->has_load_for(place)) return "a copy that signals it is still in flight";
  if (owner.cluster->has_arrival_for(place)) return "a tcgen05.commit has yet to arrive at it";
  const Mbarrier& barrier = Mbarrier::at(place);
  if (barrier.tx_bytes != 0)
    return fmt::format("its phase is still off by {}", counted(std::abs(barrier.tx_bytes), "byte"));
  if (barrier.pending == barrier.expected) return "";
  return fmt::format("its phase has had {} of its {} arrivals", barrier.expected - barrier.pending,
                     +barrier.expected);
}

}  // namespace

Finding* LiveMbarrierChecker::report(const Write& write, const Block& owner, const std::byte* place,
                                     std::string message) {
  Finding* finding =
      add_misuse(*write.warp, write.stack, write.lanes, std::move(message), FaultLog::Rank::Cause);
  if (finding == nullptr) return nullptr;
  finding->space = ptx::Space::Shared;
  finding->related.push_back(
      write.warp->stacks->related_place("initialized", notes_on_mbarrier(owner, place).init));
  return finding;
}

bool LiveMbarrierChecker::reaches_any(const Block& owner, const std::byte* bytes,
                                      std::size_t size_bytes) const {
  const Mbarriers& mbarriers = blocks_[owner];
  const auto first = mbarriers.upper_bound(bytes - sizeof(Mbarrier));
  return first != mbarriers.end() && first->first < bytes + size_bytes;
}

void LiveMbarrierChecker::note_write(const Step& step, const Block& owner, const std::byte* bytes,
                                     std::size_t size_bytes) {
  Mbarriers& mbarriers = blocks_[owner];
  const bool invalidates = step.op.site->instruction->is("mbarrier.inval");
  const Write write{&step.warp, step.warp.stack_of(step.op), step.lanes};
  auto entry = mbarriers.upper_bound(bytes - sizeof(Mbarrier));
  while (entry != mbarriers.end() && entry->first < bytes + size_bytes) {
    auto& [place, first_write] = *entry;
    const bool has_copy = owner.cluster->has_load_for(place);
    const bool has_commit = owner.cluster->has_arrival_for(place) && !may_overtake_commit(step);
    if (!first_write && (has_copy || has_commit)) {
      report(write, owner, place,
             fmt::format("it {} an mbarrier that {} has yet to signal",
                         invalidates ? "invalidates" : "overwrites",
                         has_copy ? "a copy in flight" : "a tcgen05.commit"));
    }
    if (invalidates) {
      entry = mbarriers.erase(entry);
      continue;
    }
    if (!first_write) first_write = write;
    has_overwritten_ = true;
    ++entry;
  }
}

void LiveMbarrierChecker::note_writes(const Step& step, const Extent& extent) {
  const Block& block = *step.warp.block;
  if (!reaches_any(block, extent.first, extent.length_bytes)) return;
  extent.for_each_run([&](const std::byte* run, std::size_t size_bytes) {
    if (reaches_any(block, run, size_bytes)) note_write(step, block, run, size_bytes);
  });
}

void LiveMbarrierChecker::note_writes(const Transfer& transfer) {
  for (const Span& span : transfer.writes) {
    if (span.space != ptx::Space::Shared) continue;
    const Block& owner = *transfer.warp.block->cluster->owner_of(span.bytes);
    if (!reaches_any(owner, span.bytes, span.extent_bytes())) continue;
    // An initialization is judged by its own event.
    if (transfer.op.site->instruction->is("mbarrier.init")) return;
    for_each_piece({&span, 1}, [&](const Span& piece) {
      note_write(transfer, owner, piece.bytes, piece.size_bytes);
    });
  }
}

bool LiveMbarrierChecker::on_mbarrier(const MbarrierEvent& event) {
  const bool initializes = event.action == MbarrierEvent::Action::Init;
  if (event.step == nullptr || (!initializes && !has_overwritten_)) return true;
  const auto& [warp, op, lanes] = *event.step;
  Mbarriers& mbarriers = blocks_[event.owner];
  const auto known = mbarriers.find(event.place);
  const bool is_known = known != mbarriers.end();
  const std::optional<Write> write = is_known ? known->second : std::nullopt;
  if (initializes) {
    const std::string work = is_known && !write ? unfinished_work_of(event.owner, event.place) : "";
    if (!work.empty()) {
      report({&warp, warp.stack_of(op), lanes}, event.owner, event.place,
             "it initializes an mbarrier again, but " + work);
    }
    has_mbarriers_ = true;
    mbarriers[event.place].reset();
    return true;
  }
  if (!write) return true;
  if (Finding* finding = report(*write, event.owner, event.place,
                                "it overwrites an mbarrier that is used afterwards")) {
    finding->related.push_back(warp.stacks->related_place("used", warp.stack_of(op)));
  }
  return false;
}

}  // namespace tilefuzz::cpu
