// Reports mbarrier counts and bytes that cannot add up (PTX ISA 9.7.13.15), and bytes that are
// counted in the wrong block (9.7.9.12).
#pragma once

#include "cpu/events/listener.hpp"

namespace tilefuzz::cpu {

void check_mbarrier(const MbarrierEvent& event);
// For a transfer that signals an mbarrier, which must lie in the block that gets the data or,
// with .cta_group::2, in its peer.
void check_signal(const Transfer& transfer);

}  // namespace tilefuzz::cpu
