#include "cpu/exec/marks.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

namespace tilefuzz::cpu {

GlobalMarks::GlobalMarks(std::uint64_t arena, std::uint64_t arena_bytes)
    : arena_(arena), arena_bytes_(arena_bytes) {
  void* table = mmap(nullptr, table_bytes(), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (table == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(),
                            "the cpu device cannot reserve its table of pages");
  }
  madvise(table, table_bytes(), MADV_NOHUGEPAGE);
  madvise(table, table_bytes(), MADV_DONTDUMP);
  pages_ = static_cast<Page**>(table);
  unwritten_.fill(kUnwritten);
}

GlobalMarks::~GlobalMarks() { munmap(static_cast<void*>(pages_), table_bytes()); }

bool GlobalMarks::Page::is_clean() const {
  static constexpr std::array<Mark, kPageBytes> kAllClean{};
  return std::memcmp(data(), kAllClean.data(), sizeof kAllClean) == 0;
}

void GlobalMarks::tidy() {
  for (const std::uint64_t address : edited_) {
    Page* page = entry_of(address);
    if (page == nullptr) continue;
    page->is_edited = false;
    if (page->is_clean()) set_page(address, nullptr);
  }
  edited_.clear();
}

GlobalMarks::Page& GlobalMarks::own_page(std::uint64_t address) {
  Page*& entry = entry_of(address);
  if (entry == nullptr || entry == &unwritten_) {
    auto page = entry == nullptr ? std::make_unique<Page>() : std::make_unique<Page>(unwritten_);
    entry = (owned_[address / kPageBytes] = std::move(page)).get();
  }
  return *entry;
}

void GlobalMarks::set_page(std::uint64_t address, Page* shared) {
  Page*& entry = entry_of(address);
  if (entry != nullptr && entry != &unwritten_) owned_.erase(address / kPageBytes);
  entry = shared;
}

void GlobalMarks::assign(std::uint64_t address, std::uint64_t size_bytes, Mark mark) {
  if (address - arena_ >= arena_bytes_) return;
  Page* const uniform = mark == kClean ? nullptr : &unwritten_;
  for (const std::uint64_t end = address + size_bytes; address < end;
       address += bytes_left_in_page(address)) {
    if (entry_of(address) == uniform) continue;
    const std::uint64_t count = std::min(end - address, bytes_left_in_page(address));
    if (count != kPageBytes) {
      Page& page = own_page(address);
      std::fill_n(page.data() + address % kPageBytes, count, mark);
      if (mark != kClean || !page.is_clean()) continue;
    }
    set_page(address, uniform);
  }
}

void GlobalMarks::mark_unwritten(std::uint64_t address, std::uint64_t size_bytes) {
  assign(address, size_bytes, kUnwritten);
}

void GlobalMarks::mark_clean(std::uint64_t address, std::uint64_t size_bytes) {
  assign(address, size_bytes, kClean);
}

void GlobalMarks::copy(std::uint64_t to, std::uint64_t from, std::uint64_t size_bytes) {
  if (to - arena_ >= arena_bytes_) return;
  while (size_bytes != 0) {
    const std::uint64_t count =
        std::min({size_bytes, bytes_left_in_page(to), bytes_left_in_page(from)});
    if (const Mark* marks = find(from)) {
      std::copy_n(marks, count, own_page(to).data() + to % kPageBytes);
    } else {
      mark_clean(to, count);
    }
    to += count;
    from += count;
    size_bytes -= count;
  }
}

void GlobalMarks::release(std::uint64_t start, std::uint64_t size_bytes) {
  constexpr std::uint64_t kFewPages = 1024;
  const std::uint64_t first = start / kPageBytes;
  const std::uint64_t count = (size_bytes + kPageBytes - 1) / kPageBytes;
  owned_.erase(owned_.lower_bound(first), owned_.lower_bound(first + count));
  if (count <= kFewPages) {
    std::fill_n(&entry_of(start), count, nullptr);
  } else {
    madvise(static_cast<void*>(&entry_of(start)), count * sizeof(void*), MADV_DONTNEED);
  }
}

void GlobalMarks::mark_all_clean() { release(arena_, arena_bytes_); }

}  // namespace tilefuzz::cpu
