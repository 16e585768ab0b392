// The findings of the running launch: one for each site and rule, however many threads break it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <utility>
#include <variant>
#include <vector>

#include "cpu/check/region.hpp"
#include "shadow/fault.hpp"

namespace tilefuzz::cpu {

// What the first of some lanes did wrong.
struct Breach {
  shadow::Rule rule = shadow::Rule::Bounds;
  Target target;
  std::uint64_t size_bytes = 0;
  const shadow::TensorMap* map = nullptr;
  std::array<std::int32_t, shadow::kMaxTensorRank> coordinates{};
};

class FaultLog {
 public:
  void add(const WarpState& warp, const Site& site, const AccessCheck& check, LaneMask lanes,
           const Breach& breach);
  void add(Finding finding) { entries_.emplace_back(std::move(finding)); }

  bool empty() const { return entries_.empty(); }
  // In the order they first occurred.
  std::vector<Finding> take();

 private:
  std::vector<std::variant<shadow::AccessFault, Finding>> entries_;
  std::map<std::pair<const AccessCheck*, shadow::Rule>, std::size_t> index_;
};

}  // namespace tilefuzz::cpu
