// The pieces of which tests of tensor memory's rules make their kernels.
#pragma once

#include "tensor_fixture.hpp"

namespace tilefuzz::cpu {

class TensorChecks : public TensorTest {
 protected:
  std::string verdict_on(const std::string& body) { return whole_verdict(within_allocation(body)); }
  std::string whole_verdict(const std::string& body) {
    return verdict(body, {allocate(4 * volume(config.block))});
  }

  static std::string load(const std::string& address = "%own", const char* result = "%r0") {
    return fmt::format("tcgen05.ld.sync.aligned.32x32b.x1.b32 {{{}}}, [{}];", result, address);
  }
  static std::string store(const std::string& address = "%own", const char* value = "%t") {
    return fmt::format("tcgen05.st.sync.aligned.32x32b.x1.b32 [{}], {{{}}};", address, value);
  }

  // Zeroes the first bytes of A's tile, and the first bytes of B's.
  static std::string fill(std::uint32_t a_bytes = 8192, std::uint32_t b_bytes = 1024,
                          const char* fence = "fence.proxy.async;") {
    const auto zero = [](std::uint32_t first, std::uint32_t size_bytes) {
      return fmt::format(R"({{
        mul.lo.u32 %i, %t, 16; next: setp.lt.u32 %more, %i, {1}; @!%more bra end;
        mov.u32 %r7, tiles; add.u32 %r7, %r7, %i; st.shared.v4.u32 [%r7+{0}], {{0, 0, 0, 0}};
        add.u32 %i, %i, 2048; bra next; end: }})",
                         first, size_bytes);
    };
    return zero(0, a_bytes) + zero(kTileOfB, b_bytes) + fence + kSync;
  }

  std::string product(const char* d = "%base", const char* a = "%a_tile",
                      const char* accumulates = "%no", std::uint32_t n = 16) const {
    return fmt::format("@%issuer tcgen05.mma.cta_group::{}.kind::f16 [{}], {}, %b_tile, {}, {};",
                       blocks, d, a, shape(128 * blocks, n, kIntoF32), accumulates);
  }
  std::string finish(int parity = 0) const { return commit() + wait_at("done", parity); }

  const std::string wait_for_loads = "tcgen05.wait::ld.sync.aligned;";
  const std::string wait_for_stores = "tcgen05.wait::st.sync.aligned;";
  const std::string output = "st.global.u32 [%mine], %r0;";
  const std::string arrive = "mbarrier.arrive.shared.b64 _, [released];";
};

}  // namespace tilefuzz::cpu
