// Kernels that use tensor memory, with one warp for each of its quarters.
#pragma once

#include <fmt/core.h>

#include "kernel_fixture.hpp"

namespace tilefuzz::cpu {

class TensorTest : public KernelTest {
 protected:
  static constexpr std::uint32_t kLanes = 128;
  static constexpr std::uint32_t kColumns = 128;  // that the kernels allocate
  static constexpr std::uint32_t kTileBytes = 32768;
  static constexpr std::uint32_t kTileOfB = 8192;  // the offset of %b_tile
  static constexpr const char* kSync = "barrier.cluster.arrive; barrier.cluster.wait;";

  explicit TensorTest(const std::string& arch = "sm_100a") : KernelTest(arch) {
    config.block = {kLanes, 1, 1};
    declarations = fmt::format(R"(
      .shared .align 1024 .b8 tiles[{}];
      .shared .align 4 .b32 slot;
      .shared .align 8 .b64 done;
      .shared .align 8 .b64 released;)",
                               kTileBytes);
  }

  void use_pair() {
    blocks = 2;
    config.grid = {blocks, 1, 1};
    config.cluster = config.grid;
  }

  // Names: %base is the allocation, and %own the warp's quarter of it. %first is true in warp 0,
  // and %issuer in the first thread of the even block. %a_tile and %b_tile are descriptors of
  // K-major tiles with no swizzle, whose chunks along K lie 128 bytes apart.
  std::string prologue() const {
    return fmt::format(R"(
      .reg .b32 %base, %own, %warp, %rank, %i; .reg .b64 %a_tile, %b_tile;
      .reg .pred %first, %issuer, %yes, %no, %more;
      shr.u32 %warp, %t, 5; mov.u32 %rank, %cluster_ctarank;
      setp.eq.u32 %first, %warp, 0; or.b32 %i, %t, %rank; setp.eq.u32 %issuer, %i, 0;
      setp.eq.u32 %yes, %t, %t; not.pred %no, %yes;
      mov.u32 %i, tiles; bfe.u32 %i, %i, 4, 14; cvt.u64.u32 %a_tile, %i;
      or.b64 %a_tile, %a_tile, 0x402000080000; add.u64 %b_tile, %a_tile, {};
      setp.eq.u32 %more, %t, 0;
      @%more mbarrier.init.shared.b64 [done], 1; @%more mbarrier.init.shared.b64 [released], 128;
      {})",
                       kTileOfB / 16, kSync);
  }

  std::string allocation(std::uint32_t columns = kColumns) const {
    return fmt::format(R"(
      @%first tcgen05.alloc.cta_group::{}.sync.aligned.shared::cta.b32 [slot], {}; {}
      ld.shared.u32 %base, [slot]; and.b32 %own, %warp, 3; mad.lo.u32 %own, %own, 0x200000, %base;)",
                       blocks, columns, kSync);
  }

  std::string release(std::uint32_t columns = kColumns) const {
    return fmt::format("@%first tcgen05.dealloc.cta_group::{}.sync.aligned.b32 %base, {};", blocks,
                       columns);
  }

  std::string within_allocation(const std::string& body) const {
    return prologue() + allocation() + body + kSync + release();
  }

  std::string commit() const {
    return blocks == 1
               ? "@%issuer tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [done];"
               : "@%issuer tcgen05.commit.cta_group::2.mbarrier::arrive::one.shared::cluster"
                 ".multicast::cluster.b64 [done], 3;";
  }

  static std::string wait_at(const std::string& mbarrier, int parity = 0,
                             const std::string& order = "") {
    return fmt::format(
        "{{ again: mbarrier.try_wait.parity{}.shared.b64 %more, [{}], {}; @!%more bra again; }}",
        order, mbarrier, parity);
  }

  // An instruction descriptor. `more` has the types, and all other fields.
  static std::uint32_t shape(std::uint32_t m, std::uint32_t n, std::uint32_t more) {
    return m / 16 << 24 | n / 8 << 17 | more;
  }
  static constexpr std::uint32_t kIntoF32 = 1 << 4;
  static constexpr std::uint32_t types(std::uint32_t a, std::uint32_t b) {
    return a << 7 | b << 10;
  }

  std::uint32_t blocks = 1;
};

}  // namespace tilefuzz::cpu
