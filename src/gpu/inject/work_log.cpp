#include "gpu/inject/work_log.hpp"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace tilefuzz::gpu {
namespace {

template <class Entries>
auto entry_for(Entries& entries, WorkLog::Ticket ticket) {
  const auto entry = std::ranges::lower_bound(entries, ticket.number, {},
                                              [](const auto& each) { return each.ticket.number; });
  return entry != entries.end() && entry->ticket.number == ticket.number ? entry : entries.end();
}

}  // namespace

WorkLog::WorkLog(std::span<std::uint32_t> words, std::function<bool(std::size_t)> has_event_passed)
    : words_(words), has_event_passed_(std::move(has_event_passed)), free_slots_(words.size()) {
  std::iota(free_slots_.begin(), free_slots_.end(), 0);
}

WorkLog::Ticket WorkLog::add(Work work, std::uint64_t stream) {
  const std::scoped_lock lock(mutex_);
  if (free_slots_.empty()) drop_finished();
  if (free_slots_.empty()) throw std::runtime_error("too many launches are queued at once");
  const Ticket ticket{.number = added_++, .stream = stream, .slot = free_slots_.back()};
  free_slots_.pop_back();
  words_[ticket.slot] = 0;
  unfinished_[stream].push_back({.ticket = ticket, .work = std::move(work)});
  return ticket;
}

void WorkLog::mark_queued(Ticket ticket) {
  const std::scoped_lock lock(mutex_);
  entry_for(unfinished_.at(ticket.stream), ticket)->queued = true;
}

void WorkLog::cancel(Ticket ticket) {
  const std::scoped_lock lock(mutex_);
  std::deque<Entry>& entries = unfinished_.at(ticket.stream);
  entries.erase(entry_for(entries, ticket));
  free_slots_.push_back(ticket.slot);
  if (entries.empty()) unfinished_.erase(ticket.stream);
}

bool WorkLog::is_idle() {
  const std::scoped_lock lock(mutex_);
  drop_finished();
  return unfinished_.empty();
}

std::optional<std::uint64_t> WorkLog::progress() {
  const std::scoped_lock lock(mutex_);
  drop_finished();
  const auto has_queued = [](const auto& stream) {
    return std::ranges::any_of(stream.second, &Entry::queued);
  };
  if (std::ranges::none_of(unfinished_, has_queued)) return std::nullopt;
  return added_ - (words_.size() - free_slots_.size());
}

std::vector<Work> WorkLog::maybe_running() {
  const std::scoped_lock lock(mutex_);
  drop_finished();
  const auto has_started = [this](const Entry& entry) {
    return std::atomic_ref(words_[entry.ticket.slot]).load() != 0;
  };
  std::map<std::uint64_t, const Work*> by_number;
  for (const auto& [stream, entries] : unfinished_) {
    const auto newest = std::find_if(entries.rbegin(), entries.rend(), has_started);
    auto entry = newest == entries.rend() ? entries.begin() : std::prev(newest.base());
    do {
      by_number[entry->ticket.number] = &entry->work;
      ++entry;
    } while (entry != entries.end() && entry->work.is_dependent);
  }
  std::vector<Work> running;
  running.reserve(by_number.size());
  for (const auto& [number, work] : by_number) running.push_back(*work);
  return running;
}

bool WorkLog::is_finished(Ticket ticket) {
  const std::scoped_lock lock(mutex_);
  const auto stream = unfinished_.find(ticket.stream);
  return stream == unfinished_.end() || entry_for(stream->second, ticket) == stream->second.end();
}

bool WorkLog::is_busy(std::uint64_t stream) {
  const std::scoped_lock lock(mutex_);
  return unfinished_.contains(stream);
}

std::vector<WorkLog::Ticket> WorkLog::last_tickets() {
  const std::scoped_lock lock(mutex_);
  std::vector<Ticket> tickets;
  tickets.reserve(unfinished_.size());
  for (const auto& [stream, entries] : unfinished_) tickets.push_back(entries.back().ticket);
  return tickets;
}

std::uint64_t WorkLog::finished_below() {
  const std::scoped_lock lock(mutex_);
  std::uint64_t lowest = added_;
  for (const auto& [stream, entries] : unfinished_) {
    lowest = std::min(lowest, entries.front().ticket.number);
  }
  return lowest;
}

// The events of one stream pass in order.
void WorkLog::drop_finished() {
  for (auto& [stream, entries] : unfinished_) {
    for (auto entry = entries.begin(); entry != entries.end();) {
      if (!entry->queued) {
        ++entry;
        continue;
      }
      if (!has_event_passed_(entry->ticket.slot)) break;
      free_slots_.push_back(entry->ticket.slot);
      entry = entries.erase(entry);
    }
  }
  std::erase_if(unfinished_, [](const auto& stream) { return stream.second.empty(); });
}

}  // namespace tilefuzz::gpu
