#include "cpu/check/race/phase.hpp"

#include <algorithm>

namespace tilefuzz::cpu {

Hull Hull::of(const std::byte* shared, std::span<const Span> spans) {
  std::size_t begin = kSharedSpanBytes;
  std::size_t end = 1;
  bool has_all_spans = true;
  for (const Span& span : spans) {
    if (span.space != ptx::Space::Shared) {
      has_all_spans = false;
      continue;
    }
    const std::size_t offset = span.bytes - shared;
    begin = std::min(begin, offset);
    end = std::max(end, offset + span.extent_bytes());
  }
  return {begin / kAreaBytes, (end - 1) / kAreaBytes, has_all_spans};
}

std::uint64_t SharedAreas::bits_in(std::size_t word, const Hull& hull) {
  std::uint64_t bits = ~std::uint64_t{0};
  if (word == hull.first / kWordBits) bits <<= hull.first % kWordBits;
  if (word == hull.last / kWordBits)
    bits &= ~std::uint64_t{0} >> (kWordBits - 1 - hull.last % kWordBits);
  return bits;
}

void SharedAreas::add(const Hull& hull) {
  for (std::size_t word = hull.first / kWordBits; word <= hull.last / kWordBits; ++word) {
    words_[word] |= bits_in(word, hull);
  }
}

bool SharedAreas::meets(const Hull& hull) const {
  for (std::size_t word = hull.first / kWordBits; word <= hull.last / kWordBits; ++word) {
    if ((words_[word] & bits_in(word, hull)) != 0) return true;
  }
  return false;
}

void Phase::start() {
  settled_ = 0;
  written_ = async_ = {};
  forget_reads();
}

void Phase::end(const History& history) {
  settled_ = history.next_record();
  generation_ = history.generation();
  written_ = async_;
  forget_reads();
}

void Phase::forget_reads() {
  if (reads_.empty()) return;
  put_off_ = {};
  reads_.clear();
  spans_.clear();
}

std::uint32_t Phase::settled_records(const Hull& hull, const History& history) const {
  return history.generation() == generation_ && hull.has_all_spans && !async_.meets(hull) ? settled_
                                                                                          : 0;
}

void Phase::note_async(const Hull& hull) {
  async_.add(hull);
  written_.add(hull);
}

void Phase::put_off(const Transfer& transfer, const Record& record, const Hull& hull) {
  put_off_.add(hull);
  reads_.push_back(
      {&transfer.warp, &transfer.op, record, static_cast<std::uint32_t>(transfer.reads.size())});
  for (const Span& span : transfer.reads) spans_.push_back(span);
}

}  // namespace tilefuzz::cpu
