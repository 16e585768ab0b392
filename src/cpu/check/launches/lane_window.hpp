// The bytes that one accessor's scattered lanes touch, in one flat set of bits. That spares each
// lane the search for its page. A bit stands for a whole element, so that the set stays in the
// cache.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "cpu/check/launches/trace.hpp"
#include "cpu/events/listener.hpp"

namespace tilefuzz::cpu::launches {

class LaneWindow {
 public:
  // Each lane must be aligned to its size, of at most 64 bytes. False if some lie outside.
  [[gnu::always_inline]] bool try_add(const Extent& extent) {
    const std::uint64_t begin = first_page_ * kPageBytes;
    const std::uint64_t first = address_of(extent.first);
    if (extent.size_bytes != element_bytes_ || first < begin ||
        first + extent.length_bytes > begin + words_.size() * kBitsPerWord * element_bytes_) {
      return false;
    }
    const Row<std::byte*>& places = *extent.pointers;
    const int shift = std::countr_zero(element_bytes_);
    std::uint64_t* words = words_.data();
    const auto add = [&](int lane) __attribute__((always_inline)) {
      const std::uint64_t element = (address_of(places[lane]) - begin) >> shift;
      words[element / kBitsPerWord] |= std::uint64_t{1} << element % kBitsPerWord;
    };
    if (extent.lanes == kAllLanes) {
#pragma GCC unroll 8
      for (int lane = 0; lane < kWarpSize; ++lane) add(lane);
    } else {
      for (const int lane : EachLane(extent.lanes)) add(lane);
    }
    return true;
  }

  // For an extent that it did not take. It grows once such extents have cost more than that does.
  void note_miss(const Extent& extent, std::uint32_t accessor, Trace& trace);
  void move_to(std::uint32_t accessor, Trace& trace);

 private:
  std::uint64_t first_page_ = 0;
  std::uint32_t element_bytes_ = 1;
  std::vector<std::uint64_t> words_;

  // The pages that all its extents have spanned.
  std::uint64_t lowest_page_ = ~std::uint64_t{0};
  std::uint64_t end_page_ = 0;
  std::uint64_t missed_lanes_ = 0;
};

}  // namespace tilefuzz::cpu::launches
