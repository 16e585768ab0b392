// Adds to a new fault record the access of every lane that is being judged along with it.
#pragma once

#include <cstdint>

#include "gpu/instrument/runtime/module_state.cuh"

namespace tilefuzz::gpu {

// All the lanes `here` call this. `opened` is null unless the lane has just opened a record.
__device__ __forceinline__ void record_lanes(ptx::LaneMask here, FaultRecord* opened, SiteId site,
                                             std::uint64_t address, std::uint64_t size_bytes) {
  const ptx::LaneMask openers = __ballot_sync(here, opened != nullptr);
  if (openers == 0) return;
  const int opener = __ffs(static_cast<int>(openers)) - 1;
  LaneAccesses& accesses =
      at<FaultRecord>(__shfl_sync(here, reinterpret_cast<std::uint64_t>(opened), opener))
          ->lane_accesses;
  // Lanes can meet in the runtime on their ways from different sites.
  accesses.lanes = __ballot_sync(here, site == __shfl_sync(here, site, opener));
  accesses.addresses[lane_id()] = address;
  accesses.sizes_bytes[lane_id()] = static_cast<std::uint32_t>(size_bytes);
  __threadfence_system();
  __syncwarp(here);
}

}  // namespace tilefuzz::gpu
