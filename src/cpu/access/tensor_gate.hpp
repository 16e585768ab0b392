// The gate of tcgen05. What its instructions touch is known only once their descriptors are
// decoded, so their handlers call it themselves.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "cpu/access/executor.hpp"
#include "cpu/events/tensor_work.hpp"

namespace tilefuzz::cpu {

// Ends the launch with a finding about tensor memory.
[[noreturn]] void stop_at(const Step& step, Kind kind, std::string message, std::string cure = {});

// For a rule that no GPU is known to punish.
void warn_at(const Step& step, Kind kind, std::string message, std::string cure = {});

// The warp's block, or both blocks of its pair.
std::span<Block* const> blocks_of_group(const Step& step, std::uint32_t cta_group);

// The operand of an instruction that the whole warp runs as one.
std::uint32_t uniform_operand(const Step& step, Slot slot, const char* name);

// Each of these returns false after reporting a fault. The instruction is then skipped.

// For an operand that spans all four quarters, and may start at lane 0 or at `last_lane`.
bool judge_first_lane(const Step& step, TensorAddress address, std::uint32_t last_lane,
                      const char* name);
bool judge_same_lane(const Step& step, TensorAddress address, TensorAddress d, const char* name);
bool judge_cells(std::span<const TensorAccess> accesses);
bool judge_matrix(WarpState& warp, const Step& step, const AccessCheck& check,
                  const SharedMatrix& matrix);

// Tells the checkers that the instruction reads the matrix in each of these blocks. With
// `by_quarter`, its rows are those of A, and each fourth of them feeds one quarter.
void tell_matrix(Executor& executor, const Step& step, const SharedMatrix& matrix,
                 std::span<Block* const> owners, bool by_quarter);

}  // namespace tilefuzz::cpu
