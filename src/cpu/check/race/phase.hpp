// Most kernels use shared memory in phases between barriers of the whole block. All that came
// before such a barrier is settled. And a read of what nobody has written since can only race with
// a later write in the same phase, so it waits in a log, and mostly is never recorded.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cpu/check/race/history.hpp"

namespace tilefuzz::cpu {

// The areas of a block's shared memory from the lowest that some spans reach to the highest.
struct Hull {
  static constexpr std::size_t kAreaBytes = 128;

  static Hull of(const std::byte* shared, std::span<const Span> spans);

  std::size_t first = kSharedSpanBytes;
  std::size_t last = 0;  // less than `first` if they reach none
  bool has_all_spans = true;
};

class SharedAreas {
 public:
  void add(const Hull& hull);
  bool meets(const Hull& hull) const;

 private:
  static constexpr std::size_t kWordBits = 64;

  static std::uint64_t bits_in(std::size_t word, const Hull& hull);

  std::array<std::uint64_t, kSharedSpanBytes / Hull::kAreaBytes / kWordBits> words_{};
};

// Of a block that is alone in its cluster.
class Phase {
 public:
  struct Read {
    WarpState* warp;
    const Op* op;
    Record record;
    std::uint32_t span_count;
  };

  void start();
  // At a barrier of the whole block.
  void end(const History& history);

  // The records below this number, in these areas, are ordered before any access by a thread.
  std::uint32_t settled_records(const Hull& hull, const History& history) const;
  // Asynchronous work can outlast a barrier, so its areas are never settled.
  void note_async(const Hull& hull);
  void note_writes(const Hull& hull) { written_.add(hull); }

  bool can_put_off(const Hull& hull) const { return hull.has_all_spans && !written_.meets(hull); }
  void put_off(const Transfer& transfer, const Record& record, const Hull& hull);
  bool has_put_off(const Hull& hull) const { return !reads_.empty() && put_off_.meets(hull); }
  bool is_full() const { return spans_.size() >= kMostSpans; }

  // Calls `record(read, spans)` for each read that was put off, and forgets them.
  template <typename RecordRead>
  void catch_up(const RecordRead& record) {
    const Span* next = spans_.data();
    for (const Read& read : reads_) {
      record(read, std::span(next, read.span_count));
      next += read.span_count;
    }
    forget_reads();
  }

 private:
  static constexpr std::size_t kMostSpans = 1 << 15;

  void forget_reads();

  std::uint32_t settled_ = 0;
  std::uint64_t generation_ = 0;
  SharedAreas async_;
  SharedAreas written_;  // in this phase, or ever by asynchronous work
  SharedAreas put_off_;
  std::vector<Read> reads_;
  std::vector<Span> spans_;
};

}  // namespace tilefuzz::cpu
