#include "gpu/inject/work_log.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace tilefuzz::gpu {

WorkLog::WorkLog(std::span<std::uint32_t> words) : words_(words), free_words_(words.size()) {
  std::iota(free_words_.begin(), free_words_.end(), 0);
}

WorkLog::Ticket WorkLog::add(Work work) {
  const std::scoped_lock lock(mutex_);
  if (free_words_.empty()) drop_finished();
  if (free_words_.empty()) throw std::runtime_error("too many launches are queued at once");
  const Ticket ticket{.number = added_++, .word = free_words_.back()};
  free_words_.pop_back();
  words_[ticket.word] = 0;
  unfinished_.push_back({.ticket = ticket, .work = std::move(work)});
  return ticket;
}

void WorkLog::mark_queued(Ticket ticket) {
  const std::scoped_lock lock(mutex_);
  const auto entry = std::find_if(unfinished_.rbegin(), unfinished_.rend(), [&](const Entry& each) {
    return each.ticket.number == ticket.number;
  });
  if (entry != unfinished_.rend()) entry->queued = true;
}

void WorkLog::cancel(Ticket ticket) { std::atomic_ref(words_[ticket.word]).store(1); }

bool WorkLog::is_finished(Ticket ticket) {
  const std::scoped_lock lock(mutex_);
  drop_finished();
  return std::ranges::none_of(
      unfinished_, [&](const Entry& entry) { return entry.ticket.number == ticket.number; });
}

bool WorkLog::is_idle() {
  const std::scoped_lock lock(mutex_);
  drop_finished();
  return unfinished_.empty();
}

std::uint64_t WorkLog::finished_below() {
  const std::scoped_lock lock(mutex_);
  return unfinished_.empty() ? added_ : unfinished_.front().ticket.number;
}

std::optional<Work> WorkLog::oldest_unfinished() {
  const std::scoped_lock lock(mutex_);
  drop_finished();
  if (unfinished_.empty()) return std::nullopt;
  return unfinished_.front().work;
}

std::optional<std::uint64_t> WorkLog::progress() {
  const std::scoped_lock lock(mutex_);
  drop_finished();
  if (std::ranges::none_of(unfinished_, &Entry::queued)) return std::nullopt;
  return added_ - unfinished_.size();
}

void WorkLog::drop_finished() {
  std::erase_if(unfinished_, [this](const Entry& entry) {
    if (std::atomic_ref(words_[entry.ticket.word]).load() == 0) return false;
    free_words_.push_back(entry.ticket.word);
    return true;
  });
}

}  // namespace tilefuzz::gpu
