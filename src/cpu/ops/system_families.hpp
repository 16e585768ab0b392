// The instruction families that reach beyond a warp's registers: memory, control flow, barriers and
// asynchronous copies.
#pragma once

#include "cpu/events/listener.hpp"
#include "cpu/ops/decoder.hpp"

namespace tilefuzz::cpu {

void add_system_families(InstructionSet& set);

void add_load_store(InstructionSet& set);
void add_atomics(InstructionSet& set);
void add_addresses(InstructionSet& set);
void add_stack(InstructionSet& set);
void add_control(InstructionSet& set);
void add_calls(InstructionSet& set);
void add_barriers(InstructionSet& set);
void add_fences(InstructionSet& set);
void add_register_pool(InstructionSet& set);
void add_mbarriers(InstructionSet& set);
void add_thread_copies(InstructionSet& set);
void add_bulk_copies(InstructionSet& set);
void add_tensor_map_edits(InstructionSet& set);
void add_textures(InstructionSet& set);
void add_launch_control(InstructionSet& set);
void add_tensor_allocations(InstructionSet& set);
void add_tensor_loads_and_stores(InstructionSet& set);
void add_tensor_copies(InstructionSet& set);
void add_tensor_products(InstructionSet& set);
void add_tensor_synchronization(InstructionSet& set);

// Tells an mbarrier that a copy or an asynchronous store has moved this many bytes.
void land(Listener& listener, Cluster& cluster, std::byte* place, std::uint32_t size_bytes);
// One arrival, once the asynchronous work that the step's thread has issued is done.
void arrive_after_work(Listener& listener, const Step& step, const Block& owner, std::byte* place);
// Does so for each lane of an st.async or a red.async.
void signal_stores(Warp& warp, const Op& op, LaneMask lanes);

// Hands the results to the caller, and moves the lanes there.
void return_from_call(WarpState& warp, LaneMask lanes);

// The decoder also ends blocks with these.
void branch(Warp& warp, const Op& op, LaneMask lanes);
void return_or_exit(Warp& warp, const Op& op, LaneMask lanes);

// The Site::on_refusal of an instruction that the kernel cannot go on without.
[[noreturn]] void stop_launch(Warp& warp, const Op& op, LaneMask lanes);

}  // namespace tilefuzz::cpu
