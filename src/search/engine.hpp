// libFuzzer as a source of cases. It keeps the cases that showed new features and picks which to
// mutate. Its driver never returns, so it runs on a stack of its own and is resumed for each case.
// A process has at most one engine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_set>

#include "search/genome.hpp"
#include "search/mutator.hpp"

namespace tilefuzz::search {

class Engine {
 public:
  explicit Engine(std::uint64_t seed);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // The next case: `wanted` if it is given, so that the engine can keep it, or else a mutation.
  Genome next(const MutationSpace& space, const std::optional<Genome>& wanted);

  // Feedback on the case that `next` returned last.
  void note_feature(std::uint64_t feature);

 private:
  std::unordered_set<std::uint64_t> features_;
  bool shows_something_new_ = false;
  std::size_t kept_cases_ = 0;
};

}  // namespace tilefuzz::search
