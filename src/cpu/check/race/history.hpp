// The accesses that each byte of shared and global memory remembers: its last plain write, and a
// list of the reads and strong writes since. A record serves all the bytes of one instruction.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "cpu/check/race/warp_clocks.hpp"
#include "cpu/events/transfer.hpp"
#include "cpu/memory/storage.hpp"

namespace tilefuzz::cpu {

// One lane's part in a record, or nothing.
class Cell {
 public:
  static constexpr std::uint32_t kMostRecords = 1U << 26;

  Cell() = default;
  Cell(std::uint32_t record, int lane) : bits_(record << kRecordShift | lane) {}

  explicit operator bool() const { return bits_ != 0; }
  std::uint32_t record() const { return bits_ >> kRecordShift; }
  int lane() const { return static_cast<int>(bits_ & kLaneBits); }
  bool has_several_lanes() const { return (bits_ & kSeveralBit) != 0; }
  void add_lane(int other) { bits_ |= other == lane() ? 0 : kSeveralBit; }

  Cell with_record(std::uint32_t other) const {
    return from_bits(other << kRecordShift | (bits_ & (kSeveralBit | kLaneBits)));
  }
  // The same, `lanes` further on around the warp.
  Cell turned(int lanes) const {
    return from_bits((bits_ & ~kLaneBits) | (bits_ == 0 ? 0 : (bits_ + lanes) & kLaneBits));
  }

  Cell only_if(bool is_wanted) const { return from_bits(is_wanted ? bits_ : 0); }

  bool operator==(const Cell&) const = default;

 private:
  static constexpr std::uint32_t kLaneBits = kWarpSize - 1;
  static constexpr std::uint32_t kSeveralBit = kWarpSize;
  static constexpr int kRecordShift = 6;

  static Cell from_bits(std::uint32_t bits) { return std::bit_cast<Cell>(bits); }

  std::uint32_t bits_ = 0;
};

struct Record {
  Stamp stamp;
  StackId stack = kNoStack;
  LaneMask lanes = 0;
  // The rest of the list. Its lane counts from this record's, so that one record serves all lanes
  // that follow the same pattern. After a plain write come the writes of the same value.
  Cell older;
  Strength strength = Strength::Weak;
  std::uint8_t quarter_bit = 0;  // as in Transfer
  std::uint8_t length = 1;       // of the list from here
  bool writes : 1 = false;
  bool is_update : 1 = false;
  bool is_collective : 1 = false;
  bool observes : 1 = false;
  bool needs_proxy_fence : 1 = false;
  bool is_global : 1 = false;
  bool needs_acquire : 1 = false;  // a load that L1 may serve
  bool is_read_only : 1 = false;
  bool is_volatile_store : 1 = false;
  std::uint8_t word_count : 2 = 0;  // as in Traits
  // Of any record in the list from here.
  std::uint8_t list_word_counts : 2 = 0;
  bool list_writes : 1 = false;
  bool list_is_unsafe : 1 = false;  // a strong access of another thread could race with it

  // Of the writes that a thread makes itself, only these need no proxy fence.
  bool writes_mbarrier() const { return stamp.role == Role::Writes && !needs_proxy_fence; }
};

// Whether the async proxy sees such a write only after a proxy fence. Hopper is known to need none
// after cp.async, but tcgen05 is not. The address that tcgen05.alloc stores is never an operand,
// and Triton lets a bulk copy overwrite it once it has been read.
inline bool writes_before_proxy(const Step& step, AsyncWork work) {
  if (work == AsyncWork::None) return !step.traits().uses_tensor_memory;
  return work == AsyncWork::SmallCopy && step.warp.launch->entry->uses_tensor_memory;
}

// Atomics of 32 and of 64 bits are not atomic towards each other.
constexpr bool mixes_sizes(unsigned word_counts) { return word_counts == (1 | 2); }

class History {
 public:
  // A cell stands for 1 to 16 bytes: as few as the narrowest access to its page has had.
  // A page of scattered accesses has cells only for a small window, until an access falls outside.
  struct Page {
    int shift = 0;
    std::uintptr_t start = 0;  // of the window
    std::uint32_t size_bytes = 0;
    std::vector<Cell> writes;  // either list is empty until it is needed
    std::vector<Cell> others;

    std::size_t index_of(const std::byte* bytes) const {
      return (address_of(bytes) - start) >> shift;
    }
    bool holds(std::uintptr_t address, std::size_t length_bytes) const {
      return address >= start && address + length_bytes <= start + size_bytes;
    }
    Cell* need(std::vector<Cell>& cells) const {
      if (cells.empty()) cells.resize(size_bytes >> shift);
      return cells.data();
    }
  };

  void clear();
  bool empty() const { return pages_.empty(); }
  void forget(const std::byte* bytes, std::size_t size_bytes);

  // The page has cells for the whole span, narrow enough that each piece starts and ends on one.
  [[gnu::always_inline]] Page& page_for(const Span& span) {
    const std::uintptr_t address = address_of(span.bytes);
    Recent& recent = recent_[slot_of(address / kPageBytes)];
    if (recent.number != address / kPageBytes) [[unlikely]]
      recent = find(address / kPageBytes);
    if (!recent.page->holds(address, span.extent_bytes())) [[unlikely]]
      widen(*recent.page, span);
    const int shift = std::countr_zero(address | span.size_bytes | span.stride_bytes);
    if (shift < recent.page->shift) [[unlikely]]
      split(*recent.page, shift);
    return *recent.page;
  }

  // The last plain writes to some bytes within one page. Equal neighbours are listed once.
  std::vector<Cell> writes_to(const std::byte* bytes, std::size_t size_bytes) const;

  const Record& operator[](Cell cell) const { return records_[cell.record()]; }
  Cell older_than(Cell cell) const { return (*this)[cell].older.turned(cell.lane()); }
  std::uint32_t next_record() const { return static_cast<std::uint32_t>(records_.size()); }
  // Changes whenever the records get new numbers.
  std::uint64_t generation() const { return generation_; }
  // Puts one lane's access in front of a list.
  Cell push(Record record, Cell lane, Cell list);

  // Drops the records that no cell leads to, if it is time. Cells that the caller holds are then
  // invalid. False if so many are left that no more can be made.
  bool make_room() { return records_.size() < next_collection_ || collect(); }

 private:
  static constexpr std::size_t kRecentPages = 8192;
  static constexpr std::size_t kFewestRecords = 1 << 15;

  struct Recent {
    std::uintptr_t number = 0;
    Page* page = nullptr;
  };

  // The first objects lie a multiple of 512 pages apart, and must not all take one slot.
  static std::size_t slot_of(std::uintptr_t number) {
    return (number + (number >> 9) * 1237) % kRecentPages;
  }
  static void widen(Page& page, const Span& span);
  static void split(Page& page, int shift);
  static void wipe(Page& page);
  Recent find(std::uintptr_t number);
  bool collect();

  std::vector<Record> records_{1};
  std::uint64_t generation_ = 0;
  std::size_t next_collection_ = kFewestRecords;
  std::unordered_map<std::uintptr_t, Page*> pages_;
  std::vector<Recent> recent_{kRecentPages};
  Pool<Page> pool_;
};

}  // namespace tilefuzz::cpu
