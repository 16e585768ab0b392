#include "cpu/check/launches/lane_window.hpp"

#include <algorithm>
#include <bit>

namespace tilefuzz::cpu::launches {
namespace {

constexpr std::size_t kWordsPerPage = kPageBytes / kBitsPerWord;
// To clear a page's bits and move them to the trace costs about as much as this many misses.
constexpr std::uint64_t kLanesPerPage = 8;
constexpr std::uint64_t kFewestMissedLanes = 1024;
constexpr std::uint64_t kMostWindowPages = 1 << 14;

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
  words_.resize((pages + spare_pages) * kWordsPerPage);
  missed_lanes_ = 0;
}

void LaneWindow::move_to(std::uint32_t accessor, Trace& trace) {
  for (std::size_t page = 0; page < words_.size() / kWordsPerPage; ++page) {
    PageBits bits;
    std::copy_n(&words_[page * kWordsPerPage], kWordsPerPage, bits.begin());
    if (bits != PageBits{}) trace.bytes_of(accessor, first_page_ + page).add_bits(bits);
  }
  words_.clear();
}

}  // namespace tilefuzz::cpu::launches
