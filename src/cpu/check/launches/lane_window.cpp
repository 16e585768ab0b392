#include "cpu/check/launches/lane_window.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <span>
#include <utility>

namespace tilefuzz::cpu::launches {
namespace {

constexpr std::size_t kWordsPerPage = kPageBytes / kBitsPerWord;
// To clear a page's bits and move them to the trace costs about as much as this many misses.
constexpr std::uint64_t kLanesPerPage = 8;
constexpr std::uint64_t kFewestMissedLanes = 1024;
constexpr std::uint64_t kMostWindowPages = 1 << 14;
constexpr std::size_t kBatchLanes = 4096;

// Each bit of the half becomes two.
std::uint64_t doubled(std::uint32_t half) {
  std::uint64_t bits = half;
  bits = (bits | bits << 16) & 0x0000ffff0000ffff;
  bits = (bits | bits << 8) & 0x00ff00ff00ff00ff;
  bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0f;
  bits = (bits | bits << 2) & 0x3333333333333333;
  bits = (bits | bits << 1) & 0x5555555555555555;
  return bits | bits << 1;
}

// From a bit for each element of a page to one for each byte.
PageBits bytes_of_elements(std::span<const std::uint64_t> words) {
  PageBits bits;
  std::ranges::copy(words, bits.begin());
  for (std::size_t count = words.size(); count < kWordsPerPage; count *= 2) {
    for (std::size_t word = count; word-- > 0;) {
      bits[2 * word + 1] = doubled(bits[word] >> kBitsPerWord / 2);
      bits[2 * word] = doubled(bits[word]);
    }
  }
  return bits;
}

}  // namespace

void LaneWindow::note_miss(const Extent& extent, std::uint32_t accessor, Trace& trace) {
  const std::uint64_t first = address_of(extent.first);
  lowest_page_ = std::min(lowest_page_, first / kPageBytes);
  end_page_ = std::max(end_page_, (first + extent.length_bytes - 1) / kPageBytes + 1);
  missed_lanes_ += std::popcount(extent.lanes);
  const std::uint64_t pages = end_page_ - lowest_page_;
  if (pages > kMostWindowPages || missed_lanes_ < kFewestMissedLanes + pages * kLanesPerPage)
    return;
  move_to(accessor, trace);
  // Most kernels work upwards through their data.
  const std::uint64_t spare_pages = pages / 4 + 1;
  first_page_ = lowest_page_;
  element_bytes_ = extent.size_bytes;
  words_.resize((pages + spare_pages) * kWordsPerPage / element_bytes_);
  waiting_.resize(kBatchLanes);
  missed_lanes_ = 0;
}

void LaneWindow::set_waiting_bits() {
  std::uint64_t* words = words_.data();
#pragma GCC unroll 4
  for (const std::uint32_t element : std::span(waiting_).first(std::exchange(waiting_count_, 0)))
    words[element / kBitsPerWord] |= std::uint64_t{1} << element % kBitsPerWord;
}

void LaneWindow::move_to(std::uint32_t accessor, Trace& trace) {
  set_waiting_bits();
  const std::size_t count = kWordsPerPage / element_bytes_;
  for (std::size_t page = 0; page < words_.size() / count; ++page) {
    const std::span<const std::uint64_t> words(&words_[page * count], count);
    if (std::ranges::none_of(words, std::identity{})) continue;
    ByteSet& bytes = trace.bytes_of(accessor, first_page_ + page);
    if (std::ranges::none_of(words, std::bit_not{})) {
      bytes = ByteSet(0, kPageBytes);
    } else {
      bytes.add_bits(bytes_of_elements(words));
    }
  }
  words_.clear();
}

}  // namespace tilefuzz::cpu::launches
