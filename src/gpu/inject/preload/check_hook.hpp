// How the preloaded library reaches the device library, which the driver loads later.
#pragma once

#include "shadow/vendor/library_call.hpp"

namespace tilefuzz::gpu {

constexpr int kGoAhead = -1;

// Reports the call's refusal, if it has one, or else judges it. Returns kGoAhead, or the status to
// give the program in place of the call.
using CheckLibraryCall = int(const char* name, const shadow::vendor::LibraryCall& call);
inline constexpr const char* kCheckLibraryCallSymbol = "tilefuzz_check_library_call";

}  // namespace tilefuzz::gpu
