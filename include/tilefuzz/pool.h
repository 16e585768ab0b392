/* Lets a pool allocator name the pieces that it hands out, so that each gets bounds of its own.
 *
 * This header is C and C++, and needs no library and no build flag. Outside tilefuzz a call is one
 * load and one branch, so the calls can stay in production code. Any thread may make them. */
#ifndef TILEFUZZ_POOL_H
#define TILEFUZZ_POOL_H

#include <dlfcn.h>
#include <stddef.h>
#include <stdlib.h>

/* So that a program links without -ldl, also where the C library lacks these. */
#pragma weak dlopen
#pragma weak dlsym

struct TilefuzzPoolHooks {
  void (*allocate)(const void* piece, size_t size_bytes, const char* name);
  void (*free)(const void* piece);
  size_t gap_bytes;
};

/* NOLINTBEGIN(modernize-use-nullptr): this is C. */
/* Null outside tilefuzz. */
static inline const struct TilefuzzPoolHooks* tilefuzz_pool_hooks(void) {
  static const void* hooks = &hooks; /* until it has been looked up */
  const void* found = __atomic_load_n(&hooks, __ATOMIC_RELAXED);
  if (found == &hooks) {
    /* On a GPU, the driver loads tilefuzz at the first CUDA call, which may be yet to come. */
    const char* path = getenv("CUDA_INJECTION64_PATH");
    /* NOLINTBEGIN(modernize-use-nullptr): this header is C too. */
    void* library = path && dlopen ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    found = dlsym ? dlsym(library, "tilefuzz_pool_hooks_v1") : NULL;
    /* NOLINTEND(modernize-use-nullptr) */
    if (found || library || !path) __atomic_store_n(&hooks, found, __ATOMIC_RELAXED);
  }
  return (const struct TilefuzzPoolHooks*)found;
}
/* NOLINTEND(modernize-use-nullptr) */

/* Makes `size_bytes` at `piece`, within a live CUDA allocation, an object that reports call `name`
 * (which is copied, and may be null). From its first piece on, an allocation may be touched only
 * within its live pieces. A piece replaces those that it overlaps. */
static inline void tilefuzz_pool_allocate(const void* piece, size_t size_bytes, const char* name) {
  const struct TilefuzzPoolHooks* hooks = tilefuzz_pool_hooks();
  if (hooks) hooks->allocate(piece, size_bytes, name);
}

/* Work that was queued before this call may still use the piece. Any later use is a finding. */
static inline void tilefuzz_pool_free(const void* piece) {
  const struct TilefuzzPoolHooks* hooks = tilefuzz_pool_hooks();
  if (hooks) hooks->free(piece);
}

/* How much to leave unused behind each piece: 0 outside tilefuzz, and else a multiple of 256. With
 * a gap, overruns are found in debug builds too, and the end of one piece is not the start of the
 * next. Call it only once the pool has its memory. */
static inline size_t tilefuzz_pool_gap_bytes(void) {
  const struct TilefuzzPoolHooks* hooks = tilefuzz_pool_hooks();
  return hooks ? hooks->gap_bytes : 0;
}

#endif
