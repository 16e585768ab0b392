#include "cpu/check/launches/tracer.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace tilefuzz::cpu::launches {
namespace {

constexpr std::size_t kFlagBytes = 4;
constexpr std::size_t kMostRelayingWords = 1 << 16;

// Lanes that lie side by side are quicker to record as runs.
bool are_lanes_apart(const Extent& extent) {
  if (!extent.is_aligned || !std::has_single_bit(extent.size_bytes) ||
      extent.size_bytes > kBitsPerWord) {
    return false;
  }
  const LaneMask others = extent.lanes & (extent.lanes - 1);
  const Row<std::byte*>& places = *extent.pointers;
  return others != 0 && places[std::countr_zero(others)] !=
                            places[std::countr_zero(extent.lanes)] + extent.size_bytes;
}

}  // namespace

void Tracer::on_launch_begin(const Launch& launch) {
  take();
  is_dependent_ = launch.config.is_dependent;
  if (!relayed_flags_.empty()) relayed_flags_ = decltype(relayed_flags_)();
  flags_relayed_anywhere_ = 0;
  on_resume(launch);
}

void Tracer::on_resume(const Launch& launch) {
  is_contested_ = launch.config.is_contested ? &launch.config.is_contested : nullptr;
  flags_in_ = &launch.config.flags_in;
}

Trace Tracer::take() {
  for (std::uint32_t accessor = 0; accessor < windows_.size(); ++accessor)
    windows_[accessor].move_to(accessor, trace_);
  windows_.clear();
  ++generation_;
  first_accessor_ += std::exchange(accessor_count_, 0);
  // A key has room for twice this many.
  if (first_accessor_ >> (kBitsPerWord - Trace::kPageNumberBits - 1) != 0) {
    first_accessor_ = 1;
    recent_pages_ = {};
  }
  uncontested_page_ = unflagged_page_ = 0;
  return std::exchange(trace_, {});
}

void Tracer::on_block_begin(const Block& block) {
  if (blocks_.size() <= block.seat) blocks_.resize(block.seat + 1);
  blocks_[block.seat] = {.early_warps = is_dependent_ ? ~0U : 0U};
}

[[gnu::noinline]] std::uint32_t Tracer::add_accessor(const Step& step, bool writes, Stage stage) {
  const Traits& traits = step.traits();
  // A copy that reduces reads its source as any other does.
  const bool is_strong = traits.strength == Strength::Device && (writes || !traits.is_update);
  Accessor accessor{.writes = writes,
                    .is_strong = is_strong,
                    .is_update = writes && traits.is_update,
                    .observes = is_strong && traits.observes,
                    .stage = stage,
                    .site = step.op.site};
  for (const Activation* level = step.warp.activation; level->caller != nullptr;
       level = level->caller) {
    accessor.callers.push_back(level->call->site);
  }
  if (traits.releases) on_device_fence(step);
  if (writes && is_strong && !stage.before_wait) trace_.facts.writes_flag_after_wait = true;
  const std::uint32_t number = trace_.number_of(std::move(accessor));
  accessor_count_ = std::max(accessor_count_, number + 1);
  return number;
}

[[gnu::always_inline]] inline std::uint32_t Tracer::accessor_of(const Step& step, bool writes) {
  const BlockState& block = blocks_[step.warp.block->seat];
  const Stage stage{.before_wait = has_lane(block.early_warps, step.warp.index),
                    .before_trigger = block.triggered_warps == 0,
                    .flags = block.flags[step.warp.index]};
  const std::size_t index = 2 * std::size_t{step.warp.stack_of(step.op)} + (writes ? 1 : 0);
  if (index >= recent_accessors_.size()) [[unlikely]]
    recent_accessors_.resize(2 * index);
  RecentAccessor& recent = recent_accessors_[index];
  if (recent.generation != generation_ || recent.stage != stage) [[unlikely]]
    recent = {generation_, add_accessor(step, writes, stage), stage};
  return recent.number;
}

