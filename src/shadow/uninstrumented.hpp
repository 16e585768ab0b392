// How the command asks the gpu device to load modules as they are.
#pragma once

#include <cstdlib>

namespace tilefuzz::shadow {

inline constexpr const char* kUninstrumentedVariable = "TILEFUZZ_UNINSTRUMENTED";

inline bool runs_uninstrumented() { return std::getenv(kUninstrumentedVariable) != nullptr; }

}  // namespace tilefuzz::shadow
