// Between the addresses that instructions hold and the generic ones that the runtime compares.
#pragma once

#include <cstdint>

#include "gpu/instrument/runtime/module_state.cuh"

namespace tilefuzz::gpu {

using ptx::Space;

#if __CUDA_ARCH__ >= 900
__device__ inline bool is_in_cluster_window(std::uint64_t generic) {
  return __isClusterShared(at<void>(generic)) != 0;
}

__device__ inline std::uint32_t to_cluster_address(std::uint64_t generic) {
  std::uint64_t shared;
  asm("cvta.to.shared::cluster.u64 %0, %1;" : "=l"(shared) : "l"(generic));
  return static_cast<std::uint32_t>(shared);
}

__device__ inline std::uint32_t in_block(std::uint32_t shared, std::uint32_t rank) {
  std::uint32_t mapped;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(shared), "r"(rank));
  return mapped;
}

// An address whose rank is not in the cluster stays as it is, outside every object.
__device__ inline std::uint32_t in_own_block(std::uint32_t shared) {
  if ((shared >> kRankShift) >= __clusterSizeInBlocks()) return shared;
  return in_block(shared, __clusterRelativeBlockRank());
}
#else
__device__ inline bool is_in_cluster_window(std::uint64_t generic) {
  return __isShared(at<void>(generic)) != 0;
}

__device__ inline std::uint32_t to_cluster_address(std::uint64_t generic) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(at<void>(generic)));
}

__device__ inline std::uint32_t in_own_block(std::uint32_t shared) { return shared; }
#endif

// Another block's shared memory is judged at the same offset in this block's. A parameter address
// stays as it is, because it is only ever compared with its own origin.
__device__ inline std::uint64_t to_generic(const SiteRule& rule, std::uint64_t address) {
  Space space = rule.space;
  if (space == Space::Generic && rule.any_block && is_in_cluster_window(address)) {
    space = Space::Shared;
    address = to_cluster_address(address);
  }
  const void* generic = at<void>(address);
  if (space == Space::Shared) {
    const auto shared = static_cast<std::uint32_t>(address);
    generic = __cvta_shared_to_generic(rule.any_block ? in_own_block(shared) : shared);
  } else if (space == Space::Local) {
    generic = __cvta_local_to_generic(address);
  } else if (space == Space::Const) {
    generic = __cvta_constant_to_generic(address);
  }
  return reinterpret_cast<std::uint64_t>(generic);
}

// Constants and parameters lie within the global window.
__device__ inline Space window_of(std::uint64_t generic) {
  if (is_in_cluster_window(generic)) return Space::Shared;
  return __isLocal(at<void>(generic)) != 0 ? Space::Local : Space::Global;
}

__device__ inline Space window_of(Space space) {
  return space == Space::Shared || space == Space::Local ? space : Space::Global;
}

__device__ inline Space window_of(const SiteRule& rule, std::uint64_t generic) {
  return rule.space == Space::Generic ? window_of(generic) : window_of(rule.space);
}

__device__ inline std::uint64_t within_window(Space space, std::uint64_t generic) {
  if (space == Space::Shared) return to_cluster_address(generic);
  return space == Space::Local ? __cvta_generic_to_local(at<void>(generic)) : generic;
}

}  // namespace tilefuzz::gpu
