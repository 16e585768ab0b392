// The global bytes that one launch, copy or memset has touched, and with which instructions.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cpu/check/launches/byte_set.hpp"
#include "cpu/code/routine.hpp"
#include "cpu/state/launch.hpp"

namespace tilefuzz::cpu::launches {

// The lowest bit of a set of flags stands for any strong global read whose result is used. The
// others are those of LaunchConfig::flags_in.
constexpr std::uint32_t kAnyFlag = 1;

// How far a thread had come when it made an access.
struct Stage {
  bool before_wait = false;     // of a dependent launch, and not ordered after its wait
  bool before_trigger = false;  // no thread of its block had let the dependents start
  std::uint32_t flags = 0;      // that its warp had read, or had heard of from another

  bool operator==(const Stage&) const = default;
};

// The accesses that are told apart: those of one direction, on one source line, at one stage.
struct Accessor {
  bool writes = false;
  bool is_strong = false;  // for the whole device
  bool is_update = false;
  bool observes = false;  // a strong read whose result is used
  Stage stage;
  const Site* site = nullptr;        // one of that line; null unless a kernel made the access
  std::vector<const Site*> callers;  // from the innermost outwards

  bool is_like(const Accessor& other) const;
};

// The same bytes in each of some pages.
struct Stripe {
  std::uint32_t accessor = 0;
  std::uint64_t first_page = 0;
  std::uint64_t end_page = 0;
  ByteSet bytes;
};

// What any thread of a kernel did to order itself with other work.
struct KernelFacts {
  bool has_waited = false;         // griddepcontrol.wait
  bool has_triggered = false;      // griddepcontrol.launch_dependents
  bool triggers_at_start = false;  // an attribute or an edge does that for each block
  bool waits_before_trigger = false;
  bool writes_flag_after_wait = false;
  bool has_fenced = false;
  bool has_system_fence = false;

  void add(const KernelFacts& other);
};

// False only while bench/ measures what the checks between launches cost.
bool are_checked();

struct ByteRange {
  std::uint64_t address = 0;
  std::uint64_t size_bytes = 0;
};

// Calls `visit` with the stripes, at most three, that together are the range.
void for_each_stripe(ByteRange range, const std::function<void(Stripe)>& visit);

class Trace {
 public:
  static constexpr int kPageNumberBits = 36;

  // Gives the number of an accessor like this one.
  std::uint32_t number_of(Accessor accessor);
  // The result stays valid until `stripes` is called.
  ByteSet& bytes_of(std::uint32_t accessor, std::uint64_t page) {
    return pages_[std::uint64_t{accessor} << kPageNumberBits | page];
  }
  // For a copy or a memset, before it touches the range.
  void add(ByteRange range, bool writes);
  // Takes over what another host thread has recorded of the same launch.
  void merge(Trace other);

  // Before a write to contested bytes, so that `unchanged_in` can tell whether it changed them.
  void keep_old_values(ByteRange range);
  bool has_old_values() const { return !old_values_.empty(); }
  ByteSet unchanged_in(std::uint64_t page) const;

  const Accessor& accessor(const Stripe& stripe) const { return accessors_[stripe.accessor]; }
  // In the order of their instructions, and then of their addresses.
  std::span<const Stripe> stripes();
  std::size_t size() const { return pages_.size() + stripes_.size(); }

  IsContested is_contested;  // null if no other work can be running
  KernelFacts facts;
  std::vector<ByteRange> heap_blocks;  // that the kernel allocated

 private:
  struct OldValues {
    ByteSet kept;
    std::array<std::byte, kPageBytes> bytes;
  };

  void keep(std::uint64_t page, const ByteSet& bytes, const std::byte* values);

  std::vector<Accessor> accessors_;
  std::unordered_multimap<ptx::LocationId, std::uint32_t> numbers_;  // of the accessors
  std::unordered_map<std::uint64_t, ByteSet> pages_;                 // by accessor and page
  std::vector<Stripe> stripes_;
  bool is_sorted_ = true;
  std::unordered_map<std::uint64_t, OldValues> old_values_;  // by page
};

}  // namespace tilefuzz::cpu::launches
