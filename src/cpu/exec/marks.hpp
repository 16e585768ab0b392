// Which bytes hold no value. Each byte of memory has a mark; this file keeps those of global
// memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

namespace tilefuzz::cpu {

// Any value but these two names the load that first read the byte: see check/poison/sources.hpp.
using Mark = std::uint16_t;
constexpr Mark kClean = 0;
constexpr Mark kUnwritten = 1;

constexpr std::uint64_t kPageBytes = 4096;

constexpr std::uint64_t bytes_left_in_page(std::uint64_t address) {
  return kPageBytes - address % kPageBytes;
}

// A page that is wholly clean or wholly unwritten takes no memory. Addresses outside the arena,
// which belong to the host, are always clean.
class GlobalMarks {
 public:
  GlobalMarks(std::uint64_t arena, std::uint64_t arena_bytes);
  ~GlobalMarks();
  GlobalMarks(const GlobalMarks&) = delete;
  GlobalMarks& operator=(const GlobalMarks&) = delete;

  void mark_unwritten(std::uint64_t address, std::uint64_t size_bytes);
  void mark_clean(std::uint64_t address, std::uint64_t size_bytes);
  void copy(std::uint64_t to, std::uint64_t from, std::uint64_t size_bytes);
  // Cleans whole pages, from a multiple of 2 MiB past the arena's start. Quick for any size.
  void release(std::uint64_t start, std::uint64_t size_bytes);
  // After work that nobody watched, which may have written anything.
  void mark_all_clean();

  // The marks from `address` to the end of its page, or null if that page is clean.
  const Mark* find(std::uint64_t address) const {
    const std::uint64_t offset = address - arena_;
    const Page* page = offset < arena_bytes_ ? pages_[offset / kPageBytes] : nullptr;
    return page == nullptr ? nullptr : page->data() + offset % kPageBytes;
  }

  // The same, to be changed.
  Mark* edit(std::uint64_t address) {
    if (find(address) == nullptr) return nullptr;
    Page& page = own_page(address);
    if (!std::exchange(page.is_edited, true)) edited_.push_back(address);
    return page.data() + address % kPageBytes;
  }
  // Lets go of the pages that edits have made wholly clean.
  void tidy();
  // Within a launch, so that an output does not keep marks for all that has been written.
  void tidy_if_worthwhile() {
    constexpr std::size_t kManyPages = 256;
    if (edited_.size() >= kManyPages) tidy();
  }

 private:
  struct Page : std::array<Mark, kPageBytes> {
    bool is_edited = false;

    bool is_clean() const;
  };

  std::size_t table_bytes() const { return arena_bytes_ / kPageBytes * sizeof(void*); }
  Page*& entry_of(std::uint64_t address) { return pages_[(address - arena_) / kPageBytes]; }
  Page& own_page(std::uint64_t address);
  void set_page(std::uint64_t address, Page* shared);
  void assign(std::uint64_t address, std::uint64_t size_bytes, Mark mark);

  const std::uint64_t arena_;
  const std::uint64_t arena_bytes_;
  Page** pages_ = nullptr;
  Page unwritten_{};
  std::map<std::uint64_t, std::unique_ptr<Page>> owned_;  // by page number
  std::vector<std::uint64_t> edited_;                     // an address in each
};

}  // namespace tilefuzz::cpu
