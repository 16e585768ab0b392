// A function's basic blocks, and which of them dominate which.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ptx/module.hpp"

namespace tilefuzz::ptx {

using BlockId = std::uint32_t;  // index into FlowGraph::blocks

struct BasicBlock {
  std::size_t begin = 0;  // indices into the body
  std::size_t end = 0;
  std::vector<BlockId> successors;
  std::vector<BlockId> predecessors;
  BlockId dominator = 0;          // the immediate one
  std::vector<BlockId> frontier;  // where this block's dominance ends
  std::uint32_t tree_begin = 0;   // the span of its subtree in a walk of the dominator tree
  std::uint32_t tree_end = 0;
};

struct FlowGraph {
  // The reachable blocks in reverse postorder, after an empty entry block.
  std::vector<BasicBlock> blocks;

  // A block dominates itself.
  bool dominates(BlockId outer, BlockId inner) const {
    return blocks[outer].tree_begin <= blocks[inner].tree_begin &&
           blocks[inner].tree_begin < blocks[outer].tree_end;
  }
};

FlowGraph flow_graph_of(const Function& function);

}  // namespace tilefuzz::ptx
