// Seeded kernels whose accesses reach exactly the first and the last byte of an object. Both
// devices are silent, and both object once the same kernel is moved either way.
#include <fmt/core.h>

#include <array>
#include <bit>
#include <random>

#include "guarded_kernel.hpp"

namespace tilefuzz::gpu {
namespace {

// Thread t touches elements `index(t) + round * count`. The argument %c moves them, in elements.
class AccessWriter {
 public:
  explicit AccessWriter(unsigned seed) : random_(seed) {}

  const std::string& space() const { return space_; }
  unsigned block_threads() const { return block_threads_; }
  std::uint64_t object_bytes() const { return std::uint64_t{span()} * rounds_ * width_; }

  std::string declarations() const {
    if (is_parameter_ || space_ == "local") return "";
    return neighbours();
  }

  std::string body() {
    std::string text = space_ == "local" ? neighbours() : "";
    text += fmt::format("setp.ge.u32 %p0, %t, {};", threads_);
    const bool is_predicated = below(2) == 0;
    if (!is_predicated) text += "@%p0 ret;";
    text += index();
    text += "cvt.u32.u64 %r1, %c; add.s32 %r0, %r0, %r1;";
    text += address();
    text += fmt::format("mov.u32 %r2, 0; again: {} {}", is_predicated ? "@!%p0" : "", access());
    return text + fmt::format(
                      "add.s64 %d1, %d1, {}; add.u32 %r2, %r2, 1;"
                      "setp.lt.u32 %p1, %r2, {}; @%p1 bra again;",
                      span() * width_, rounds_);
  }

 private:
  unsigned below(unsigned count) { return random_() % count; }
  unsigned span() const { return ((threads_ - 1) * stride_) + 1; }

  // Leaving the object lands in another, which only provenance can tell.
  std::string neighbours() const {
    return fmt::format(
        ".{0} .align 16 .b8 before[64]; .{0} .align 16 .b8 object[{1}]; .{0} .align 16 .b8 "
        "after[64];",
        space_, object_bytes());
  }

  // Each is a permutation of the threads.
  std::string index() {
    std::string text = "mov.u32 %r0, %t;";
    const unsigned form = below(4);
    if (form == 1) text = fmt::format("sub.u32 %r0, {}, %t;", threads_ - 1);
    if (form == 2) text = fmt::format("add.u32 %r0, %t, 5; rem.u32 %r0, %r0, {};", threads_);
    if (form == 3 && threads_ % 2 == 0) text = "xor.b32 %r0, %t, 1;";
    return text + fmt::format("mul.lo.u32 %r0, %r0, {};", stride_);
  }

  std::string address() {
    std::string text = "mov.u64 %d0, object;";
    if (is_generic_) text += fmt::format("cvta.{}.u64 %d0, %d0;", space_);
    if (is_parameter_) {
      text =
          below(2) == 0 ? "mov.u64 %d0, %a;" : "setp.lt.u32 %p2, %t, 7; selp.b64 %d0, %a, %b, %p2;";
      if (!is_generic_) text += "cvta.to.global.u64 %d0, %d0;";
    }
    text += fmt::format("sub.s64 %d0, %d0, {};", bias_bytes_);
    if (below(2) == 0) return text + fmt::format("mad.wide.s32 %d1, %r0, {}, %d0;", width_);
    return text + fmt::format("cvt.s64.s32 %d2, %r0; shl.b64 %d2, %d2, {}; add.s64 %d1, %d2, %d0;",
                              std::countr_zero(width_));
  }

  std::string access() {
    const std::string in = is_generic_ ? "" : "." + space_;
    const std::string at = fmt::format("[%d1+{}]", bias_bytes_);
    const std::string type = width_ == 16 ? ".v4.u32" : fmt::format(".u{}", width_ * 8);
    const char* value = width_ == 16 ? "{%r4, %r5, %r6, %r7}" : width_ == 8 ? "%d4" : "%r4";
    const unsigned form = space_ == "const" ? 0 : below(4);
    const bool has_atomics = space_ != "local" && (width_ == 4 || width_ == 8);
    if (form == 0) return fmt::format("ld{}{} {}, {};", in, type, value, at);
    if (form == 1 || !has_atomics) return fmt::format("st{}{} {}, {};", in, type, at, value);
    if (form == 2) return fmt::format("atom{}.add{} {}, {}, 1;", in, type, value, at);
    return fmt::format("red{}.add{} {}, 1;", in, type, at);
  }

  std::mt19937 random_;
  const std::string space_ = std::array{"global", "global", "shared", "local", "const"}[below(5)];
  const bool is_parameter_ = space_ == "global" && below(3) != 0;
  const bool is_generic_ = below(2) == 0;
  const unsigned width_ = 1U << below(5);
  const unsigned threads_ = 1 + below(70);
  const unsigned block_threads_ = threads_ + below(40);
  const unsigned stride_ = 1 + below(3);
  const unsigned rounds_ = 1 + below(3);
  const unsigned bias_bytes_ = 32 * below(3);
};

class GeneratedKernel : public GuardedKernel, public testing::WithParamInterface<unsigned> {};

INSTANTIATE_TEST_SUITE_P(Seeds, GeneratedKernel, testing::Values(0, 1000, 2000));

TEST_P(GeneratedKernel, IsSilentInBoundsAndCaughtWhenMoved) {
  for (unsigned seed = GetParam(); seed < GetParam() + 30 && !HasFailure(); ++seed) {
    AccessWriter writer(seed);
    const std::string body = writer.body();
    declarations = writer.declarations();
    options.coverage = seed % 2 == 0;
    config.block = {writer.block_threads(), 1, 1};
    SCOPED_TRACE(fmt::format("seed {}: {} {}", seed, declarations, body));

    const std::uint64_t first = allocate(writer.object_bytes());
    const std::uint64_t second = allocate(writer.object_bytes());
    cpu::Kernel& guarded = load_guarded(body);
    for (const std::int64_t moved : {0, 1, -1, 3}) {
      const std::string expected = moved == 0 ? "" : "out-of-bounds " + writer.space();
      const Arguments arguments = {first, second, static_cast<std::uint64_t>(moved)};
      launch_guarded(guarded, arguments);
      EXPECT_EQ(verdict_of(take_findings()), expected) << "the guards, moved by " << moved;
      EXPECT_EQ(verdict_of(run_plain(body, arguments)), expected) << "moved by " << moved;
    }
  }
}

}  // namespace
}  // namespace tilefuzz::gpu
