// A quick proof that shared memory has no race, for a run that can start again if the proof fails.
//
// The accesses of one actor (see warp_clocks.hpp) between two synchronizations are all ordered
// alike against other accesses, so they are kept as one segment: a set of bytes. When a segment
// ends, it is compared with the segments that are not ordered before it. The screen knows nothing
// of single lanes or of values, so it also suspects some correct code; such an area is called a
// doubt. The next run watches those areas more closely: first by noting which thread touches each
// word, and then with an exact history. Only that history ever reports a race.
#pragma once

#include <cstddef>
#include <vector>

#include "cpu/check/race/ordering.hpp"
#include "cpu/check/race/screen_plan.hpp"
#include "cpu/check/race/shared_bytes.hpp"
#include "cpu/check/race/viewpoint.hpp"
#include "cpu/check/race/word_owners.hpp"

namespace tilefuzz::cpu {

class Screen {
 public:
  explicit Screen(Ordering& ordering) : ordering_(ordering) {}

  void on_launch_begin(const Launch& launch, const ScreenPlan& plan);
  void on_block_begin(const Block& block);

  const SharedAreas& exact() const { return plan_.exact; }
  // The areas that need closer checks than the plan gave them. If there are any, a race may have
  // been missed.
  const ScreenPlan& doubts() const { return doubts_; }
  void require_history(const AreaRange& range);

  // The extent must not overlap an area that has an exact history.
  [[gnu::always_inline]] void add(const Step& step, const Extent& extent) {
    const WarpState& warp = step.warp;
    const bool needs_proxy_fence = extent.writes ? writes_before_proxy(step, step.traits().work)
                                                 : step.traits().may_be_pending;
    SharedBytes& bytes =
        open_segment(step, step.traits().work, *warp.block, ordering_.stamp(step, extent.writes),
                     extent.writes, needs_proxy_fence);
    const std::byte* shared = warp.shared;
    bytes.reach(extent.first - shared, extent.length_bytes);
    if (!plan_.by_thread.empty()) note_owners(step, extent);
    if (!extent.writes || step.traits().manner == Manner::Atomic) {
      return extent.for_each_run([&](const std::byte* run, auto size_bytes) __attribute__((
                                     always_inline)) { bytes.insert(run - shared, size_bytes); });
    }
    std::uint64_t repeats = extent.layout == LaneLayout::Uniform ? 1 : 0;
    extent.for_each_run([&](const std::byte* run, auto size_bytes) __attribute__((always_inline)) {
      repeats |= bytes.add(run - shared, size_bytes);
    });
    if (repeats != 0) judge_repeats(step, extent);
  }
  // The same for a plain load, which mostly goes to the same segment as the last one.
  [[gnu::always_inline]] void add_load(const Step& step, const Extent& extent) {
    const WarpState& warp = step.warp;
    const bool is_collective = step.traits().is_collective;
    if (last_load_.warp != &warp || last_load_.lanes != step.lanes ||
        last_load_.is_collective != is_collective) {
      last_load_ = {&warp, step.lanes, is_collective,
                    &open_segment(step, AsyncWork::None, *warp.block, ordering_.stamp(step, false),
                                  false, false)};
    }
    SharedBytes& bytes = *last_load_.bytes;
    const std::byte* shared = warp.shared;
    bytes.reach(extent.first - shared, extent.length_bytes);
    if (!plan_.by_thread.empty()) note_owners(step, extent);
    extent.for_each_run([&](const std::byte* run, auto size_bytes) __attribute__((always_inline)) {
      bytes.add(run - shared, size_bytes);
    });
  }
  // The same with no call, for one run of bytes. Returns false, and has had no effect, unless the
  // load goes to the last one's segment and no area needs more than the screen.
  [[gnu::always_inline]] bool try_add_load(const Step& step, std::size_t offset_bytes,
                                           std::size_t size_bytes) {
    if (last_load_.warp != &step.warp || last_load_.lanes != step.lanes ||
        last_load_.is_collective != step.traits().is_collective || !plan_.empty() ||
        !last_load_.bytes->has_reached(offset_bytes, size_bytes)) {
      return false;
    }
    last_load_.bytes->add(offset_bytes, size_bytes);
    return true;
  }
  // For a span of `owner`'s shared memory.
  void add(const Transfer& transfer, const Record& access, const Block& owner, const Span& span);

