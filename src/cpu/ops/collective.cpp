// The instructions through which lanes exchange values: shfl, vote, match, redux, elect and
// activemask (PTX ISA 9.7.9.6, 9.7.13.9-14). `lanes` is the set of members that take part.
#include <algorithm>
#include <functional>

#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/float_rules.hpp"

namespace tilefuzz::cpu::ops {
namespace {

TILEFUZZ_VECTOR_CLONES void broadcast(Warp& warp, Slot slot, uint32_t value, LaneMask lanes) {
  Row<uint32_t> row;
  row.fill(value);
  warp.write(slot, row, lanes);
}

enum class Shuffle : uint8_t { Up, Down, Butterfly, Index };

template <Shuffle Mode>
TILEFUZZ_VECTOR_CLONES void shfl(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& a = warp.row<uint32_t>(op.sources[0]);
  const auto& b = warp.row<int32_t>(op.sources[1]);
  const auto& c = warp.row<int32_t>(op.sources[2]);
  Row<int32_t> sources;
  LaneMask inside = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const int distance = b[lane] & 31;
    const int segment_mask = c[lane] >> 8 & 31;
    const int first = lane & segment_mask;
    const int limit = first | (c[lane] & 31 & ~segment_mask);
    int source = first | (distance & ~segment_mask);
    if (Mode == Shuffle::Up) source = lane - distance;
    if (Mode == Shuffle::Down) source = lane + distance;
    if (Mode == Shuffle::Butterfly) source = lane ^ distance;
    const bool is_inside = Mode == Shuffle::Up ? source >= limit : source <= limit;
    sources[lane] = is_inside ? source : lane;
    inside |= kLaneBits[lane] & -static_cast<LaneMask>(is_inside);
  }
  Row<uint32_t> results;
  for (int lane = 0; lane < kWarpSize; ++lane) results[lane] = a[sources[lane]];
  warp.write(op.destinations[0], results, lanes);
  warp.write_predicate(op.destinations[1], inside, lanes);
}

bool all(LaneMask votes, LaneMask lanes) { return votes == lanes; }
bool any(LaneMask votes, LaneMask /*lanes*/) { return votes != 0; }
bool uniform(LaneMask votes, LaneMask lanes) { return votes == 0 || votes == lanes; }

template <auto Outcome>
void vote(Warp& warp, const Op& op, LaneMask lanes) {
  const bool outcome = Outcome(warp.predicate(op.sources[0]) & lanes, lanes);
  warp.write_predicate(op.destinations[0], outcome ? kAllLanes : 0, lanes);
}

void ballot(Warp& warp, const Op& op, LaneMask lanes) {
  broadcast(warp, op.destinations[0], warp.predicate(op.sources[0]) & lanes, lanes);
}

template <typename T>
LaneMask peers_of(int lane, const Row<T>& values, LaneMask lanes) {
  LaneMask peers = 0;
  for (const int other : EachLane(lanes))
    peers |= values[other] == values[lane] ? lane_bit(other) : 0;
  return peers;
}

template <typename T>
void match_any(Warp& warp, const Op& op, LaneMask lanes) {
  Row<uint32_t> results;
  for (LaneMask rest = lanes; rest != 0;) {
    const LaneMask peers = peers_of(first_lane(rest), warp.row<T>(op.sources[0]), rest);
    for (const int lane : EachLane(peers)) results[lane] = peers;
    rest &= ~peers;
  }
  warp.write(op.destinations[0], results, lanes);
}

template <typename T>
void match_all(Warp& warp, const Op& op, LaneMask lanes) {
  const bool agree = peers_of(first_lane(lanes), warp.row<T>(op.sources[0]), lanes) == lanes;
  broadcast(warp, op.destinations[0], agree ? lanes : 0, lanes);
  warp.write_predicate(op.destinations[1], agree ? kAllLanes : 0, lanes);
}

struct Least {
  auto operator()(auto a, auto b) const { return std::min(a, b); }
};

struct Greatest {
  auto operator()(auto a, auto b) const { return std::max(a, b); }
};

template <typename T, typename Combine>
void redux(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& values = warp.row<T>(op.sources[0]);
  T result = values[first_lane(lanes)];
  for (const int lane : EachLane(lanes & (lanes - 1))) result = Combine{}(result, values[lane]);
  broadcast(warp, op.destinations[0], result, lanes);
}

struct FloatRedux {
  bool propagates_nan;
  bool takes_magnitudes;
};

template <bool IsMax>
void redux_floats(Warp& warp, const Op& op, LaneMask lanes) {
  const auto [propagates_nan, takes_magnitudes] = op.options<FloatRedux>();
  Row<float> values = warp.row<float>(op.sources[0]);
  if (takes_magnitudes) {
    for (float& value : values) value = std::fabs(value);
  }
  float result = values[first_lane(lanes)];
  for (const int lane : EachLane(lanes))
    result = extreme<IsMax>({.propagates_nan = propagates_nan}, result, values[lane]);
  broadcast(warp, op.destinations[0], std::bit_cast<uint32_t>(canonical(result)), lanes);
}

void elect(Warp& warp, const Op& op, LaneMask lanes) {
  broadcast(warp, op.destinations[0], first_lane(lanes), lanes);
  warp.write_predicate(op.destinations[1], lane_bit(first_lane(lanes)), lanes);
}

void activemask(Warp& warp, const Op& op, LaneMask lanes) {
  broadcast(warp, op.destinations[0], lanes, lanes);
}

Handler decode_shfl(Form& form) {
  constexpr std::array kHandlers{shfl<Shuffle::Up>, shfl<Shuffle::Down>, shfl<Shuffle::Butterfly>,
                                 shfl<Shuffle::Index>};
  form.bind_destination_pair(Type::B32, Type::Pred);
  for (int i = 1; i <= 3; ++i) form.decoder().source(i, Type::B32);
  return kHandlers.at(required(form.take_one_of({"up", "down", "bfly", "idx"}), "it has no mode"));
}

Handler decode_vote(Form& form, Type type) {
  form.decoder().destination(0, type);
  form.decoder().source(1, Type::Pred);
  if (type != Type::Pred) return form.take("ballot") ? ballot : nullptr;
  if (form.take("all")) return vote<all>;
  if (form.take("any")) return vote<any>;
  return form.take("uni") ? vote<uniform> : nullptr;
}

Handler decode_match(Form& form, Type type) {
  form.bind_destination_pair(Type::B32, Type::Pred);
  form.decoder().source(1, type);
  return for_type<uint32_t, uint64_t>(type, [&]<typename T>(T) -> Handler {
    if (form.take("any")) return match_any<T>;
    return form.take("all") ? match_all<T> : nullptr;
  });
}

Handler decode_redux(Form& form, Type type) {
  form.decoder().destination(0, type);
  form.decoder().source(1, type);
  if (type == Type::F32) {
    form.decoder().options(FloatRedux{form.take("NaN"), form.take("abs")});
    if (form.take("min")) return redux_floats<false>;
    return form.take("max") ? redux_floats<true> : nullptr;
  }
  return for_type<uint32_t, int32_t>(type, [&]<typename T>(T) -> Handler {
    if (form.take("add")) return redux<uint32_t, std::plus<>>;
    if (form.take("and")) return redux<uint32_t, std::bit_and<>>;
    if (form.take("or")) return redux<uint32_t, std::bit_or<>>;
    if (form.take("xor")) return redux<uint32_t, std::bit_xor<>>;
    if (form.take("min")) return redux<T, Least>;
    return form.take("max") ? redux<T, Greatest> : nullptr;
  });
}

}  // namespace

Handler decode_collective(Form& form) {
  if (form.is("activemask")) {
    form.bind(form.take_type(), {});
    return activemask;
  }
  // Without .sync, which is how PTX for sm_60 has them, the members are whoever is here.
  if (form.take("sync")) form.decoder().gather_lanes(form.decoder().operand_count() - 1);
  if (form.is("elect")) {
    form.bind_destination_pair(Type::B32, Type::Pred);
    return elect;
  }
  const Type type = form.take_type();
  if (form.is("shfl")) return decode_shfl(form);
  if (form.is("vote")) return decode_vote(form, type);
  return form.is("match") ? decode_match(form, type) : decode_redux(form, type);
}

}  // namespace tilefuzz::cpu::ops
