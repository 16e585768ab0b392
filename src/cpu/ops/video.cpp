// The video instructions, scalar and SIMD (PTX ISA 9.7.18). Each computes on fields of 32, 16 or 8
// bits without overflow, may saturate, and then merges its results into c or accumulates them
// there.
//
// ptxas emulates the scalar ones, and on an H100 their saturation, scaling, merging and second .min
// or .max do not give what the manual says. Those forms are left unsupported.
#include <cstdlib>

#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/integer_rules.hpp"
#include "cpu/ops/relation.hpp"

namespace tilefuzz::cpu::ops {
namespace {

enum class Operation : uint8_t { Add, Min, Max, Sub, AbsDiff, Average, Set, ShiftLeft, ShiftRight };
constexpr std::array<std::string_view, 9> kOpcodes{"vadd",  "vmin", "vmax", "vsub", "vabsdiff",
                                                   "vavrg", "vset", "vshl", "vshr"};

struct Input {
  Field field;
  // One hexadecimal digit per result: which field it reads, counting through a and then b.
  uint16_t picks;

  int64_t read(uint32_t a, uint32_t b, int result) const {
    const int pick = picks >> 4 * result & 0xf;
    const int per_register = 32 / field.bits;
    return field.extract(pick < per_register ? a : b, pick % per_register);
  }
};

struct Video {
  Relation relation;
  Input a;
  Input b;
  Field d;
  uint8_t written;  // bit i stands for field i of d
  Operation operation;
  bool accumulates;
  bool saturates;
  bool wraps_count;
};

int64_t apply(const Video& video, int64_t a, int64_t b) {
  const int64_t count = video.wraps_count ? b % 32 : std::min<int64_t>(b, 32);
  switch (video.operation) {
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
      return a << count;
    case Operation::ShiftRight:
      return a >> count;
  }
  return 0;
}

uint32_t compute(Video video, uint32_t a, uint32_t b, uint32_t c) {
  for (const int i : EachLane(video.written)) {
    int64_t result = apply(video, video.a.read(a, b, i), video.b.read(a, b, i));
    if (video.saturates) result = video.d.clamp(result);
    c = video.accumulates ? c + static_cast<uint32_t>(result)
                          : (c & ~video.d.place(-1, i)) | video.d.place(result, i);
  }
  return c;
}

struct MultiplyAdd {
  Input a;
  Input b;
  uint32_t extra;  // 1 for .po
};

uint32_t vmad(MultiplyAdd how, uint32_t a, uint32_t b, uint32_t c) {
  return mul_lo<uint32_t>(how.a.read(a, b, 0), how.b.read(a, b, 0)) + c + how.extra;
}

// What follows a register's name, such as ".h1" or ".b3210".
struct Selector {
  uint8_t bits;
  std::string_view digits;
};

Selector selector_of(const Form& form, int operand, int fields) {
  const ptx::Operand& value = form.decoder().operand(operand);
  require(!value.negated, "it negates an operand");
  if (value.kind == ptx::Operand::Kind::Register && value.name.size() > 2) {
    return {static_cast<uint8_t>(value.name[1] == 'h' ? 16 : 8),
            std::string_view(value.name).substr(2)};
  }
  if (fields == 1) return {32, "0"};
  if (fields == 2) return {16, operand == 2 ? "32" : "10"};
  return {8, operand == 2 ? "7654" : "3210"};
}

Input input_of(const Form& form, int operand, int fields, Type type) {
  const auto [bits, digits] = selector_of(form, operand, fields);
  int picks = 0;
  for (const char digit : digits) picks = picks << 4 | (digit - '0');
  // A scalar selector counts within its own operand.
  if (fields == 1) picks += (operand - 1) * 32 / bits;
  return {{bits, ptx::is_signed_integer(type)}, static_cast<uint16_t>(picks)};
}

void bind_without_selectors(Form& form) {
  Decoder& decoder = form.decoder();
  for (int i = 0; i < decoder.operand_count(); ++i) {
    ptx::Operand operand = decoder.operand(i);
    if (operand.kind == ptx::Operand::Kind::Register) operand.name.clear();
    if (i == 0) {
      decoder.destination(operand, Type::B32);
    } else {
      decoder.source(operand, Type::B32);
    }
  }
  if (decoder.operand_count() == 3) form.bind_literal(0, Type::B32);
}

Handler decode_vmad(Form& form) {
  form.take_type();
  form.decoder().options(MultiplyAdd{.a = input_of(form, 1, 1, form.take_type()),
                                     .b = input_of(form, 2, 1, form.take_type()),
                                     .extra = form.take("po") ? 1U : 0U});
  return each_lane<vmad>;
}

}  // namespace

Handler decode_video(Form& form) {
  bind_without_selectors(form);
  if (form.is("vmad")) return decode_vmad(form);
  std::string_view opcode = form.decoder().instruction().opcode();
  const int fields = opcode.ends_with('2') || opcode.ends_with('4') ? opcode.back() - '0' : 1;
  if (fields > 1) opcode.remove_suffix(1);

  Video video{};
  video.operation = static_cast<Operation>(std::ranges::find(kOpcodes, opcode) - kOpcodes.begin());
  const bool compares = video.operation == Operation::Set;
  const Selector written = selector_of(form, 0, fields);
  require(written.bits * fields == 32, "it merges into part of a register");
  video.d = {written.bits, !compares && ptx::is_signed_integer(form.take_type())};
  for (const char digit : written.digits) video.written |= 1U << (digit - '0');
  video.a = input_of(form, 1, fields, form.take_type());
  video.b = input_of(form, 2, fields, form.take_type());
  if (compares) video.relation = Relation(form);
  video.accumulates = form.take("add");
  video.saturates = fields > 1 && form.take("sat");
  video.wraps_count = form.take_one_of({"clamp", "wrap"}) == 1;
  form.decoder().options(video);
  return each_lane<compute>;
}

}  // namespace tilefuzz::cpu::ops
