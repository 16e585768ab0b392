#include "cpu/check/underalignment.hpp"

#include "cpu/exec/launch.hpp"

namespace tilefuzz::cpu {

void UnderalignmentChecker::on_access(const WarpAccess& access) {
  const ptx::Footprint& footprint = access.check.footprint;
  const shadow::Object& object = *access.target.region.object;
  Launch& launch = *access.warp.launch;
  const bool is_lucky = object.declared_alignment != 0 &&
                        footprint.alignment > object.declared_alignment &&
                        !launch.kernel->inspected.contains(&object);
  const bool is_ill_advised = (access.target.address & (footprint.advised_alignment - 1)) != 0;
  if (!is_lucky && !is_ill_advised) return;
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
