#include "cpu/check/launches/timeline.hpp"

#include <algorithm>

namespace tilefuzz::cpu::launches {

std::uint64_t ChainClock::tick_of(std::uint32_t chain) const {
  const auto entry = std::ranges::lower_bound(entries, chain, {}, &Entry::chain);
  return entry != entries.end() && entry->chain == chain ? entry->tick : 0;
}

void ChainClock::join(Entry entry) {
  const auto known = std::ranges::lower_bound(entries, entry.chain, {}, &Entry::chain);
  if (known != entries.end() && known->chain == entry.chain) {
    known->tick = std::max(known->tick, entry.tick);
  } else {
    entries.insert(known, entry);
  }
}

void ChainClock::join(const ChainClock& other) {
  for (const Entry& entry : other.entries) join(entry);
}

ChainClock Operation::after() const {
  ChainClock clock = before;
  clock.join(signalled);
  if (position.tick != 0) clock.join(position);
  return clock;
}

void Timeline::drop_completed(ChainClock& clock) const {
  std::erase_if(clock.entries, [&](const ChainClock::Entry& entry) {
    return entry.tick <= chains_[entry.chain].completed;
  });
}

std::uint32_t Timeline::chain_for(const ChainClock& before) {
  for (const ChainClock::Entry& entry : before.entries) {
    if (entry.tick == chains_[entry.chain].last) return entry.chain;
  }
  if (idle_chains_.empty()) {
    idle_chains_.push_back(chains_.size());
    chains_.emplace_back();
  }
  const std::uint32_t chain = idle_chains_.back();
  idle_chains_.pop_back();
  busy_chains_.insert(chain);
  return chain;
}

void Timeline::begin(Operation& operation, const Dependencies& dependencies) {
  for (const OperationPtr& earlier : dependencies.completed)
    operation.before.join(earlier->after());
  // A kernel with no trigger of its own lets others go when it ends.
  for (const OperationPtr& earlier : dependencies.triggered)
    operation.before.join(earlier->facts.has_triggered ? earlier->at_trigger() : earlier->after());
  for (const OperationPtr& earlier : dependencies.started)
    operation.before.join(earlier->before_start);
  operation.before_start = operation.before;
  for (const OperationPtr& primary : dependencies.overlapped) {
    operation.before.join(primary->after());
    operation.before_start.join(primary->at_trigger());
  }
  for (const OperationPtr& earlier : dependencies.awaited) operation.before.join(earlier->after());
  drop_completed(operation.before);
  drop_completed(operation.before_start);
  if (operation.type == Operation::Type::Marker) return;
  operation.position = {chain_for(operation.before), ++ticks_};
  chains_[operation.position.chain].last = ticks_;
}

void Timeline::complete(const ChainClock& clock) {
  for (const ChainClock::Entry& entry : clock.entries) {
    Chain& chain = chains_[entry.chain];
    chain.completed = std::max(chain.completed, entry.tick);
    if (chain.completed == chain.last && busy_chains_.erase(entry.chain) != 0)
      idle_chains_.push_back(entry.chain);
  }
}

void Timeline::complete_all() {
  for (const std::uint32_t chain : std::exchange(busy_chains_, {})) {
    chains_[chain].completed = chains_[chain].last;
    idle_chains_.push_back(chain);
  }
}

bool Timeline::is_complete(const ChainClock& clock) const {
  return std::ranges::all_of(clock.entries, [&](const ChainClock::Entry& entry) {
    return entry.tick <= chains_[entry.chain].completed;
  });
}

bool Timeline::may_overlap(const Operation& operation) const {
  const ChainClock::Entry own = operation.position;
  if (operation.before_start.tick_of(own.chain) != operation.before.tick_of(own.chain) ||
      chains_[own.chain].last != own.tick) {
    return true;
  }
  const auto other_chains_behind =
      std::ranges::count_if(operation.before_start.entries, [&](const ChainClock::Entry& entry) {
        const Chain& chain = chains_[entry.chain];
        return entry.chain != own.chain && entry.tick == chain.last && chain.completed < chain.last;
      });
  return busy_chains_.size() > static_cast<std::size_t>(other_chains_behind) + 1;
}

}  // namespace tilefuzz::cpu::launches
