// The entry points that lead to a function of another name: those that a per-thread default stream
// selects, and those of CUDA 12's runtime. cuda_names.cmake lists them.
#include "cpu/api/call.hpp"
#include "cpu/api/jumps.hpp"

extern "C" [[gnu::used]] void tilefuzz_begin_per_thread_call() {
  tilefuzz::cpu::api::call_has_per_thread_stream() = true;
}

// No call that takes a stream takes a float.
asm(R"(
.pushsection .text
begin_per_thread_call_and_keep_arguments:
  push %rdi; push %rsi; push %rdx; push %rcx; push %r8; push %r9
  call tilefuzz_begin_per_thread_call
  pop %r9; pop %r8; pop %rcx; pop %rdx; pop %rsi; pop %rdi
  ret
.popsection
)");

#define TILEFUZZ_PER_THREAD(name, function) \
  asm(TILEFUZZ_JUMP_AFTER(#name, "call begin_per_thread_call_and_keep_arguments", #function));
#define TILEFUZZ_SAME_AS(name, function) asm(TILEFUZZ_JUMP(#name, #function));
#define TILEFUZZ_IN_CUDA12(name, function) \
  asm(TILEFUZZ_VERSIONED_JUMP(#name, "@libcudart.so.12", #function));
#include "cuda_variants.def"
