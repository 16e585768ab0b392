// Judges each footprint of an instruction before it runs. Only this code makes host pointers out of
// a kernel's addresses, and only for bytes inside an object, so no kernel can harm the executor.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/exec/routine.hpp"

namespace tilefuzz::cpu {

class WarpState;

// The Op::run of every instruction that has a footprint. It sets Warp::pointers and
// Launch::refused, and runs the site's semantics for the lanes that broke no rule.
void check_then_run(Warp& warp, const Op& op, LaneMask lanes);

// Of the executing `lanes`, those that touch at least one byte.
LaneMask touching_lanes(const Warp& warp, const AccessCheck& check, LaneMask lanes);

// For printf and assert: bytes at a generic address that one lane reads, by the site's only
// check. Null, after a finding, if they lie in no object.
const std::byte* bytes_to_print(WarpState& warp, Site& site, int lane, std::uint64_t address,
                                std::uint64_t size_bytes);

}  // namespace tilefuzz::cpu
