// Logic, shifts and bit fields (PTX ISA 9.7.1, 9.7.8, and prmt).
#include <bit>
#include <functional>

#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/lanewise.hpp"

namespace tilefuzz::cpu::ops {
namespace {

constexpr uint32_t kNotFound = 0xffffffff;

template <typename Operator, typename T>
T logic(T a, T b) {
  return static_cast<T>(Operator{}(a, b));
}

template <typename Operator>
void predicate_logic(Warp& warp, const Op& op, LaneMask lanes) {
  const LaneMask result = Operator{}(warp.predicate(op.sources[0]), warp.predicate(op.sources[1]));
  warp.write_predicate(op.destinations[0], result, lanes);
}

void predicate_not(Warp& warp, const Op& op, LaneMask lanes) {
  warp.write_predicate(op.destinations[0], ~warp.predicate(op.sources[0]), lanes);
}

template <typename T>
T bitwise_not(T a) {
  return ~a;
}

template <typename T>
T cnot(T a) {
  return a == 0;
}

uint32_t lop3(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  const auto entry = [&](int index) { return 0 - (table >> index & 1); };
  const auto choose = [](uint32_t by, uint32_t one, uint32_t zero) {
    return (by & one) | (~by & zero);
  };
  return choose(a, choose(b, choose(c, entry(7), entry(6)), choose(c, entry(5), entry(4))),
                choose(b, choose(c, entry(3), entry(2)), choose(c, entry(1), entry(0))));
}

template <typename Operator>
std::pair<uint32_t, bool> lop3_and_test(uint32_t a, uint32_t b, uint32_t c, uint32_t table,
                                        bool q) {
  const uint32_t d = lop3(a, b, c, table);
  return {d, Operator{}(d != 0, q)};
}

template <typename T>
T shl(T a, uint32_t count) {
  return count < kBits<T> ? static_cast<T>(a << count % kBits<T>) : 0;
}

template <typename T>
T shr(T a, uint32_t count) {
  if constexpr (std::is_signed_v<T>) return a >> std::min(count, kBits<T> - 1);
  return count < kBits<T> ? a >> count % kBits<T> : 0;
}

template <typename T>
T low_bits(uint32_t count) {
  return ~shl<T>(~T{0}, count);
}

struct Counts {
  bool wrap;

