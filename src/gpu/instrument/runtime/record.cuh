// Tells the host of faults and of new coverage. A repeat of either never leaves device memory.
#pragma once

#include <cstdint>

#include "gpu/instrument/runtime/module_state.cuh"

namespace tilefuzz::gpu {

using Atomic64 = unsigned long long;

// The same site is another fault under another cause or other callers.
__device__ __noinline__ inline std::uint64_t fault_key(SiteId site, Cause cause,
                                                       ScopeLink callers) {
  std::uint64_t fault = mix(mix(mix(1, tilefuzz_link.module), site), cause);
  for (; callers != kNoScope; callers = scope_at(callers).caller)
    fault = mix(fault, call_of(callers));
  const std::uint64_t block = mix(mix(mix(mix(1, grid_id()), blockIdx.x), blockIdx.y), blockIdx.z);
  return (fault | 1) << 32 | static_cast<std::uint32_t>(block);
}

// The lanes that are here now with the same key. `match` would need sm_70.
__device__ inline ptx::LaneMask lanes_with(std::uint32_t key) {
  const ptx::LaneMask here = __activemask();
  ptx::LaneMask mine = 0;
  for (ptx::LaneMask left = here; left != 0;) {
    const bool same = key == __shfl_sync(here, key, __ffs(static_cast<int>(left)) - 1);
    const ptx::LaneMask group = __ballot_sync(here, same);
    if (same) mine = group;
    left &= ~group;
  }
  return mine;
}

__device__ __noinline__ inline void fill_header(FaultRecord& record, SiteId site, Cause cause,
                                                ptx::LaneMask lanes, ScopeLink callers) {
  record.module = tilefuzz_link.module;
  record.site = site;
  record.cause = cause;
  record.grid = grid_id();
  record.block[0] = blockIdx.x;
  record.block[1] = blockIdx.y;
  record.block[2] = blockIdx.z;
  record.warp = warp_in_block();
  record.lanes = lanes;
  record.map_key = 0;
  std::uint32_t depth = 0;
  for (; callers != kNoScope; callers = scope_at(callers).caller) {
    if (depth < kMaxCallDepth) ++depth;
    record.calls[depth - 1] = call_of(callers);
  }
  record.call_depth = depth;
}

// Held by the one lane that is to add the details and then `commit`.
struct Claim {
  FaultRecord* record;  // null for every other lane
  std::uint32_t ticket;
};

__device__ inline ScopeLink callers_of(ScopeLink link) {
  return link != kNoScope && call_of(link) == kNoCall ? scope_at(link).caller : link;
}

// Counts the fault, and opens its record if this is its first time. A crowded log drops it.
//
// Only some lanes come here, so this must be neither a call nor a loop. ptxas starts each of those
// with a YIELD if it holds an atomic, which lets the other lanes return without these. ptxas 13.0
// can then compile a later vote as if the warp were still whole (seen on an H100).
__device__ __forceinline__ Claim claim(SiteId site, Cause cause, ScopeLink scope) {
  constexpr std::uint32_t kProbes = 4;
  ScopeLink callers = callers_of(scope);
  const std::uint64_t key = fault_key(site, cause, callers);
  const auto fault = static_cast<std::uint32_t>(key >> 32);
  const ptx::LaneMask lanes = lanes_with(fault);
  if ((lanes & ((1U << lane_id()) - 1)) != 0) return {};

  std::uint32_t slot = 0;
  std::uint32_t ticket = 0;
  std::uint64_t owner = 0;
#pragma unroll
  for (std::uint32_t probe = 0; probe < kProbes; ++probe) {
    slot = (fault / 2 + probe) % kFaultSlots;
    std::uint64_t& slot_key = channel().tallies[slot].key;
    owner = shared_word(slot_key);
    if (owner == 0) {
      // Drawn before the slot is taken, so that whatever follows from this fault draws later.
      ticket = atomicAdd(&channel().fault_tickets, 1) + 1;
      __threadfence();
      owner = atomicCAS(reinterpret_cast<Atomic64*>(&slot_key), 0, key);
    }
    if (owner == 0 || owner >> 32 == fault) break;
  }
  if (owner != 0 && owner >> 32 != fault) return {};

  FaultTally& tally = channel().tallies[slot];
  atomicAdd(reinterpret_cast<Atomic64*>(&tally.count), __popc(lanes));
  if (owner == 0 || owner == key) {
    atomicOr(&tally.warps, 1U << warp_in_block());
    atomicOr(&tally.lanes, lanes);
  }
  if (owner != 0) return {};
  FaultRecord& record = host_log().faults[slot];
  fill_header(record, site, cause, lanes, callers);
  return {&record, ticket};
}

__device__ inline void commit(const Claim& claimed, bool is_error = true) {
  __threadfence_system();
  shared_word(claimed.record->ticket) = claimed.ticket;
  __threadfence_system();
  shared_word(host_log().has_faults) = 1;
  if (is_error) shared_word(host_log().has_errors) = 1;
  __threadfence_system();
}

__device__ inline void note_features(std::uint32_t word, std::uint32_t bits) {
  if ((bits & ~tilefuzz_features[word]) == 0) return;
  bits &= ~atomicOr(&tilefuzz_features[word], bits);
  if (bits == 0) return;
  const std::uint32_t index = atomicAdd(&channel().feature_tickets, 1);
  const uint4 news{index + 1, tilefuzz_link.first_coverage_word + word, bits, 0};
  *reinterpret_cast<uint4*>(&host_log().features[index % kFeatureSlots]) = news;
}

}  // namespace tilefuzz::gpu
