// The findings of the running launch: one for each site and rule, however many threads break it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "cpu/state/region.hpp"
#include "shadow/rules/fault.hpp"

namespace tilefuzz::cpu {

// What the first of some lanes did wrong.
struct Breach {
  shadow::Rule rule = shadow::Rule::Bounds;
  ResolvedAddress target;
  std::uint64_t size_bytes = 0;
  const shadow::TensorMap* map = nullptr;
  std::array<std::int32_t, shadow::kMaxTensorRank> coordinates{};
};

class FaultLog {
 public:
  // A cause is listed before the races, uninitialized reads and traps that came of it, although it
  // shows only later. A root is a race that has in turn led to such a cause, and keeps its place.
  enum class Rank : std::uint8_t { InOrder, Cause, Root };

  // Returns the fault if it is new, valid until the next call, and otherwise null.
  shadow::AccessFault* add(const WarpState& warp, const Site& site, const AccessCheck& check,
                           LaneMask lanes, const Breach& breach);
  void add(Finding finding) { entries_.push_back({std::move(finding)}); }

  // If a finding of this kind has this key, counts these lanes in it and returns true.
  bool repeat(Kind kind, std::uint64_t key, const WarpState& warp, LaneMask lanes);
  // The result is valid until the next call.
  Finding& add_first(std::uint64_t key, Finding finding, Rank rank = Rank::InOrder);
  // Replaces the finding that has the same kind and this key, but keeps its count.
  void reword(std::uint64_t key, Finding finding);
  // Null if it was withdrawn.
  const Finding* find(Kind kind, std::uint64_t key) const;
  void withdraw(Kind kind, std::uint64_t key);
  void rank_as_root(Kind kind, std::uint64_t key);
  // Counts what has been added so far.
  std::size_t size() const { return entries_.size(); }
  // What was added before the log had this size did not come of that cause.
  void limit_cause(Kind kind, std::uint64_t key, std::size_t size_at_start);
  // The key of the first cause, if it is of this kind.
  std::optional<std::uint64_t> first_cause(Kind kind) const;

  // A part of the launch could not be checked.
  void note_unchecked(std::string reason, std::string remedy) {
    unchecked_.push_back({.reason = std::move(reason), .remedy = std::move(remedy)});
  }
  const std::vector<Unchecked>& unchecked() const { return unchecked_; }

  // Whether add_first has added a finding of this kind that has not been withdrawn.
  bool has(Kind kind) const;
  bool empty() const { return entries_.empty() && unchecked_.empty(); }
  // In the order they first occurred, but with causes before what follows from them.
  std::vector<Finding> take();

 private:
  struct Entry {
    std::variant<shadow::AccessFault, Finding> fault;
    Rank rank = Rank::InOrder;
    bool is_withdrawn = false;
    std::size_t first_symptom = 0;  // of a cause, as an index of the entries
  };

  std::vector<Entry> entries_;
  std::vector<Unchecked> unchecked_;
  std::map<std::pair<Kind, std::uint64_t>, std::size_t> keys_;
  std::map<std::pair<const AccessCheck*, shadow::Rule>, std::size_t> index_;
};

}  // namespace tilefuzz::cpu
