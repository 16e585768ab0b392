// Records the Trace of the clusters that one host thread runs. It reports nothing itself.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "cpu/check/launches/lane_window.hpp"
#include "cpu/check/launches/trace.hpp"
#include "cpu/events/listener.hpp"

namespace tilefuzz::cpu::launches {

class Tracer {
 public:
  void on_launch_begin(const Launch& launch);
  void on_resume(const Launch& launch);
  void on_block_begin(const Block& block);

  [[gnu::always_inline]] void on_extent(const Step& step, const Extent& extent) {
    if ((extent.space == ptx::Space::Global || extent.space == ptx::Space::Const) && is_on_)
      add_extent(step, extent);
    if (step.traits().observes) [[unlikely]]
      on_observation(step.warp, extent);
  }
  void on_transfer(const Transfer& transfer);
  void on_allocation(const std::byte* bytes, std::size_t size_bytes);
  void on_device_fence(const Step& step);

  void on_grid_wait(const WarpState& warp);
  void on_grid_trigger(const WarpState& warp);
  // These warps have waited for others, and so follow any griddepcontrol.wait of their cluster,
  // and any flag that it has seen.
  void on_synchronized(const Block& block, std::uint32_t warps) {
    BlockState& state = blocks_[block.seat];
    if (state.cluster_has_waited) state.early_warps &= ~warps;
    if (state.cluster_flags == 0 || (warps & ~state.informed_warps) == 0) return;
    for (const int warp : EachLane(warps)) state.flags[warp] = state.cluster_flags;
    state.informed_warps |= warps;
  }
  void on_synchronized(const WarpState& warp) { on_synchronized(*warp.block, 1U << warp.index); }

  // What was recorded since the launch began, or since the last call.
  Trace take();

 private:
  struct BlockState {
    std::uint32_t early_warps = 0;
    std::uint32_t triggered_warps = 0;
    std::uint32_t informed_warps = 0;  // that have all of the cluster's flags
    std::uint32_t cluster_flags = 0;
    bool cluster_has_waited = false;
    std::array<std::uint32_t, kWarpSize> flags{};  // by warp
  };

  // These two caches spare most accesses a look into the trace. An entry counts only while its
  // generation is the current one.
  struct RecentAccessor {
    std::uint64_t generation = 0;
    std::uint32_t number = 0;
    Stage stage;
  };
  struct RecentPage {
    std::uint64_t key = 0;  // of the page and the accessor: see `first_accessor_`
    ByteSet* bytes = nullptr;
  };
  static constexpr std::size_t kRecentPages = 4096;

  std::uint32_t accessor_of(const Step& step, bool writes);
  std::uint32_t add_accessor(const Step& step, bool writes, Stage stage);
  ByteSet& bytes_of(std::uint32_t accessor, std::uint64_t page);
  void add_run(std::uint32_t accessor, const std::byte* bytes, std::size_t size_bytes);
  void add_joined_lanes(std::uint32_t accessor, const Extent& extent);
  void add_scattered(std::uint32_t accessor, const Extent& extent);
  void keep_if_contested(const std::byte* bytes, std::size_t size_bytes);
  void add_extent(const Step& step, const Extent& extent);
  void on_observation(const WarpState& warp, const Extent& extent);
  void learn_flags(const WarpState& warp, std::uint32_t flags);
  std::uint32_t flags_in(const std::byte* bytes, std::size_t size_bytes);
  void relay_flags(const WarpState& warp, const std::byte* bytes, std::size_t size_bytes);
  void add_spans(const Transfer& transfer, std::span<const Span> spans, bool writes);

  const bool is_on_ = are_checked();
  Trace trace_;
  const IsContested* is_contested_ = nullptr;
  const FlagsIn* flags_in_ = nullptr;
  bool is_dependent_ = false;
  std::vector<BlockState> blocks_;  // by seat

  std::uint64_t generation_ = 1;
  std::vector<RecentAccessor> recent_accessors_;  // two for each StackId: its reads, its writes
  // Added to the trace's numbers, which start again in each trace, to make them unique.
  std::uint64_t first_accessor_ = 1;
  std::uint32_t accessor_count_ = 0;
  std::array<RecentPage, kRecentPages> recent_pages_{};
  std::vector<LaneWindow> windows_;  // by accessor, as far as any has scattered lanes
  std::uint64_t uncontested_page_ = 0;
  std::uint64_t unflagged_page_ = 0;
  // What the launch's own strong writes pass on, by word; and what those past its room do.
  std::unordered_map<std::uint64_t, std::uint32_t> relayed_flags_;
  std::uint32_t flags_relayed_anywhere_ = 0;
};

}  // namespace tilefuzz::cpu::launches
