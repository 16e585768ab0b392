// Asynchronous instructions that only start their work, for the programs of this folder and those that build on it.
#pragma once

#include "../race/instructions.cuh"
#include "../tensor/instructions.cuh"

// Copies one int, or fills it with zeros if `source_bytes` is 0.
__device__ __forceinline__ void start_copy(int* to, const int* from, int source_bytes = 4) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(shared_address(to)), "l"(from), "r"(source_bytes)
               : "memory");
}

__device__ __forceinline__ void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }
__device__ __forceinline__ void wait_all_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

template <int PENDING>
__device__ __forceinline__ void wait_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}

// One of the barrier's arrivals, made when this thread's copies so far are complete.
__device__ __forceinline__ void arrive_after_copies(Mbarrier& barrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(shared_address(&barrier)) : "memory");
}

__device__ __forceinline__ void start_load(void* to, const void* from, int bytes, Mbarrier& barrier) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               :
               : "r"(shared_address(to)), "l"(from), "r"(bytes), "r"(shared_address(&barrier))
               : "memory");
}

// The same with the arrival that announces its bytes.
__device__ __forceinline__ void announce_load(void* to, const void* from, int bytes, Mbarrier& barrier) {
  barrier.arrive_and_expect(bytes);
  start_load(to, from, bytes, barrier);
}

// To both blocks of a cluster of two.
__device__ __forceinline__ void start_multicast(void* to, const void* from, int bytes, Mbarrier& barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], %2, [%3], %4;"
      :
      : "r"(shared_address(to)), "l"(from), "r"(bytes), "r"(shared_address(&barrier)), "h"(std::uint16_t{3})
      : "memory");
}

__device__ __forceinline__ void start_copy_to_peer(void* to, const void* from, int bytes, Mbarrier& barrier) {
  asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               :
               : "r"(peer_address(to)), "r"(shared_address(from)), "r"(bytes), "r"(peer_address(&barrier))
               : "memory");
}

__device__ __forceinline__ void start_store_to_peer(int* to, int value, Mbarrier& barrier) {
  asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];"
               :
               : "r"(peer_address(to)), "r"(value), "r"(peer_address(&barrier))
               : "memory");
}

__device__ __forceinline__ void start_store(void* to, const void* from, int bytes) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
               :
               : "l"(to), "r"(shared_address(from)), "r"(bytes)
               : "memory");
}

__device__ __forceinline__ void commit_stores() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }

// Waits until all but the newest PENDING groups have read their sources.
template <int PENDING>
__device__ __forceinline__ void wait_sources() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(PENDING) : "memory");
}

__device__ __forceinline__ void start_box_load(void* to, const CUtensorMap& map, int x, int y, Mbarrier& barrier) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               :
               : "r"(shared_address(to)), "l"(&map), "r"(x), "r"(y), "r"(shared_address(&barrier))
               : "memory");
}

__device__ __forceinline__ void start_box_store(const CUtensorMap& map, int x, int y, const void* from) {
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
               :
               : "l"(&map), "r"(x), "r"(y), "r"(shared_address(from))
               : "memory");
}

constexpr int kTwoOnes = 0x3c003c00;  // as halves

// 64x16 and 8x16 halves.
struct alignas(128) Operands {
  int a[512];
  int b[64];
};

__device__ __forceinline__ void fill_with_ones(Operands& operands) {
  fill_with_ones(operands.a, 512);
  fill_with_ones(operands.b, 64);
}

// Keeps the compiler from moving uses of the sums across this point.
__device__ __forceinline__ void pin(float (&d)[4]) {
  asm volatile("" : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])::"memory");
}

__device__ __forceinline__ void start_product(float (&d)[4], const Operands& operands) {
  asm volatile(
      "wgmma.fence.sync.aligned;\n"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "l"(descriptor(operands.a, 256)), "l"(descriptor(operands.b, 256))
      : "memory");
}

__device__ __forceinline__ void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

template <int PENDING>
__device__ __forceinline__ void wait_products(float (&d)[4]) {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
  pin(d);
}

__device__ __forceinline__ void finish_products(float (&d)[4]) {
  commit_products();
  wait_products<0>(d);
}
