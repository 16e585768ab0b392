#include "cpu/check/poison/memory_flow.hpp"

#include <algorithm>
#include <cstring>

#include "cpu/exec/launch.hpp"

namespace tilefuzz::cpu {
namespace {

constexpr std::uint32_t kMarksPerWord = sizeof(std::uint64_t) / sizeof(Mark);

std::uint64_t address_of(const Span& span) { return reinterpret_cast<std::uint64_t>(span.bytes); }

[[gnu::always_inline]] inline bool has_any(const Mark* marks, std::size_t count) {
  std::uint64_t any = 0;
  std::size_t i = 0;
  for (; i + kMarksPerWord <= count; i += kMarksPerWord) {
    std::uint64_t word = 0;
    std::memcpy(&word, marks + i, sizeof word);
    any |= word;
  }
  for (; i < count; ++i) any |= marks[i];
  return any != 0;
}

// Calls `visit(offset, size)` for runs that together are the span. The usual sizes are constants.
template <typename Visit>
[[gnu::always_inline]] inline void for_each_run(const Span span, const Visit& visit) {
  const auto visit_pieces = [&](auto size_bytes) {
    for (std::size_t piece = 0; piece < span.count; ++piece)
      visit(piece * span.stride_bytes, size_bytes);
  };
  if (span.count > 1 && !span.has_gaps()) {
    visit(0, span.extent_bytes());
  } else if (span.size_bytes == 4) {
    visit_pieces(std::integral_constant<std::size_t, 4>{});
  } else if (span.size_bytes == 32) {
    visit_pieces(std::integral_constant<std::size_t, 32>{});
  } else if (span.size_bytes == 16) {
    visit_pieces(std::integral_constant<std::size_t, 16>{});
  } else {
    visit_pieces(span.size_bytes);
  }
}

// Null if all are clean.
[[gnu::always_inline]] inline const Mark* marks_to_read(const GlobalMarks& global,
                                                        const Span& span) {
  const Mark* marks = span.marks != nullptr ? span.marks : global.find(address_of(span));
  if (marks == nullptr) return nullptr;
  bool any = false;
  for_each_run(span,
               [&](std::size_t offset, auto count) { any |= has_any(marks + offset, count); });
  return any ? marks : nullptr;
}

// Null in a page of global memory that is clean, and stays so.
Mark* marks_to_write(GlobalMarks& global, const Span& span) {
  return span.marks != nullptr ? span.marks : global.edit(address_of(span));
}

[[gnu::always_inline]] inline void mark_clean(GlobalMarks& global, const Span& span) {
  Mark* marks = marks_to_write(global, span);
  if (marks == nullptr) return;
  for_each_run(span, [marks](std::size_t offset, auto count) {
    std::memset(marks + offset, 0, count * sizeof(Mark));
  });
}

GlobalMarks& global_marks(const Transfer& transfer) { return transfer.warp.launch->memory.marks(); }

Span word_around(Span element) {
  constexpr std::uint32_t kWordBytes = 4;
  const std::size_t offset = address_of(element) % kWordBytes;
  element.bytes -= offset;
  if (element.marks != nullptr) element.marks -= offset;
  element.size_bytes = kWordBytes;
  return element;
}

bool has_unwritten_word(const Transfer& transfer) {
  return std::ranges::any_of(
      transfer.writes.empty() ? transfer.reads : transfer.writes, [&](const Span& element) {
        const Span word = word_around(element);
        const Mark* marks = marks_to_read(global_marks(transfer), word);
        return marks != nullptr && std::count(marks, marks + word.size_bytes, kClean) == 0;
      });
}

}  // namespace

void MemoryFlow::follow(const Transfer& transfer) {
  const std::vector<AccessCheck>& checks = transfer.op.site->checks;
  if (!checks.empty() && checks.back().element_offset && !has_unwritten_word(transfer)) {
    touch_word(transfer);
  } else if (copies(transfer.agent)) {
    copy(transfer);
  } else if (transfer.writes.empty()) {
    load(transfer);
  } else if (transfer.traits().is_update) {
    update(transfer);
  } else {
    store(transfer);
  }
}

void MemoryFlow::judge_printed(const Transfer& transfer) {
  for_each_piece(transfer.reads, [&](const Span& piece) {
    const Mark* marks = marks_to_read(global_marks(transfer), piece);
    if (marks == nullptr) return;
    sources_.report(read_marks(transfer, piece, marks), Use::Print, transfer.warp,
                    transfer.warp.origin_of(transfer.op), transfer.lanes);
  });
}

// A narrow atomic compares its whole word, whatever the other bytes hold, so the word counts as
// written.
void MemoryFlow::touch_word(const Transfer& transfer) {
  RegisterFlow::clear_destinations(transfer);
  for (const Span& element : transfer.writes)
    mark_clean(global_marks(transfer), word_around(element));
}

Mark MemoryFlow::read_marks(const Transfer& transfer, const Span& span, const Mark* marks) {
  marks_.resize(span.size_bytes);
  Mark blamed = kClean;
  for (std::size_t i = 0; i < marks_.size(); ++i) {
    const bool is_like_last = i != 0 && marks[i] == marks[i - 1];
    marks_[i] = is_like_last ? marks_[i - 1] : sources_.of_read(transfer, span, i, marks[i]);
    blamed = stronger(blamed, marks_[i]);
  }
  return blamed;
}

void MemoryFlow::write_marks(const Transfer& transfer, const Span& span) {
  if (span.space == ptx::Space::Global) outputs_.judge(transfer, span, marks_);
  if (Mark* marks = marks_to_write(global_marks(transfer), span)) std::ranges::copy(marks_, marks);
}

void MemoryFlow::load(const Transfer& transfer) {
  if (transfer.op.destination_count == 0) return;
  const GlobalMarks& global = global_marks(transfer);
  const auto is_marked = [&](const Span& span) { return marks_to_read(global, span) != nullptr; };
  const bool reads_marks = std::ranges::any_of(transfer.reads, is_marked);
  if (!reads_marks && !transfer.warp.activation->stains.is_open()) return;
  Mark mark = kClean;
  probe_.clear();
  if (reads_marks) {
    for_each_piece(transfer.reads, [&](const Span& piece) {
      const Mark* marks = marks_to_read(global, piece);
      if (marks == nullptr) return;
      mark = stronger(mark, read_marks(transfer, piece, marks));
      probe_.add_marked_bytes(piece, marks);
    });
  }
  if (transfer.agent == Agent::Wgmma) {
    mark = as_computed(stronger(mark, probe_.add_stained_sources(transfer)));
  }
  if (mark == kClean) return RegisterFlow::clear_destinations(transfer);
  registers_.follow_probe(transfer, probe_, transfer.op.site->plain_semantics(), mark);
  if (!transfer.traits().is_collective) {
    RegisterFlow::note_bare(transfer,
                            transfer.reads.front().size_bytes / transfer.op.destination_count);
  }
}

void MemoryFlow::store(const Transfer& transfer) {
  const Site& site = *transfer.op.site;
  probe_.clear();
  const bool stores_sources = site.checks.empty() || !site.checks.back().footprint.is_mbarrier;
  const Mark mark = transfer.warp.activation->stains.is_open() && stores_sources
                        ? probe_.add_stained_sources(transfer, Probe::Bare::Widened)
                        : kClean;
  if (mark == kClean) {
    GlobalMarks& global = global_marks(transfer);
    for (const Span& span : transfer.writes) mark_clean(global, span);
    outputs_.note_clean(transfer);
    return;
  }
  probe_.add_written(transfer.writes);
  const std::byte* bits = probe_.run(transfer, site.plain_semantics());
  for_each_piece(transfer.writes, [&](const Span& span) {
    marks_.resize(span.size_bytes);
    for (Mark& stored : marks_) stored = mark_of_byte(*bits++, mark);
    write_marks(transfer, span);
  });
}

Mark MemoryFlow::updated_mark(const Transfer& transfer, const Span& span) {
  const Mark* marks = marks_to_read(global_marks(transfer), span);
  if (marks == nullptr || std::count(marks, marks + span.size_bytes, kClean) != 0) return kClean;
  return sources_.of_read(transfer, span, 0, *marks);
}

void MemoryFlow::update(const Transfer& transfer) {
  const Spoilage operands = spoilage_of_sources(transfer);
  const auto is_marked = [&](const Span& span) {
    return marks_to_read(global_marks(transfer), span) != nullptr;
  };
  if (operands.lanes == 0 && std::ranges::none_of(transfer.writes, is_marked))
    return RegisterFlow::clear_destinations(transfer);
  Spoilage results;
  for_each_piece(transfer.writes, [&](const Span& span) {
    const Mark old = updated_mark(transfer, span);
    Mark mark = has_lane(operands.lanes, span.lane) ? operands.mark : kClean;
    if (old != kClean) {
      results = {results.lanes | lane_bit(span.lane), stronger(results.mark, old)};
      if (!transfer.op.site->instruction->has("exch")) mark = stronger(old, mark);
    }
    if (mark != kClean && span.space != ptx::Space::Global) {
      std::fill_n(span.marks, span.size_bytes, as_computed(mark));
      return;
    }
    if (mark != kClean) {
      sources_.report(mark, Use::Update, transfer.warp, transfer.warp.origin_of(transfer.op),
                      lane_bit(span.lane));
    }
    mark_clean(global_marks(transfer), span);
  });
  registers_.spoil_destinations(transfer, results.lanes, results.mark);
}

// The marks move when the copy is issued. Whoever looks before it lands is in a race anyway.
void MemoryFlow::copy(const Transfer& transfer) {
  GlobalMarks& global = global_marks(transfer);
  const auto is_marked = [&](const Span& span) { return marks_to_read(global, span) != nullptr; };
  if (transfer.traits().is_update && std::ranges::any_of(transfer.writes, is_marked)) {
    // In shared memory the sums stay as uninitialized as they were.
    if (transfer.writes.front().space != ptx::Space::Global) return;
    for_each_piece(transfer.writes, [&](const Span& to) {
      sources_.report(updated_mark(transfer, to), Use::Update, transfer.warp,
                      transfer.warp.origin_of(transfer.op), lane_bit(to.lane));
    });
  }
  for (const Span& to : transfer.writes) mark_clean(global, to);
  if (std::ranges::none_of(transfer.reads, is_marked)) return;
  for_each_pair(transfer, [&](const Span& from, const Span& to) {
    if (const Mark* marks = marks_to_read(global, from)) {
      read_marks(transfer, from, marks);
      write_marks(transfer, to);
    }
  });
}

}  // namespace tilefuzz::cpu
