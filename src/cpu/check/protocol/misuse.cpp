#include "cpu/check/protocol/misuse.hpp"

#include "cpu/exec/launch.hpp"

namespace tilefuzz::cpu {

Finding* add_misuse(const Step& step, std::string message, FaultLog::Rank rank) {
  Launch& launch = *step.warp.launch;
  const Origin origin = step.warp.origin_of(step.op);
  if (launch.faults.repeat(Kind::BarrierMisuse, origin, step.warp, step.lanes)) return nullptr;
  Finding finding = launch.finding_at(Kind::BarrierMisuse, step.warp, origin, step.lanes);
  finding.message = std::move(message);
  return &launch.faults.add_first(origin, std::move(finding), rank);
}

}  // namespace tilefuzz::cpu
