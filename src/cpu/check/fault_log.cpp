#include "cpu/check/fault_log.hpp"

#include <bit>

#include "cpu/exec/address_space.hpp"
#include "cpu/exec/launch.hpp"
#include "ptx/source.hpp"

namespace tilefuzz::cpu {
namespace {

// The compiler calls a parameter by its function's name and "_param_" and its number.
std::string parameter_name(const std::string& symbol) {
  constexpr std::string_view kInfix = "_param_";
  const std::size_t infix = symbol.rfind(kInfix);
  return infix == std::string::npos ? symbol : symbol.substr(infix + kInfix.size());
}

shadow::Object as_reported(const Region& region) {
  shadow::Object object = *region.object;
  object.bounds.base = region.base;
  if (object.kind == shadow::ObjectKind::Parameter) {
    object.name = parameter_name(object.name);
  } else if (has_window(object.space)) {
    object.name = ptx::readable_name(object.name);
  }
  return object;
}

void name_objects(shadow::AccessFault& fault, const WarpState& warp, const Target& target,
                  int lane) {
  if (target.bound != nullptr) {
    fault.object = *target.bound->object;
    fault.object->space = target.space;
    fault.object->bounds = bounded_range(warp, target, lane);
    return;
  }
  fault.has_origin = target.has_origin;
  if (target.region.object != nullptr) fault.object = as_reported(target.region);
  const Region other = nearest_region(warp, target.space, target.address, fault.footprint.cluster);
  if (other.object != target.region.object && other.holds(target.address, 1, false)) {
    fault.landed_in = as_reported(other);
  }
}

shadow::AccessFault first_fault(const WarpState& warp, const Site& site, const AccessCheck& check,
                                int lane, const Breach& breach) {
  const Kernel& kernel = *warp.launch->kernel;
  shadow::AccessFault fault{.rule = breach.rule,
                            .footprint = check.footprint,
                            .instruction = site.instruction->spelling,
                            .kernel = kernel.attributes.name,
                            .stack = source_stack_of(kernel.module.ptx(), *warp.activation, site),
                            .threads = {.block = warp.block->index},
                            .count = 0,
                            .space = breach.target.space,
                            .address = breach.target.address,
                            .size_bytes = breach.size_bytes,
                            .coordinates = breach.coordinates};
  if (breach.map != nullptr) fault.map = *breach.map;
  name_objects(fault, warp, breach.target, lane);
  return fault;
}

}  // namespace

void FaultLog::add(const WarpState& warp, const Site& site, const AccessCheck& check,
                   LaneMask lanes, const Breach& breach) {
  const auto [entry, is_new] = index_.try_emplace({&check, breach.rule}, entries_.size());
  if (is_new) entries_.emplace_back(first_fault(warp, site, check, first_lane(lanes), breach));
  auto& fault = std::get<shadow::AccessFault>(entries_[entry->second]);
  fault.count += std::popcount(lanes);
  if (fault.threads.block != warp.block->index) return;
  fault.threads.warps |= 1U << warp.index;
  fault.threads.lanes |= lanes;
}

std::vector<Finding> FaultLog::take() {
  std::vector<Finding> findings;
  for (auto& entry : entries_) {
    const auto* fault = std::get_if<shadow::AccessFault>(&entry);
    findings.push_back(fault != nullptr ? shadow::describe(*fault)
                                        : std::move(std::get<Finding>(entry)));
  }
  entries_.clear();
  index_.clear();
  return findings;
}

}  // namespace tilefuzz::cpu
