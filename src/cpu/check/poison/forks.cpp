#include "cpu/check/poison/forks.hpp"

#include <algorithm>

#include "cpu/exec/routine.hpp"
#include "cpu/ops/system_families.hpp"

namespace tilefuzz::cpu {

const Op* end_of_pure_fork(const Op& start) {
  constexpr std::ptrdiff_t kMostOps = 1024;
  const Op* end = &start + 1;
  for (const Op* op = &start; op != end; ++op) {
    if (op->run == branch) {
      const Op* target = op->site->targets.front();
      if (target <= &start || target - &start > kMostOps) return nullptr;
      end = std::max(end, target);
    } else if (op->transfers_control || op->destination_count == 0 || !op->site->checks.empty()) {
      return nullptr;
    }
  }
  return end;
}

}  // namespace tilefuzz::cpu
