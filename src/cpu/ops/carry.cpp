// Extended-precision integer arithmetic: add.cc, addc, sub.cc, subc, mad.cc, madc (PTX ISA 9.7.2).
#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/integer_rules.hpp"

namespace tilefuzz::cpu::ops {
namespace {

struct Carry {
  bool reads;
  bool writes;
  bool subtracts;
};

// The last source is added to, or taken from, the first source or the `Product` of the first two.
template <typename T, auto Product = nullptr>
void add_with_carry(Warp& warp, const Op& op, LaneMask lanes) {
  const auto carry = op.options<Carry>();
  const auto source = [&](int index, int lane) { return warp.row<T>(op.sources[index])[lane]; };
  Row<T> results;
  LaneMask carries = 0;
  for (const int lane : EachLane(lanes)) {
    T a = source(0, lane);
    if constexpr (Product != nullptr) a = Product(a, source(1, lane));
    const T b = source(op.source_count - 1, lane);
    // a - b is a + ~b + 1, so the flag is set where there was no borrow.
    const bool carry_in = carry.reads ? has_lane(warp.carry, lane) : carry.subtracts;
    const Wide<T> sum = Wide<T>{a} + (carry.subtracts ? ~b : b) + carry_in;
    results[lane] = static_cast<T>(sum);
    carries |= static_cast<LaneMask>(sum >> kBits<T>) << lane;
  }
  warp.write(op.destinations[0], results, lanes);
  if (carry.writes) warp.carry = (warp.carry & ~lanes) | carries;
}

template <typename T>
Handler decode_typed(Form& form, Type type) {
  using Bits = std::make_unsigned_t<T>;
  if (!form.is("mad") && !form.is("madc")) {
    form.bind(type, {type, type});
    return add_with_carry<Bits>;
  }
  form.bind(type, {type, type, type});
  if (form.take("lo")) return add_with_carry<Bits, mul_lo<Bits>>;
  return form.take("hi") ? add_with_carry<Bits, mul_hi<T>> : nullptr;
}

}  // namespace

Handler decode_carry(Form& form, Type type) {
  const bool reads = form.is("addc") || form.is("subc") || form.is("madc");
  if (!reads && !form.is("add") && !form.is("sub") && !form.is("mad")) return nullptr;
  form.decoder().options(Carry{reads, form.take("cc"), form.is("sub") || form.is("subc")});
  return for_type<uint32_t, int32_t, uint64_t, int64_t>(
      type, [&]<typename T>(T) { return decode_typed<T>(form, type); });
}

}  // namespace tilefuzz::cpu::ops
