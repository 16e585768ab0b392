// Whether a tensor map suits the instruction that uses it, and the rules on the operands of the
// packed types and of im2col (PTX ISA 5.5, and "Restriction on Tensor Copy instructions").
#pragma once

#include <optional>
#include <string>

#include "shadow/rules/access_rules.hpp"
#include "shadow/rules/tensor_copy.hpp"

namespace tilefuzz::shadow {

struct MapUse {
  ptx::TensorMode mode = ptx::TensorMode::Tile;
  ptx::Direction direction = ptx::Direction::Read;  // in global memory
  bool loads_to_cluster = false;                    // its destination is .shared::cluster
  int sm_version = 0;
};

struct CopyProblem {
  Rule rule;
  std::string message;  // the rule, and the value that broke it
};

// The map's rank is the instruction's.
std::optional<CopyProblem> judge_map_use(const TensorMap& map, const MapUse& use);
// For a use that has passed.
std::optional<CopyProblem> judge_copy_operands(const TensorMap& map, const MapUse& use,
                                               const CopyOperands& operands);

}  // namespace tilefuzz::shadow
