// Memory that the program maps rather than allocates: through the virtual memory API, by
// registering its own, or from another process or API. Pieces that touch form one object, because
// that is how a program grows a buffer.
#pragma once

#include <cstdint>
#include <map>

#include "shadow/rules/object_table.hpp"

namespace tilefuzz::gpu {

class Mappings {
 public:
  explicit Mappings(shadow::ObjectTable& objects) : objects_(objects) {}

  // Replaces any pieces that it overlaps.
  void map(std::uint64_t base, std::uint64_t size_bytes, shadow::HostStack mapped_at);
  // The same, but the piece grows to hold those. For addresses that are in use by turns.
  void cover(std::uint64_t base, std::uint64_t size_bytes, shadow::HostStack mapped_at);
  // Drops each piece that overlaps the range, whole.
  void unmap(std::uint64_t base, std::uint64_t size_bytes = 1);

 private:
  struct Piece {
    std::uint64_t end = 0;
    shadow::HostStack mapped_at;
  };

  // These work on the run of adjacent pieces that holds or ends at `address`, if there is one.
  void remove_object_at(std::uint64_t address);
  void add_object_at(std::uint64_t address);
  std::map<std::uint64_t, Piece>::const_iterator run_at(std::uint64_t address) const;

  shadow::ObjectTable& objects_;
  std::map<std::uint64_t, Piece> pieces_;  // by base
};

}  // namespace tilefuzz::gpu
