// Assembly for an entry point that passes its arguments on untouched, whatever they are.
#pragma once

#define TILEFUZZ_JUMP_AFTER(name, first, function)                                   \
  ".pushsection .text\n.globl " name "\n.type " name ",@function\n" name ":\n" first \
  "\njmp " function "@PLT\n.popsection\n"

#define TILEFUZZ_JUMP(name, function) TILEFUZZ_JUMP_AFTER(name, "", function)

// `version` starts with "@", or with "@@" if it is also for callers that name none.
#define TILEFUZZ_VERSIONED_JUMP(name, version, function) \
  TILEFUZZ_JUMP("versioned_" name, function)             \
  ".symver versioned_" name "," name version             \
  ",remove"                                              \
  "\n"
