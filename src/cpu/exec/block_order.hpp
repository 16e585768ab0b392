// Splits a function into basic blocks and orders them so that lanes meet again. A warp always runs
// its earliest lanes first, so each block must come after all that lead to it, and the exits of a
// loop after the whole loop. Compilers promise neither.
#pragma once

#include <cstddef>
#include <vector>

#include "ptx/module.hpp"

namespace tilefuzz::cpu {

struct BasicBlock {
  std::size_t begin = 0;  // indices into the body
  std::size_t end = 0;
  bool falls_through = true;  // into the next block of ControlFlow::blocks, or out of the function
};

struct ControlFlow {
  std::vector<BasicBlock> blocks;           // as the body has them
  std::vector<std::size_t> block_of_label;  // by LabelId
  std::vector<std::size_t> order;           // of the blocks that can be reached; the entry is first
};

ControlFlow order_blocks(const ptx::Function& function);

// The labels that a bra or a brx.idx can go to; none for any other instruction.
std::vector<ptx::LabelId> branch_labels(const ptx::Instruction& instruction,
                                        const ptx::Function& function);

}  // namespace tilefuzz::cpu
