// The video instructions, scalar and SIMD, on whole registers (PTX ISA 9.7.18). Each computes on
// fields of 32, 16 or 8 bits without overflow, and then saturates, packs or accumulates.
#include <cstdlib>

#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/integer_rules.hpp"
#include "cpu/ops/relation.hpp"

namespace tilefuzz::cpu::ops {
namespace {

// The first three are also what can combine a result with the operand c.
enum class Operation : uint8_t { Add, Min, Max, Sub, AbsDiff, Average, Set, ShiftLeft, ShiftRight };
constexpr std::array<std::string_view, 9> kOpcodes{"vadd",  "vmin", "vmax", "vsub", "vabsdiff",
                                                   "vavrg", "vset", "vshl", "vshr"};

struct Video {
  Relation relation;
  Field d;
  Field a;
  Field b;
  Operation operation;
  std::optional<Operation> accumulation;
  bool saturates;
  bool wraps_count;

  int64_t count(int64_t value) const {
    return wraps_count ? value % 32 : std::min<int64_t>(value, 32);
  }
};

int64_t apply(const Video& video, Operation operation, int64_t a, int64_t b) {
  switch (operation) {
    case Operation::Add:
      return a + b;
    case Operation::Min:
      return std::min(a, b);
    case Operation::Max:
      return std::max(a, b);
    case Operation::Sub:
      return a - b;
    case Operation::AbsDiff:
      return std::abs(a - b);
    case Operation::Average:
      return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case Operation::Set:
      return video.relation.holds(a, b) ? 1 : 0;
    case Operation::ShiftLeft:
      return a << video.count(b);
    case Operation::ShiftRight:
      return a >> video.count(b);
  }
  return 0;
}

uint32_t compute(Video video, uint32_t a, uint32_t b, uint32_t c) {
  uint32_t packed = 0;
  int64_t accumulated = Field{32, video.d.is_signed}.extract(c, 0);
  for (int i = 0; i < 32 / video.d.bits; ++i) {
    int64_t result = apply(video, video.operation, video.a.extract(a, i), video.b.extract(b, i));
    if (video.saturates) result = video.d.clamp(result);
    if (video.accumulation) accumulated = apply(video, *video.accumulation, accumulated, result);
    packed |= video.d.place(result, i);
  }
  return video.accumulation ? static_cast<uint32_t>(accumulated) : packed;
}

uint32_t compute_without_c(Video video, uint32_t a, uint32_t b) { return compute(video, a, b, 0); }

}  // namespace

Handler decode_video(Form& form) {
  std::string_view opcode = form.decoder().instruction().opcode();
  const int fields = opcode.ends_with('2') || opcode.ends_with('4') ? opcode.back() - '0' : 1;
  if (fields > 1) opcode.remove_suffix(1);
  const auto take_field = [&] {
    return Field{static_cast<uint8_t>(32 / fields), ptx::is_signed_integer(form.take_type())};
  };

  Video video{};
  video.operation = static_cast<Operation>(std::ranges::find(kOpcodes, opcode) - kOpcodes.begin());
  video.d = take_field();
  video.a = video.operation == Operation::Set ? video.d : take_field();
  video.b = take_field();
  if (video.operation == Operation::Set) video.relation = Relation(form);
  video.accumulation = form.take_as<Operation>({"add", "min", "max"});
  video.saturates = form.take("sat");
  video.wraps_count = form.take_one_of({"clamp", "wrap"}) == 1;
  form.decoder().options(video);
  return fields > 1 || video.accumulation ? scalar<compute>(form) : scalar<compute_without_c>(form);
}

}  // namespace tilefuzz::cpu::ops
