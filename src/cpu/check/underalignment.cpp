#include "cpu/check/underalignment.hpp"

#include "cpu/exec/launch.hpp"

namespace tilefuzz::cpu {

void UnderalignmentChecker::on_access(const WarpAccess& access) {
  const ptx::Footprint& footprint = access.check.footprint;
  const shadow::Object& object = *access.target.region.object;
  Launch& launch = *access.warp.launch;
  const auto is_underaligned = [&](std::uint32_t declared_alignment) {
    return shadow::is_underaligned(footprint.alignment, footprint.advised_alignment,
                                   access.target.address, declared_alignment);
  };
  if (!is_underaligned(object.declared_alignment)) return;
  // A kernel that has looked at an object's address may rely on what it saw.
  if (launch.kernel->inspected.contains(&object) && !is_underaligned(0)) return;
  shadow::AccessFault* fault =
      launch.faults.add(access.warp, access.site, access.check, access.lanes,
                        {shadow::Rule::DeclaredAlignment, access.target, access.size_bytes});
  if (fault == nullptr) return;
  if (footprint.shape == ptx::Shape::Lines) fault->line_stride_bytes = access.line_stride_bytes();
  for (const int lane : EachLane(access.lanes)) {
    fault->lane_accesses.push_back({lane, access.address(lane), access.size_bytes});
  }
}

}  // namespace tilefuzz::cpu
