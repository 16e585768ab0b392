// Judges the operands of a call of cuBLAS, cuBLASLt or cuRAND before the library sees it.
#pragma once

#include <optional>

#include "gpu/inject/session.hpp"
#include "shadow/vendor/library_call.hpp"

namespace tilefuzz::gpu {

// Returns the status to give the program, if the call may not go ahead. It needs the session's
// lock.
std::optional<int> check_library_call(Session& session, const char* name,
                                      const shadow::vendor::LibraryCall& call);

}  // namespace tilefuzz::gpu
