#include "cpu/ops/system_families.hpp"

#include "cpu/access/executor.hpp"

namespace tilefuzz::cpu {
namespace {

void add_hints(InstructionSet& set) {
  for (const char* spelling :
       {"prefetch", "prefetchu", "applypriority", "pmevent", "cp.async.bulk.prefetch"}) {
    set[spelling] = [](Decoder& /*decoder*/) -> Handler { return no_effect; };
  }
  set["createpolicy"] = [](Decoder& decoder) -> Handler {
    decoder.destination(0, ptx::Type::B64);
    return [](Warp& warp, const Op& op, LaneMask lanes) {
      warp.write(op.destinations[0], Row<std::uint64_t>{}, lanes);
    };
  };
}

// The launch ahead has always ended here, so these matter only to the checkers.
Handler decode_grid_dependency(Decoder& decoder) {
  if (decoder.instruction().has("wait")) {
    return [](Warp& warp, const Op& /*op*/, LaneMask /*lanes*/) {
      listener_of(warp).on_grid_wait(state_of(warp));
    };
  }
  return [](Warp& warp, const Op& /*op*/, LaneMask /*lanes*/) {
    listener_of(warp).on_grid_trigger(state_of(warp));
  };
}

}  // namespace

void no_effect(Warp& /*warp*/, const Op& /*op*/, LaneMask /*lanes*/) {}

void stop_launch(Warp& /*warp*/, const Op& /*op*/, LaneMask /*lanes*/) {
  throw LaunchEnded{LaunchStatus::Stopped};
}

void add_system_families(InstructionSet& set) {
  add_load_store(set);
  add_atomics(set);
  add_addresses(set);
  add_stack(set);
  add_control(set);
  add_calls(set);
  add_barriers(set);
  add_fences(set);
  add_register_pool(set);
  add_mbarriers(set);
  add_thread_copies(set);
  add_bulk_copies(set);
  add_tensor_map_edits(set);
  add_tensor_allocations(set);
  add_tensor_loads_and_stores(set);
  add_tensor_copies(set);
  add_tensor_products(set);
  add_tensor_synchronization(set);
  add_textures(set);
  add_launch_control(set);
  add_hints(set);
  set["griddepcontrol"] = decode_grid_dependency;
}

}  // namespace tilefuzz::cpu
