// A tensor that is a view of a larger one has no bounds of its own, since a kernel may be meant to
// reach beyond it. So an adapter states the views that it passes, and a write outside is a warning.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/api/work.hpp"

namespace tilefuzz::cpu::api {

struct View {
  struct Dimension {
    std::uint64_t stride_bytes;
    std::uint64_t extent;
  };

  launches::ByteRange storage;
  std::uint64_t address = 0;
  std::uint64_t run_bytes = 0;   // that lie together
  std::vector<Dimension> outer;  // the widest first; no two runs overlap
};

// Those that this thread has stated for its next launches.
const std::vector<View>& stated_views();

// After a launch: reports each line that wrote to the storage of a view, and to none of the views.
void judge_writes(const std::vector<View>& views, Turn& turn);

}  // namespace tilefuzz::cpu::api
