#include "cpu/check/race/contested.hpp"

namespace tilefuzz::cpu {

void ContestedBytes::add(const std::byte* bytes, std::uint64_t key, const Stamp& stamp) {
  contests_[bytes] = {key, stamp};
  all_.insert(key);
}

void ContestedBytes::note_reads(std::span<const Span> spans) {
  for_each_piece(spans, [&](const Span& piece) {
    const auto end = contests_.lower_bound(piece.bytes + piece.size_bytes);
    for (auto entry = contests_.lower_bound(piece.bytes); entry != end; ++entry)
      read_.insert(entry->second.key);
  });
}

void ContestedBytes::note_writes(std::span<const Span> spans, const Stamp& stamp) {
  for_each_piece(spans, [&](const Span& piece) {
    const auto end = contests_.lower_bound(piece.bytes + piece.size_bytes);
    for (auto entry = contests_.lower_bound(piece.bytes); entry != end;) {
      entry = entry->second.stamp == stamp ? std::next(entry) : contests_.erase(entry);
    }
  });
}

void ContestedBytes::forget(const std::byte* bytes, std::size_t size_bytes) {
  contests_.erase(contests_.lower_bound(bytes), contests_.lower_bound(bytes + size_bytes));
}

void ContestedBytes::end_launch(FaultLog& faults) {
  for (const std::uint64_t key : all_) {
    if (!read_.contains(key)) faults.withdraw(Kind::Race, key);
  }
  *this = {};
}

}  // namespace tilefuzz::cpu
