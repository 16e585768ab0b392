// A block's shared memory exists only from its start to its exit (PTX ISA 2.2.2). So an access by a
// peer, or by a bulk copy, must be ordered after the one and before the other, in any schedule.
#pragma once

#include <vector>

#include "cpu/check/race/history.hpp"
#include "cpu/check/race/ordering.hpp"

namespace tilefuzz::cpu {

// It must hear of a transfer before `ordering` does.
class ResidencyChecker {
 public:
  explicit ResidencyChecker(Ordering& ordering) : ordering_(ordering) {}

  void on_block_begin(const Block& block);
  void on_transfer(const Transfer& transfer);
  void on_cluster_end(const Cluster& cluster);

 private:
  // The last access of one actor.
  struct Visit {
    Record record;
    const WarpState* warp;
    Span span;
  };

  struct Visits {
    std::vector<Visit> last;
    bool has_polled = false;
  };

  void note_visits(const Transfer& transfer, std::span<const Span> spans, bool writes);
  void note_visit(const Transfer& transfer, const Block& owner, const Visit& visit);
  static void report(const Block& owner, const Visit& visit, std::string_view problem,
                     std::string cure, bool is_tolerated);

  Ordering& ordering_;
  PerBlock<Visits> visits_;
};

}  // namespace tilefuzz::cpu
