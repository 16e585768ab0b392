// Flags and locks in memory, for the programs of this folder and those that build on it.
#pragma once

#include "../barriers.cuh"
#include "../matrix/instructions.cuh"

__device__ __forceinline__ int load_acquire(const int* flag) {
  int value;
  asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
  return value;
}

__device__ __forceinline__ void store_release(int* flag, int value) {
  asm volatile("st.release.gpu.b32 [%0], %1;" ::"l"(flag), "r"(value) : "memory");
}

__device__ __forceinline__ void await(const int* flag, int value) {
  while (load_acquire(flag) != value) {
  }
}

__device__ __forceinline__ void lock(int* mutex) {
  while (atomicCAS(mutex, 0, 1) != 0) {
  }
  __threadfence();
}

__device__ __forceinline__ void unlock(int* mutex) {
  __threadfence();
  atomicExch(mutex, 0);
}
