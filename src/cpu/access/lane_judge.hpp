// Applies shadow's rules to one footprint, a lane at a time. Most accesses never come here: they
// pass the test for a whole warp in whole_warp.hpp.
#pragma once

#include <cstdint>
#include <optional>

#include "cpu/access/executor.hpp"
#include "shadow/rules/tensor_map_use.hpp"

namespace tilefuzz::cpu {

class LaneJudge {
 public:
  // An instruction's finding is the first rule it breaks, so the `silent` lanes report nothing.
  LaneJudge(WarpState& warp, const Site& site, const AccessCheck& check,
            const Row<std::uint64_t>& operands, LaneMask silent)
      : warp_(warp),
        site_(site),
        check_(check),
        demands_(shadow::demands_of(check.footprint)),
        operands_(operands),
        silent_(silent) {}

  // Sets the pointers of the lanes that pass, and returns those that do not.
  LaneMask judge(LaneMask lanes, Row<std::byte*>& pointers);

  // One lane's verdict on `size_bytes` at its operand; null if it is refused.
  std::byte* judge_bytes(LaneMask lanes, std::uint64_t size_bytes);

 private:
  // Each judge_ function gives the pointer of lanes that are alike, or nothing if they are refused.
  LaneMask lanes_alike(LaneMask lanes) const;
  std::optional<std::byte*> judge_alike(LaneMask lanes);
  std::optional<std::byte*> judge_sized(LaneMask lanes);
  std::optional<std::byte*> judge_lines(LaneMask lanes);
  std::optional<std::byte*> judge_descriptor(LaneMask lanes);
  std::optional<std::byte*> judge_map(LaneMask lanes);
  std::optional<std::byte*> judge_shared_box(LaneMask lanes, const shadow::TensorMap& map);
  std::optional<std::byte*> judge_tensor(LaneMask lanes, const shadow::TensorMap& map);
  std::optional<std::byte*> judge_global_box(LaneMask lanes, const shadow::TensorMap& map,
                                             const shadow::Coordinates& coordinates);

  ResolvedAddress target_of(LaneMask lanes) const;
  std::optional<shadow::TensorMap> map_of(LaneMask lanes) const;
  std::uint64_t stride_bytes_of(int lane) const;
  ResolvedAddress deciding_object(ResolvedAddress target, int lane, std::uint64_t address,
                                  std::uint64_t size_bytes) const;
  std::optional<Breach> breach_of(const ResolvedAddress& target, int lane, std::uint64_t size_bytes,
                                  std::uint64_t stride_bytes = 0) const;
  std::optional<std::byte*> conclude(LaneMask lanes, const ResolvedAddress& target,
                                     std::uint64_t size_bytes, const std::optional<Breach>& breach);
  void tell(const WarpAccess& access);
  std::nullopt_t refuse(LaneMask lanes, const Breach& breach, std::string problem = {});
  void add_lane_accesses(shadow::AccessFault& fault, int culprit) const;

  WarpState& warp_;
  const Site& site_;
  const AccessCheck& check_;
  shadow::Demands demands_;
  const Row<std::uint64_t>& operands_;
  LaneMask silent_;
  LaneMask judged_ = 0;  // the lanes whose operands are addresses
};

// Whether an allowed access is aligned only by luck: it needs more than its object declares.
bool is_underaligned(Executor& executor, const WarpAccess& access);
void warn_of_underalignment(const WarpAccess& access);

inline bool is_read(const ptx::Footprint& footprint) {
  return footprint.direction == ptx::Direction::Read;
}

}  // namespace tilefuzz::cpu