[[gnu::always_inline]] inline ByteSet& Tracer::bytes_of(std::uint32_t accessor,
                                                        std::uint64_t page) {
  constexpr std::uint64_t kSpread = 1237;
  const std::uint64_t key = (first_accessor_ + accessor) << Trace::kPageNumberBits | page;
  RecentPage& recent = recent_pages_[(page + accessor * kSpread) % kRecentPages];
  if (recent.key != key) [[unlikely]]
    recent = {key, &trace_.bytes_of(accessor, page)};
  return *recent.bytes;
}

[[gnu::always_inline]] inline void Tracer::add_run(std::uint32_t accessor, const std::byte* bytes,
                                                   std::size_t size_bytes) {
  for_each_page(address_of(bytes), size_bytes,
                [&](std::uint64_t start, std::uint64_t count) __attribute__((always_inline)) {
                  bytes_of(accessor, start / kPageBytes).add_run(start % kPageBytes, count);
                });
}

void Tracer::add_joined_lanes(std::uint32_t accessor, const Extent& extent) {
  const Row<std::byte*>& places = *extent.pointers;
  const std::byte* begin = nullptr;
  const std::byte* end = nullptr;
  for (const int lane : EachLane(extent.lanes)) {
    if (places[lane] != end) {
      add_run(accessor, begin, end - begin);
      begin = places[lane];
    }
    end = places[lane] + extent.size_bytes;
  }
  add_run(accessor, begin, end - begin);
}

TILEFUZZ_VECTOR_CLONES void Tracer::add_scattered(std::uint32_t accessor, const Extent& extent) {
  if (are_lanes_apart(extent)) {
    if (accessor >= windows_.size()) windows_.resize(accessor + 1);
    if (windows_[accessor].try_add(extent)) return;
    windows_[accessor].note_miss(extent, accessor, trace_);
  }
  add_joined_lanes(accessor, extent);
}

void Tracer::keep_if_contested(const std::byte* bytes, std::size_t size_bytes) {
  for_each_page(address_of(bytes), size_bytes, [&](std::uint64_t start, std::uint64_t count) {
    const std::uint64_t page = start / kPageBytes;
    if (page == uncontested_page_) return;
    if ((*is_contested_)(page * kPageBytes, kPageBytes)) {
      trace_.keep_old_values({start, count});
    } else {
      uncontested_page_ = page;
    }
  });
}

TILEFUZZ_VECTOR_CLONES void Tracer::add_extent(const Step& step, const Extent& extent) {
  const std::uint32_t accessor = accessor_of(step, extent.writes);
  if (extent.layout == LaneLayout::Scattered) {
    add_scattered(accessor, extent);
  } else {
    add_run(accessor, extent.first, extent.length_bytes);
  }
  if (!extent.writes || is_contested_ == nullptr) return;
  if (step.traits().strength != Strength::Weak) {
    extent.for_each_run(
        [&](const std::byte* bytes, std::size_t size) { relay_flags(step.warp, bytes, size); });
  }
  if (step.traits().is_update) return;
  extent.for_each_run(
      [&](const std::byte* bytes, std::size_t size) { keep_if_contested(bytes, size); });
}

void Tracer::add_spans(const Transfer& transfer, std::span<const Span> spans, bool writes) {
  const auto is_global = [](const Span& span) { return span.space == ptx::Space::Global; };
  if (!is_on_ || std::ranges::none_of(spans, is_global)) return;
  const std::uint32_t accessor = accessor_of(transfer, writes);
  const bool may_be_contested = writes && is_contested_ != nullptr && !transfer.traits().is_update;
  const bool may_relay =
      writes && is_contested_ != nullptr && transfer.traits().strength != Strength::Weak;
  const auto add = [&](const std::byte* bytes, std::size_t size_bytes) {
    if (may_relay) relay_flags(transfer.warp, bytes, size_bytes);
    add_run(accessor, bytes, size_bytes);
    if (may_be_contested) keep_if_contested(bytes, size_bytes);
  };
  for (const Span& span : spans) {
    if (!is_global(span)) continue;
    if (!span.has_gaps()) {
      add(span.bytes, span.extent_bytes());
      continue;
    }
    for (std::size_t i = 0; i < span.count; ++i)
      add(span.bytes + i * span.stride_bytes, span.size_bytes);
  }
}

