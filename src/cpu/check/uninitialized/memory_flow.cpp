#include "cpu/check/uninitialized/memory_flow.hpp"

#include <algorithm>

#include "cpu/check/uninitialized/mark_runs.hpp"

namespace tilefuzz::cpu {
namespace {

GlobalMarks& global_marks(const Transfer& transfer) { return transfer.warp.launch->memory.marks(); }

TILEFUZZ_VECTOR_CLONES bool any_is_marked(const Transfer& transfer, std::span<const Span> spans) {
  const GlobalMarks& global = global_marks(transfer);
  bool any = false;
  for (const Span& span : spans) any = any || is_marked(global, span);
  return any;
}

Span word_around(Span element) {
  constexpr std::uint32_t kWordBytes = 4;
  const std::size_t offset = address_of(element.bytes) % kWordBytes;
  element.bytes -= offset;
  if (element.marks != nullptr) element.marks -= offset;
  element.size_bytes = kWordBytes;
  return element;
}

}  // namespace

const Mark* MemoryFlow::marks_to_read(const Transfer& transfer, const Span& piece) {
  const GlobalMarks& global = global_marks(transfer);
  if (!is_marked(global, piece)) return nullptr;
  if (piece.marks != nullptr) return piece.marks;
  global_marks_.resize(piece.size_bytes);
  global.read(address_of(piece.bytes), global_marks_);
  return global_marks_.data();
}

bool MemoryFlow::has_unwritten_word(const Transfer& transfer) {
  return std::ranges::any_of(
      transfer.writes.empty() ? transfer.reads : transfer.writes, [&](const Span& element) {
        const Span word = word_around(element);
        const Mark* marks = marks_to_read(transfer, word);
        return marks != nullptr && std::count(marks, marks + word.size_bytes, kClean) == 0;
      });
}

void MemoryFlow::follow(const Transfer& transfer) {
  const std::vector<AccessCheck>& checks = transfer.op.site->checks;
  if (!checks.empty() && checks.back().element_offset && !has_unwritten_word(transfer)) {
    touch_word(transfer);
  } else if (copies(transfer.work)) {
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
    const Mark* marks = marks_to_read(transfer, piece);
    if (marks == nullptr) return;
    sources_.report(read_marks(transfer, piece, marks), Use::Print, transfer.warp,
                    transfer.warp.stack_of(transfer.op), transfer.lanes);
  });
}

// A narrow atomic compares its whole word, whatever the other bytes hold, so the word counts as
// written.
void MemoryFlow::touch_word(const Transfer& transfer) {
  RegisterFlow::clear_destinations(transfer);
  for (const Span& element : transfer.writes)
    clear_marks(global_marks(transfer), word_around(element));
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
  if (span.space == ptx::Space::Global) {
    outputs_.judge(transfer, span, marks_);
    global_marks(transfer).store(address_of(span.bytes), marks_);
  } else {
    std::ranges::copy(marks_, span.marks);
    ++marking_stores_;
  }
}

void MemoryFlow::load(const Transfer& transfer) {
  if (transfer.op.destination_count == 0) return;
  const bool reads_marks = any_is_marked(transfer, transfer.reads);
  if (!reads_marks && !transfer.warp.activation->taint.is_open()) return;
  Mark mark = kClean;
  probe_.clear();
  if (reads_marks) {
    for_each_piece(transfer.reads, [&](const Span& piece) {
      const Mark* marks = marks_to_read(transfer, piece);
      if (marks == nullptr) return;
      mark = stronger(mark, read_marks(transfer, piece, marks));
      probe_.add_marked_bytes(piece, marks);
    });
  }
  if (transfer.work == AsyncWork::Wgmma) {
    mark = as_computed(stronger(mark, probe_.add_tainted_sources(transfer)));
  }
  if (mark == kClean) return RegisterFlow::clear_destinations(transfer);
  // An element that is unpacked fills only a part of its byte, and must still taint that.
  if (transfer.op.site->instruction->has("b8x16")) mark = as_computed(mark);
  registers_.follow_probe(transfer, probe_, transfer.op.site->plain_semantics(), mark);
  if (!transfer.traits().is_collective) {
    RegisterFlow::note_whole_values(
        transfer, transfer.reads.front().size_bytes / transfer.op.destination_count);
  }
}

void MemoryFlow::store(const Transfer& transfer) {
  const Site& site = *transfer.op.site;
  probe_.clear();
  const bool stores_sources = site.checks.empty() || !site.checks.back().footprint.is_mbarrier;
  const Mark mark = transfer.warp.activation->taint.is_open() && stores_sources
                        ? probe_.add_tainted_sources(transfer, Probe::WholeValues::Widen)
                        : kClean;
  if (mark == kClean) {
    GlobalMarks& global = global_marks(transfer);
    for (const Span& span : transfer.writes) clear_marks(global, span);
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
  const Mark* marks = marks_to_read(transfer, span);
  if (marks == nullptr || std::count(marks, marks + span.size_bytes, kClean) != 0) return kClean;
  return sources_.of_read(transfer, span, 0, *marks);
}

void MemoryFlow::update(const Transfer& transfer) {
  const TaintedLanes operands = taint_of_sources(transfer);
  if (operands.lanes == 0 && !any_is_marked(transfer, transfer.writes))
    return RegisterFlow::clear_destinations(transfer);
  TaintedLanes results;
  for_each_piece(transfer.writes, [&](const Span& span) {
    const Mark old = updated_mark(transfer, span);
    Mark mark = has_lane(operands.lanes, span.lane) ? operands.mark : kClean;
    if (old != kClean) {
      results = {results.lanes | lane_bit(span.lane), stronger(results.mark, old)};
      if (!transfer.op.site->instruction->has("exch")) mark = stronger(old, mark);
    }
    if (mark != kClean && span.space != ptx::Space::Global) {
      std::fill_n(span.marks, span.size_bytes, as_computed(mark));
      ++marking_stores_;
      return;
    }
    if (mark != kClean) {
      sources_.report(mark, Use::Update, transfer.warp, transfer.warp.stack_of(transfer.op),
                      lane_bit(span.lane));
    }
    clear_marks(global_marks(transfer), span);
  });
  RegisterFlow::taint_destinations(transfer, results.lanes, results.mark);
}

// The marks move when the copy is issued. Whoever looks before it lands is in a race anyway.
void MemoryFlow::copy(const Transfer& transfer) {
  GlobalMarks& global = global_marks(transfer);
  if (transfer.traits().is_update && any_is_marked(transfer, transfer.writes)) {
    // In shared memory the sums stay as uninitialized as they were.
    if (transfer.writes.front().space != ptx::Space::Global) return;
    for_each_piece(transfer.writes, [&](const Span& to) {
      sources_.report(updated_mark(transfer, to), Use::Update, transfer.warp,
                      transfer.warp.stack_of(transfer.op), lane_bit(to.lane));
    });
  }
  for (const Span& to : transfer.writes) clear_marks(global, to);
  if (!any_is_marked(transfer, transfer.reads)) return;
  for_each_pair(transfer, [&](const Span& from, const Span& to) {
    if (const Mark* marks = marks_to_read(transfer, from)) {
      read_marks(transfer, from, marks);
      write_marks(transfer, to);
    }
  });
}

}  // namespace tilefuzz::cpu