  // Must come before anything that changes what the warp knows, or tells others what it has done.
  void end_segments(const WarpState& warp) {
    last_load_.warp = nullptr;
    if (!blocks_[*warp.block].open[warp.index].empty()) close(warp);
  }
  // The same for a collective, which seldom needs that.
  void on_meeting(const Step& step);
  // Must come after the ordering has heard of a barrier of the whole block.
  void forget_what_is_ordered(const Block& block);

 private:
  struct Segment {
    Record access;  // with the last tick, and the lanes of all its instructions
    AsyncWork work;
    const Block* owner;
    SharedBytes* bytes;
  };

  struct BlockSegments {
    Row<std::vector<Segment>> open;  // by warp
    // Bit i: warp i has ended a segment of reads since all its lanes last ran a collective
    // together.
    std::uint32_t has_unmet_reads = 0;
    // Those that have ended, in this block's memory.
    std::vector<Segment> reads;
    std::vector<Segment> writes;
    SharedBytes written;  // by all of `writes`
    WordOwners owners;    // in the areas that are watched by thread
  };

  [[gnu::always_inline]] SharedBytes& open_segment(const Step& step, AsyncWork work,
                                                   const Block& owner, const Stamp& stamp,
                                                   bool writes, bool needs_proxy_fence) {
    const bool is_collective = step.traits().is_collective;
    const Traits& traits = step.traits();
    // Asynchronous work and volatile accesses count as weak, which can raise a false alarm but
    // never hides a race.
    const Strength strength = work == AsyncWork::None && traits.manner == Manner::Atomic
                                  ? traits.strength
                                  : Strength::Weak;
    std::vector<Segment>& open = blocks_[*step.warp.block].open[step.warp.index];
    for (Segment& segment : open) {
      Record& access = segment.access;
      if (access.stamp.slot != stamp.slot || access.stamp.block != stamp.block ||
          access.writes != writes || access.is_collective != is_collective ||
          access.strength != strength || access.word_count != traits.word_count ||
          segment.owner != &owner || (is_collective && access.lanes != step.lanes)) {
        continue;
      }
      access.stamp.tick = stamp.tick;
      access.lanes |= step.lanes;
      if (needs_proxy_fence) access.needs_proxy_fence = true;
      return *segment.bytes;
    }
    return start_segment(open,
                         {{.stamp = stamp,
                           .lanes = step.lanes,
                           .strength = strength,
                           .writes = writes,
                           .is_collective = is_collective,
                           .needs_proxy_fence = needs_proxy_fence,
                           .needs_acquire = stamp.role == Role::Reads && strength == Strength::Weak,
                           .word_count = traits.word_count},
                          work,
                          &owner});
  }
  SharedBytes& start_segment(std::vector<Segment>& open, Segment segment);
  void note_owners(const Step& step, const Extent& extent);
  // These take bytes that unordered accesses have in common, and add a doubt unless only one thread
  // has touched them.
  void judge_repeats(const Step& step, const Extent& extent);
  void judge_common_bytes(const Segment& one, const Segment& other);
  void judge_bytes(const Block& owner, std::size_t offset_bytes, std::size_t size_bytes,
                   bool may_be_one_thread);
  void close(const WarpState& warp);
  void compare(const WarpState& warp, const Segment& later, const std::vector<Segment>& earlier);
  void keep(const Segment& segment);
  void drop_all(std::vector<Segment>& segments);

  Ordering& ordering_;
  ScreenPlan plan_;
  ScreenPlan doubts_;
  bool may_use_async_proxy_ = true;
  PerBlock<BlockSegments> blocks_;
  Pool<SharedBytes> sets_;

  // The segment of the last load. It is forgotten whenever a warp's clock may tick.
  struct LastLoad {
    const WarpState* warp = nullptr;
    LaneMask lanes = 0;
    bool is_collective = false;
    SharedBytes* bytes = nullptr;
  };
  LastLoad last_load_;
};

}  // namespace tilefuzz::cpu
