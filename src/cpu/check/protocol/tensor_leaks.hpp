// A block must free all its tensor memory before it exits (PTX ISA 9.7.16.7.1).
#pragma once

#include "cpu/state/block.hpp"

namespace tilefuzz::cpu {

void report_leaked_columns(const Block& block);

}  // namespace tilefuzz::cpu
