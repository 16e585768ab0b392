#include "cpu/check/coverage.hpp"

#include <bit>

#include "cpu/exec/launch.hpp"

namespace tilefuzz::cpu {

void CoverageRecorder::on_access(const WarpAccess& access) {
  const Region& region = access.target.region;
  const std::uint64_t end = region.base + region.object->bounds.size_bytes;
  const auto features_of = [&](int lane) {
    const std::uint64_t address = access.address(lane);
    const std::uint64_t reach = address + access.size_bytes;
    return shadow::feature_bits(address, reach < end ? end - reach : 0);
  };
  const int last_lane = std::bit_width(access.lanes) - 1;
  const std::uint32_t gained =
      (features_of(first_lane(access.lanes)) | features_of(last_lane)) & ~access.check.features;
  if (gained == 0) return;

  access.check.features |= gained;
  const ptx::Instruction& instruction = *access.site.instruction;
  const ptx::Module& module = access.warp.launch->kernel->module.ptx();
  gained_.push_back({shadow::site_key(access.site.routine->function->name,
                                      module.locations[instruction.location].line,
                                      instruction.spelling, access.check.footprint.operand),
                     gained});
}

}  // namespace tilefuzz::cpu