void Tracer::on_transfer(const Transfer& transfer) {
  add_spans(transfer, transfer.reads, false);
  add_spans(transfer, transfer.writes, true);
  const std::span<const Span> spans = transfer.reads.empty() ? transfer.writes : transfer.reads;
  if (!transfer.traits().observes || spans.empty()) return;
  if (spans.front().space != ptx::Space::Global) return on_synchronized(transfer.warp);
  std::uint32_t flags = kAnyFlag;
  if (is_contested_ != nullptr) {
    for_each_piece(spans, [&](const Span& one) { flags |= flags_in(one.bytes, one.size_bytes); });
  }
  learn_flags(transfer.warp, flags);
}

void Tracer::on_observation(const WarpState& warp, const Extent& extent) {
  if (extent.space != ptx::Space::Global) return on_synchronized(warp);
  std::uint32_t flags = kAnyFlag;
  if (is_contested_ != nullptr) {
    extent.for_each_run(
        [&](const std::byte* bytes, std::size_t size) { flags |= flags_in(bytes, size); });
  }
  learn_flags(warp, flags);
}

// The flag may also come from a warp of the cluster that has waited.
void Tracer::learn_flags(const WarpState& warp, std::uint32_t flags) {
  BlockState& own = blocks_[warp.block->seat];
  if (own.cluster_has_waited) own.early_warps &= ~(1U << warp.index);
  own.flags[warp.index] |= flags;
  if ((flags & ~own.cluster_flags) == 0) return;
  for (const Block* block : warp.block->cluster->blocks) {
    blocks_[block->seat].cluster_flags |= flags;
    blocks_[block->seat].informed_warps = 0;
  }
}

std::uint32_t Tracer::flags_in(const std::byte* bytes, std::size_t size_bytes) {
  std::uint32_t flags = flags_relayed_anywhere_;
  for_each_page(address_of(bytes), size_bytes, [&](std::uint64_t start, std::uint64_t count) {
    for (std::uint64_t word = start / kFlagBytes;
         !relayed_flags_.empty() && word * kFlagBytes < start + count; ++word) {
      const auto relayed = relayed_flags_.find(word);
      if (relayed != relayed_flags_.end()) flags |= relayed->second;
    }
    const std::uint64_t page = start / kPageBytes;
    if (page == unflagged_page_) return;
    if ((*flags_in_)(page * kPageBytes, kPageBytes) == 0) {
      unflagged_page_ = page;
    } else {
      flags |= (*flags_in_)(start, count);
    }
  });
  return flags;
}

void Tracer::relay_flags(const WarpState& warp, const std::byte* bytes, std::size_t size_bytes) {
  const std::uint32_t flags = blocks_[warp.block->seat].flags[warp.index] & ~kAnyFlag;
  if (flags == 0) return;
  if (relayed_flags_.size() >= kMostRelayingWords) {
    flags_relayed_anywhere_ |= flags;
    return;
  }
  const std::uint64_t end = address_of(bytes) + size_bytes;
  for (std::uint64_t word = address_of(bytes) / kFlagBytes; word * kFlagBytes < end; ++word)
    relayed_flags_[word] |= flags;
}

void Tracer::on_allocation(const std::byte* bytes, std::size_t size_bytes) {
  trace_.heap_blocks.push_back({address_of(bytes), size_bytes});
}

void Tracer::on_device_fence(const Step& step) {
  KernelFacts& facts = trace_.facts;
  facts.has_fenced = true;
  facts.has_system_fence = facts.has_system_fence || step.op.site->instruction->has("sys");
}

void Tracer::on_grid_wait(const WarpState& warp) {
  trace_.facts.has_waited = true;
  if (!has_lane(blocks_[warp.block->seat].triggered_warps, warp.index))
    trace_.facts.waits_before_trigger = true;
  for (const Block* block : warp.block->cluster->blocks)
    blocks_[block->seat].cluster_has_waited = true;
  on_synchronized(warp);
}

void Tracer::on_grid_trigger(const WarpState& warp) {
  trace_.facts.has_triggered = true;
  blocks_[warp.block->seat].triggered_warps |= 1U << warp.index;
}

}  // namespace tilefuzz::cpu::launches
