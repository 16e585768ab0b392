// set, setp, selp and slct (PTX ISA 9.7.6, 9.7.7).
#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/float_rules.hpp"
#include "cpu/ops/relation.hpp"

namespace tilefuzz::cpu::ops {
namespace {

enum class Connective : uint8_t { And, Or, Xor };

struct Comparison {
  Relation relation;
  bool flushes;
  Connective connective;
  uint32_t truth;  // what set writes for true

  bool combine(bool result, bool c) const {
    if (connective == Connective::And) return result && c;
    return connective == Connective::Or ? result || c : result != c;
  }
};

template <typename T>
bool compare(Comparison how, T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return how.relation.holds(a, b);
  } else {
    return how.relation.holds(value_of(flush(how.flushes, a)), value_of(flush(how.flushes, b)));
  }
}

// The form that compilers emit, which has one result and no third operand.
template <typename T, bool Flushes>
bool compare_one(Comparison how, T a, T b) {
  return compare({.relation = how.relation, .flushes = Flushes}, a, b);
}

template <typename T>
std::pair<bool, bool> setp(Comparison how, T a, T b, bool c) {
  const bool result = compare(how, a, b);
  return {how.combine(result, c), how.combine(!result, c)};
}

template <typename T>
uint32_t set(Comparison how, T a, T b, bool c) {
  return how.combine(compare(how, a, b), c) ? how.truth : 0;
}

template <typename Half>
std::pair<bool, bool> setp_halves(Comparison how, uint32_t a, uint32_t b, bool c) {
  const auto half = [&](int shift) {
    const auto of = [&](uint32_t pair) { return Half{static_cast<uint16_t>(pair >> shift)}; };
    return how.combine(compare(how, of(a), of(b)), c);
  };
  return {half(0), half(16)};
}

template <typename Half>
uint32_t set_halves(Comparison how, uint32_t a, uint32_t b, bool c) {
  const auto [low, high] = setp_halves<Half>(how, a, b, c);
  return how.truth & ((low ? 0xffff : 0) | (high ? 0xffff0000 : 0));
}

template <typename T>
T selp(T a, T b, bool c) {
  return c ? a : b;
}

template <typename T, typename Selector>
T slct(FloatMode mode, T a, T b, Selector c) {
  if constexpr (std::is_floating_point_v<Selector>) c = flush(mode.flushes, c);
  return c >= 0 ? a : b;
}

uint32_t truth_in(Type type) {
  const float one = 1;
  if (type == Type::F32) return std::bit_cast<uint32_t>(one);
  const uint32_t halves = ptx::bits_of(type) == 32 ? 0x10001 : 1;
  if (type == Type::F16 || type == Type::F16x2) return nearest_f16(one) * halves;
  if (type == Type::BF16 || type == Type::BF16x2) return nearest_bf16(one) * halves;
  return 0xffff * halves;
}

template <typename Visit>
Handler for_comparable_type(Type type, const Visit& visit) {
  return ptx::is_float(type) ? for_type<F16, Bf16, float, double>(type, visit)
                             : for_integer_type(type, visit);
}

Handler general_handler(bool is_set, Type type) {
  if (type == Type::F16x2) return is_set ? each_lane<set_halves<F16>> : each_lane<setp_halves<F16>>;
  if (type == Type::BF16x2) {
    return is_set ? each_lane<set_halves<Bf16>> : each_lane<setp_halves<Bf16>>;
  }
  return for_comparable_type(
      type, [&]<typename T>(T) { return is_set ? each_lane<set<T>> : each_lane<setp<T>>; });
}

template <typename T>
Handler decode_select(Form& form, Type type) {
  if (form.is("selp")) {
    form.bind(type, {type, type, Type::Pred});
    return vector_handler<selp<T>>();
  }
  const Type selector = form.take_type();
  form.bind(type, {type, type, selector});
  form.decoder().options(FloatMode{.flushes = form.take("ftz")});
  return for_type<int32_t, float>(
      selector, []<typename Selector>(Selector) { return &each_lane<slct<T, Selector>>; });
}

}  // namespace

Handler decode_compare(Form& form) {
  Decoder& decoder = form.decoder();
  const bool is_set = form.is("set");
  const Type result = is_set ? form.take_type() : Type::Pred;
  const Type type = form.take_type();
  const auto connective = form.take_as<Connective>({"and", "or", "xor"});
  const Comparison how{Relation(form), form.take("ftz"), connective.value_or(Connective::And),
                       truth_in(result)};
  decoder.options(how);
  const bool has_two_results = decoder.operand(0).kind == ptx::Operand::Kind::Pair;
  if (!is_set && !connective && !has_two_results) {
    return for_comparable_type(type, [&]<typename T>(T) {
      if constexpr (!std::is_integral_v<T>) {
        if (how.flushes) return vectorized<compare_one<T, true>>(form);
      }
      return vectorized<compare_one<T, false>>(form);
    });
  }

  form.require_operands(connective ? 4 : 3);
  form.bind_destination_pair(result, Type::Pred);
  decoder.source(1, type);
  decoder.source(2, type);
  if (connective) {
    decoder.source(3, Type::Pred);
  } else {
    form.bind_literal(1, Type::Pred);
  }
  return general_handler(is_set, type);
}

Handler decode_select(Form& form) {
  const Type type = form.take_type();
  if (type == Type::Pred || type == Type::B128) return nullptr;
  return ptx::bits_of(type) == 64 ? decode_select<uint64_t>(form, type)
                                  : decode_select<uint32_t>(form, type);
}

}  // namespace tilefuzz::cpu::ops
