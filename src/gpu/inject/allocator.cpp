#include "gpu/inject/allocator.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace tilefuzz::gpu {

std::uint64_t red_zone_bytes(std::uint64_t size_bytes) {
  constexpr std::uint64_t kLeastBytes = 2048;
  constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 20;
  constexpr std::uint64_t kShare = 16;
  constexpr std::uint64_t kPageBytes = std::uint64_t{2} << 20;
  if (size_bytes == 0 || size_bytes + kMostBytes < size_bytes) return 0;
  const std::uint64_t wanted_bytes = std::clamp(size_bytes / kShare, kLeastBytes, kMostBytes);
  // The driver gives a large block whole pages, so a zone that fits in the last one is free.
  const std::uint64_t spare_bytes = -size_bytes % kPageBytes;
  return spare_bytes >= kLeastBytes ? std::min(wanted_bytes, spare_bytes) : wanted_bytes;
}

void Allocator::add(const Block& block, shadow::HostStack allocated_at) {
  blocks_[block.base] = block;
  objects_.add({.bounds = {.base = block.base, .size_bytes = block.size_bytes},
                .allocated_at = std::move(allocated_at)});
}

const Block* Allocator::find(std::uint64_t address) const {
  const auto above = blocks_.upper_bound(address);
  if (above == blocks_.begin()) return nullptr;
  const Block& block = std::prev(above)->second;
  return address < block.end() + block.red_zone_bytes ? &block : nullptr;
}

shadow::Object Allocator::object_of(const Block& block) const {
  shadow::Object object = objects_.by_base().at(block.base);
  if (const auto free = being_freed_.find(block.base); free != being_freed_.end()) {
    object.freed = true;
    object.freed_at = free->second;
  }
  return object;
}

void Allocator::begin_free(std::uint64_t base, shadow::HostStack freed_at) {
  being_freed_[base] = std::move(freed_at);
}

void Allocator::finish_free(std::uint64_t base) {
  if (auto free = being_freed_.extract(base)) {
    evict(objects_.quarantine(base, std::move(free.mapped())));
  }
}

bool Allocator::can_free(std::uint64_t address) const {
  return blocks_.contains(address) && !being_freed_.contains(address) &&
         !objects_.by_base().at(address).freed;
}

bool Allocator::has_backlog() const {
  constexpr std::size_t kMostBlocks = 1024;
  constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 30;
  std::uint64_t held_bytes = 0;
  for (const auto& [base, freed_at] : being_freed_) held_bytes += blocks_.at(base).size_bytes;
  for (const Block& block : evicted_) held_bytes += block.size_bytes;
  return held_bytes > kMostBytes || being_freed_.size() + evicted_.size() > kMostBlocks;
}

void Allocator::empty_quarantine() { evict(objects_.release_quarantine()); }

std::vector<Block> Allocator::take_evicted(bool may_wait) {
  const auto taken = std::ranges::partition(
      evicted_, [&](const Block& block) { return !may_wait && block.heap != Heap::Pool; });
  std::vector<Block> blocks(taken.begin(), taken.end());
  evicted_.erase(taken.begin(), taken.end());
  return blocks;
}

void Allocator::forget(std::uint64_t base) {
  blocks_.erase(base);
  being_freed_.erase(base);
  objects_.remove(base);
}

void Allocator::forget_context(CUcontext context) {
  const auto dies = [&](const Block& block) {
    return block.context == context && block.heap != Heap::Pool;
  };
  for (auto entry = blocks_.begin(); entry != blocks_.end();) {
    const Block& block = (entry++)->second;
    if (dies(block)) forget(block.base);
  }
  std::erase_if(evicted_, dies);
}

void Allocator::evict(const std::vector<shadow::Object>& objects) {
  for (const shadow::Object& object : objects) {
    evicted_.push_back(blocks_.extract(object.bounds.base).mapped());
  }
}

}  // namespace tilefuzz::gpu
