#include "gpu/inject/mappings.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace tilefuzz::gpu {

void Mappings::map(std::uint64_t base, std::uint64_t size_bytes, shadow::HostStack mapped_at) {
  unmap(base, size_bytes);
  remove_object_at(base + size_bytes);
  pieces_[base] = {.end = base + size_bytes, .mapped_at = std::move(mapped_at)};
  add_object_at(base);
}

void Mappings::cover(std::uint64_t base, std::uint64_t size_bytes, shadow::HostStack mapped_at) {
  std::uint64_t end = base + size_bytes;
  if (const auto above = pieces_.lower_bound(end); above != pieces_.begin())
    end = std::max(end, std::prev(above)->second.end);
  if (const auto above = pieces_.upper_bound(base);
      above != pieces_.begin() && std::prev(above)->second.end > base) {
    base = std::prev(above)->first;
  }
  map(base, end - base, std::move(mapped_at));
}

void Mappings::unmap(std::uint64_t base, std::uint64_t size_bytes) {
  auto piece = pieces_.upper_bound(base);
  if (piece != pieces_.begin() && std::prev(piece)->second.end > base) --piece;
  while (piece != pieces_.end() && piece->first < base + size_bytes) {
    const std::uint64_t start = piece->first;
    const std::uint64_t end = piece->second.end;
    remove_object_at(start);
    piece = pieces_.erase(piece);
    add_object_at(start);
    add_object_at(end);
  }
}

void Mappings::remove_object_at(std::uint64_t address) {
  if (const auto first = run_at(address); first != pieces_.end()) objects_.remove(first->first);
}

void Mappings::add_object_at(std::uint64_t address) {
  const auto first = run_at(address);
  if (first == pieces_.end()) return;
  std::uint64_t end = first->first;
  for (auto piece = first; piece != pieces_.end() && piece->first == end; ++piece) {
    end = piece->second.end;
  }
  objects_.add({.bounds = {.base = first->first, .size_bytes = end - first->first},
                .allocated_at = first->second.mapped_at});
}

std::map<std::uint64_t, Mappings::Piece>::const_iterator Mappings::run_at(
    std::uint64_t address) const {
  auto piece = pieces_.upper_bound(address);
  if (piece == pieces_.begin() || std::prev(piece)->second.end < address) return pieces_.end();
  --piece;
  while (piece != pieces_.begin() && std::prev(piece)->second.end == piece->first) --piece;
  return piece;
}

}  // namespace tilefuzz::gpu