  uint32_t limit(uint32_t count) const { return wrap ? count % 32 : std::min(count, 32U); }
};

uint32_t funnel_left(Counts counts, uint32_t low, uint32_t high, uint32_t count) {
  return shl(high, counts.limit(count)) | shr(low, 32 - counts.limit(count));
}

uint32_t funnel_right(Counts counts, uint32_t low, uint32_t high, uint32_t count) {
  return shl(high, 32 - counts.limit(count)) | shr(low, counts.limit(count));
}

uint32_t bmsk(Counts counts, uint32_t start, uint32_t length) {
  return shl(low_bits<uint32_t>(counts.limit(length)), counts.limit(start));
}

template <typename T>
T szext(Counts counts, T a, uint32_t length) {
  const uint32_t spare = 32 - counts.limit(length);
  return shr(static_cast<T>(shl<uint32_t>(a, spare)), spare);
}

uint32_t prmt(uint32_t a, uint32_t b, uint32_t selectors) {
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i) {
    const uint32_t selector = selectors >> 4 * i;
    const uint32_t byte = ((selector & 4) != 0 ? b : a) >> 8 * (selector & 3) & 0xff;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << 8 * i;
  }
  return result;
}

// A named mode of prmt: the selectors that each value of the last operand stands for.
using PermuteMode = std::array<uint16_t, 4>;

uint32_t prmt_in_mode(PermuteMode mode, uint32_t a, uint32_t b, uint32_t c) {
  return prmt(a, b, mode[c % 4]);
}

template <typename T>
uint32_t popc(T a) {
  return std::popcount(a);
}

template <typename T>
uint32_t clz(T a) {
  return std::countl_zero(a);
}

template <typename T>
T brev(T a) {
  T result = 0;
  for (uint32_t bit = 0; bit < kBits<T>; ++bit) result = result << 1 | (a >> bit & 1);
  return result;
}

template <typename T, bool ShiftAmount>
uint32_t bfind(T a) {
  const auto magnitude = static_cast<std::make_unsigned_t<T>>(std::cmp_less(a, 0) ? ~a : a);
  if (magnitude == 0) return kNotFound;
  return ShiftAmount ? clz(magnitude) : kBits<T> - 1 - clz(magnitude);
}

uint32_t fns(uint32_t mask, uint32_t base, int32_t offset) {
  if (offset == 0) return (shr(mask, base) & 1) != 0 ? base : kNotFound;
  const int32_t step = offset > 0 ? 1 : -1;
  for (uint32_t position = base; position < 32; position += step) {
    if ((mask >> position & 1) != 0) offset -= step;
    if (offset == 0) return position;
  }
  return kNotFound;
}

template <typename T>
T bfe(T a, uint32_t start, uint32_t length) {
  using Bits = std::make_unsigned_t<T>;
  const Bits mask = low_bits<Bits>(length % 256);
  const auto field = static_cast<Bits>(shr(a, start % 256));
  const Bits top_bit = std::is_signed_v<T> ? mask ^ mask >> 1 : 0;
  return static_cast<T>(((field & mask) ^ top_bit) - top_bit);
}

template <typename T>
T bfi(T field, T base, uint32_t start, uint32_t length) {
  const T mask = shl(low_bits<T>(length % 256), start % 256);
  return (base & ~mask) | (shl(field, start % 256) & mask);
}

Handler decode_predicate(Form& form) {
  if (form.is("not")) {
    form.bind(Type::Pred, {Type::Pred});
    return predicate_not;
  }
  form.bind(Type::Pred, {Type::Pred, Type::Pred});
  if (form.is("and")) return predicate_logic<std::bit_and<>>;
  if (form.is("or")) return predicate_logic<std::bit_or<>>;
  return form.is("xor") ? predicate_logic<std::bit_xor<>> : nullptr;
}

Handler decode_lop3(Form& form) {
  const bool is_and = form.take("and");
  if (!is_and && !form.take("or")) return vectorized<lop3>(form);
  form.bind_destination_pair(Type::B32, Type::Pred);
  for (int i = 1; i <= 4; ++i) form.decoder().source(i, Type::B32);
  form.decoder().source(5, Type::Pred);
  return is_and ? each_lane<lop3_and_test<std::logical_and<>>>
                : each_lane<lop3_and_test<std::logical_or<>>>;
}

Handler decode_prmt(Form& form) {
  constexpr std::array<PermuteMode, 6> kModes{{
      {0x3210, 0x4321, 0x5432, 0x6543},
      {0x5670, 0x6701, 0x7012, 0x0123},
      {0x0000, 0x1111, 0x2222, 0x3333},
      {0x3210, 0x3211, 0x3222, 0x3333},
      {0x0000, 0x1110, 0x2210, 0x3210},
      {0x1010, 0x3232, 0x1010, 0x3232},
  }};
  const auto mode = form.take_one_of({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  if (!mode) return vectorized<prmt>(form);
  form.decoder().options(kModes.at(*mode));
  return scalar<prmt_in_mode>(form);
}

Handler decode_counted(Form& form, Type type) {
  form.decoder().options(
      Counts{required(form.take_one_of({"clamp", "wrap"}), "it needs .clamp or .wrap") == 1});
  if (form.is("bmsk")) return scalar<bmsk>(form);
  if (form.is("szext")) {
    return type == Type::S32 ? scalar<szext<int32_t>>(form) : scalar<szext<uint32_t>>(form);
  }
  if (form.take("l")) return vectorized<funnel_left>(form);
  return form.take("r") ? vectorized<funnel_right>(form) : nullptr;
}

template <typename T>
Handler decode_field(Form& form) {
  using Bits = std::make_unsigned_t<T>;
  if (form.is("popc")) return scalar<popc<Bits>>(form);
  if (form.is("clz")) return scalar<clz<Bits>>(form);
  if (form.is("brev")) return scalar<brev<Bits>>(form);
  if (form.is("bfe")) return vectorized<bfe<T>>(form);
  if (form.is("bfi")) return vectorized<bfi<Bits>>(form);
  if (!form.is("bfind")) return nullptr;
  return form.take("shiftamt") ? scalar<bfind<T, true>>(form) : scalar<bfind<T, false>>(form);
}

template <typename T>
Handler decode_typed(Form& form) {
  using Bits = std::make_unsigned_t<T>;
  if (form.is("and")) return vectorized<logic<std::bit_and<>, Bits>>(form);
  if (form.is("or")) return vectorized<logic<std::bit_or<>, Bits>>(form);
  if (form.is("xor")) return vectorized<logic<std::bit_xor<>, Bits>>(form);
  if (form.is("not")) return vectorized<bitwise_not<Bits>>(form);
  if (form.is("cnot")) return scalar<cnot<Bits>>(form);
  if (form.is("shl")) return vectorized<shl<Bits>>(form);
  if (form.is("shr")) return vectorized<shr<T>>(form);
  if constexpr (sizeof(T) >= sizeof(uint32_t)) return decode_field<T>(form);
  return nullptr;
}

}  // namespace

Handler decode_bits(Form& form) {
  const Type type = form.take_type();
  if (type == Type::Pred) return decode_predicate(form);
  if (form.is("lop3")) return decode_lop3(form);
  if (form.is("prmt")) return decode_prmt(form);
  if (form.is("fns")) return scalar<fns>(form);
  if (form.is("shf") || form.is("bmsk") || form.is("szext")) return decode_counted(form, type);
  return for_integer_type(type, [&]<typename T>(T) { return decode_typed<T>(form); });
}

}  // namespace tilefuzz::cpu::ops
