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
    if (waiting_count_ + kWarpSize > waiting_.size()) set_waiting_bits();
    std::uint32_t* elements = &waiting_[waiting_count_];
    const auto element_of = [&](int lane) __attribute__((always_inline)) {
      return static_cast<std::uint32_t>(address_of(places[lane]) - begin) >> shift;
    };
    if (extent.lanes == kAllLanes) {
      for (int lane = 0; lane < kWarpSize; ++lane) elements[lane] = element_of(lane);
    } else {
      for (const int lane : EachLane(extent.lanes)) *elements++ = element_of(lane);
    }
    waiting_count_ += std::popcount(extent.lanes);
    return true;
  }

  // For an extent that it did not take. It grows once such extents have cost more than that does.
  void note_miss(const Extent& extent, std::uint32_t accessor, Trace& trace);
  void move_to(std::uint32_t accessor, Trace& trace);

 private:
  void set_waiting_bits();

  std::uint64_t first_page_ = 0;
  std::uint32_t element_bytes_ = 1;
  std::vector<std::uint64_t> words_;
  // Bits are set in batches, since the kernel's own accesses would push them out of the cache.
  std::vector<std::uint32_t> waiting_;
  std::size_t waiting_count_ = 0;

  // The pages that all its extents have spanned.
  std::uint64_t lowest_page_ = ~std::uint64_t{0};
  std::uint64_t end_page_ = 0;
  std::uint64_t missed_lanes_ = 0;
};

}  // namespace tilefuzz::cpu::launches
