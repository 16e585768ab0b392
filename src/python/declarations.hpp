// What @tilefuzz.target declares, as the engine's Target.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "search/target.hpp"

namespace tilefuzz::python {

// Throws HarnessError for a declaration that makes no sense.
search::Target declared_target(const nlohmann::json& declaration);

}  // namespace tilefuzz::python
