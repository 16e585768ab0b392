// ld, ldu and st (PTX ISA 9.7.9.8 to 9.7.9.11), with st.async, st.bulk and discard.
#include <algorithm>
#include <cstring>
#include <type_traits>

#include "cpu/access/executor.hpp"
#include "cpu/code/symbols.hpp"
#include "cpu/memory/address_space.hpp"
#include "cpu/ops/decoder.hpp"
#include "cpu/ops/system_families.hpp"
#include "cpu/state/mbarrier.hpp"
#include "cpu/state/rows.hpp"

namespace tilefuzz::cpu {
namespace {

using ptx::Type;

// What a row holds for a value of type T.
template <typename T>
using InRow =
    std::conditional_t<(sizeof(T) >= 4), T,
                       std::conditional_t<std::is_signed_v<T>, std::int32_t, std::uint32_t>>;

// Each way of addressing gives a function from a lane to its bytes.
struct Checked {
  static auto bytes(Warp& warp, const Op& op) {
    // The barrier of st.async comes first.
    const Row<std::byte*>& pointers = warp.pointers[op.site->checks.size() - 1];
    return [&pointers](int lane) { return pointers[lane]; };
  }
};

struct InFrame {
  static auto bytes(Warp& warp, const Op& op) {
    const Activation& activation = *state_of(warp).activation;
    std::byte* bytes = activation.frames + op.options<std::uint64_t>();
    const std::size_t stride = activation.routine->frame_bytes;
    return [bytes, stride](int lane) { return bytes + lane * stride; };
  }
};

template <typename Addressing>
struct Load {
  template <typename T>
  [[gnu::noinline]] static void run(Warp& warp, const Op& op, LaneMask lanes) {
    const auto bytes_of = Addressing::bytes(warp, op);
    for (std::size_t i = 0; i < op.destination_count; ++i) {
      Row<InRow<T>>& row = warp.mutable_row<InRow<T>>(op.destinations[i]);
      for_lanes(lanes, [&](int lane) {
        T value;
        std::memcpy(&value, bytes_of(lane) + i * sizeof value, sizeof value);
        row[lane] = value;  // NOLINT(bugprone-signed-char-misuse): ld.s8 extends the sign
      });
    }
  }
};

// A whole warp whose lanes lie side by side, or all in one place, needs no pointer for each. Lanes
// that are refused, or a checker's probe of only some lanes, make `lanes` a partial warp, which
// takes the general loop.
struct LoadChecked {
  template <typename T>
  TILEFUZZ_VECTOR_CLONES static void run(Warp& warp, const Op& op, LaneMask lanes) {
    if (warp.layout == LaneLayout::Scattered || lanes != kAllLanes) {
      return Load<Checked>::run<T>(warp, op, lanes);
    }
    const std::byte* bytes = warp.pointers[0][0];
    if (warp.layout == LaneLayout::Uniform) return broadcast<T>(warp, op, bytes);
    switch (op.destination_count) {
      case 1:
        return unpack<T, 1>(warp, op, bytes);
      case 2:
        return unpack<T, 2>(warp, op, bytes);
      case 4:
        return unpack<T, 4>(warp, op, bytes);
      default:
        return Load<Checked>::run<T>(warp, op, lanes);
    }
  }

  template <typename T>
  [[gnu::always_inline]] static void broadcast(Warp& warp, const Op& op, const std::byte* bytes) {
    for (std::size_t i = 0; i < op.destination_count; ++i) {
      T value;
      std::memcpy(&value, bytes + i * sizeof value, sizeof value);
      warp.mutable_row<InRow<T>>(op.destinations[i]).fill(value);
    }
  }

  template <typename T, int kParts>
  [[gnu::always_inline]] static void unpack(Warp& warp, const Op& op, const std::byte* bytes) {
    const auto* __restrict values = reinterpret_cast<const T*>(bytes);
    std::array<Row<InRow<T>>, kParts> rows;
    for (int lane = 0; lane < kWarpSize; ++lane) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): ld.s8 extends the sign
      for (int part = 0; part < kParts; ++part) rows[part][lane] = values[lane * kParts + part];
    }
    for (int part = 0; part < kParts; ++part)
      copy_row(warp.bytes(op.destinations[part]), rows[part]);
  }
};

// All lanes read the same bytes.
struct LoadKernelParameter {
  template <typename T>
  TILEFUZZ_VECTOR_CLONES static void run(Warp& warp, const Op& op, LaneMask lanes) {
    const std::byte* bytes = state_of(warp).launch->parameters + op.options<std::uint64_t>();
    for (std::size_t i = 0; i < op.destination_count; ++i) {
      T value;
      std::memcpy(&value, bytes + i * sizeof value, sizeof value);
      Row<InRow<T>> row;
      row.fill(value);
      warp.write(op.destinations[i], row, lanes);
    }
  }
};

template <typename Addressing>
struct Store {
  template <typename T>
  [[gnu::noinline]] static void run(Warp& warp, const Op& op, LaneMask lanes) {
    const auto bytes_of = Addressing::bytes(warp, op);
    for (std::size_t i = 0; i < op.source_count; ++i) {
      const Row<InRow<T>>& row = warp.row<InRow<T>>(op.sources[i]);
      for_lanes(lanes, [&](int lane) {
        const auto value = static_cast<T>(row[lane]);
        std::memcpy(bytes_of(lane) + i * sizeof value, &value, sizeof value);
      });
    }
    if constexpr (std::is_same_v<Addressing, Checked>) note_write(state_of(warp));
  }
};

struct StoreChecked {
  template <typename T>
  TILEFUZZ_VECTOR_CLONES static void run(Warp& warp, const Op& op, LaneMask lanes) {
    const bool is_packed = warp.layout == LaneLayout::Packed && lanes == kAllLanes;
    switch (is_packed ? op.source_count : 0) {
      case 1:
        return pack<T, 1>(warp, op);
      case 2:
        return pack<T, 2>(warp, op);
      case 4:
        return pack<T, 4>(warp, op);
      default:
        return Store<Checked>::run<T>(warp, op, lanes);
    }
  }

  template <typename T, int kParts>
  [[gnu::always_inline]] static void pack(Warp& warp, const Op& op) {
    std::array<Row<InRow<T>>, kParts> rows;
    for (int part = 0; part < kParts; ++part)
      copy_row(&rows[part], warp.row<InRow<T>>(op.sources[part]));
    auto* __restrict values = reinterpret_cast<T*>(warp.pointers[0][0]);
    for (int lane = 0; lane < kWarpSize; ++lane) {
      for (int part = 0; part < kParts; ++part) {
        values[lane * kParts + part] = static_cast<T>(rows[part][lane]);
      }
    }
    note_write(state_of(warp));
  }
};

// For a vector that starts or ends with sinks, which its footprint leaves out.
struct StoreFootprint {
  template <typename T>
  static void run(Warp& warp, const Op& op, LaneMask lanes) {
    const ptx::Footprint& footprint = op.site->checks[0].footprint;
    const std::size_t end = footprint.first_used_byte + footprint.size_bytes;
    for (std::size_t at = footprint.first_used_byte; at < end; at += sizeof(T)) {
      const Row<InRow<T>>& row = warp.row<InRow<T>>(op.sources[at / sizeof(T)]);
      for (const int lane : EachLane(lanes))
        std::memcpy(warp.pointers[0][lane] + at, &row[lane], sizeof(T));
    }
    note_write(state_of(warp));
  }
};

template <typename Access>
Handler by_width(Type type) {
  switch (ptx::bits_of(type)) {
    case 8:
      return Access::template run<std::uint8_t>;
    case 16:
      return Access::template run<std::uint16_t>;
    case 32:
      return Access::template run<std::uint32_t>;
    case 64:
      return Access::template run<std::uint64_t>;
    case 128:
      return Access::template run<__uint128_t>;
    default:
      throw Unsupported("memory cannot hold its type");
  }
}

template <typename Access>
Handler load_of(Type type) {
  if (type == Type::S8) return Access::template run<std::int8_t>;
  if (type == Type::S16) return Access::template run<std::int16_t>;
  return by_width<Access>(type);
}

void load_strongly(Warp& warp, const Op& op, LaneMask lanes) {
  op.site->moves_data(warp, op, lanes);
  note_poll(state_of(warp), op, lanes, warp.pointers[0][first_lane(lanes)]);
}

void store_and_signal(Warp& warp, const Op& op, LaneMask lanes) {
  op.site->moves_data(warp, op, lanes);
  signal_stores(warp, op, lanes);
}

void zero_in_bulk(Warp& warp, const Op& op, LaneMask lanes) {
  for (const int lane : EachLane(lanes)) {
    const std::uint64_t size_bytes = integer(warp, *op.site->checks[0].size, lane);
    if (size_bytes != 0) std::memset(warp.pointers[0][lane], 0, size_bytes);
  }
  note_write(state_of(warp));
}

void discard(Warp& warp, const Op& op, LaneMask lanes) {
  executor_of(warp).claims.require_no_undo();
  GlobalMarks& marks = state_of(warp).launch->memory.marks();
  for (const int lane : EachLane(lanes)) {
    marks.mark_unwritten(reinterpret_cast<std::uint64_t>(warp.pointers[0][lane]),
                         op.site->checks[0].footprint.size_bytes);
  }
}

Type element_type(const Decoder& decoder, int data_operand) {
  decoder.require_vector_length(data_operand);
  const std::vector<Type> types = decoder.instruction().types();
  return types.at(types.size() - 1);
}

// A load with a mask of used bytes has a footprint that is smaller than what it reads.
bool covers_its_data(Decoder& decoder, Type type) {
  return decoder.site().checks.back().footprint.size_bytes ==
         static_cast<std::uint32_t>(decoder.instruction().vector_length() * ptx::bits_of(type) / 8);
}

// For an access with no footprint: it names a parameter and lies within it. True if in the frame.
bool decode_named_parameter(Decoder& decoder, int address_operand) {
  const ptx::Operand& address = decoder.operand(address_operand);
  const Symbol symbol = decoder.symbol(address.parts.at(0).name);
  if (!symbol.in_frame && symbol.space != Space::Param) throw Unsupported("it names no parameter");
  const std::uint64_t start =
      symbol.in_frame ? symbol.in_frame->frame_offset_bytes : symbol.address - kFirstParamAddress;
  decoder.options(start + address.value);
  if (!symbol.in_frame) return false;
  const ptx::Instruction& instruction = decoder.instruction();
  decoder.site().parameter = {
      .frame_offset_bytes = static_cast<std::uint32_t>(start + address.value),
      .size_bytes = static_cast<std::uint32_t>(instruction.vector_length() *
                                               ptx::bits_of(instruction.types().back()) / 8)};
  return true;
}

Handler decode_load(Decoder& decoder) {
  const Type type = element_type(decoder, 0);
  decoder.destination(0, type);
  if (decoder.site().checks.empty()) {
    return decode_named_parameter(decoder, 1) ? load_of<Load<InFrame>>(type)
                                              : load_of<LoadKernelParameter>(type);
  }
  const Handler load =
      covers_its_data(decoder, type) ? load_of<LoadChecked>(type) : load_of<Load<Checked>>(type);
  if (decoder.site().traits.strength == Strength::Weak) return load;
  // Another thread's write can end a loop around a strong load.
  decoder.site().moves_data = load;
  return load_strongly;
}

Handler decode_store(Decoder& decoder) {
  const Type type = element_type(decoder, 1);
  decoder.source(1, type);
  Site& site = decoder.site();
  if (site.checks.empty()) {
    if (!decode_named_parameter(decoder, 0))
      throw Unsupported("a kernel's parameters are read-only");
    return by_width<Store<InFrame>>(type);
  }
  const std::vector<ptx::Operand>& parts = decoder.operand(1).parts;
  if (const auto sinks = std::ranges::count(parts, ptx::Operand::Kind::Sink, &ptx::Operand::kind)) {
    const auto stored_bytes = (std::ssize(parts) - sinks) * ptx::bits_of(type) / 8;
    if (site.checks.back().footprint.size_bytes != stored_bytes)
      throw Unsupported("tilefuzz cannot follow a store with sinks between its values");
    return by_width<StoreFootprint>(type);
  }
  if (site.checks.size() == 1) return by_width<StoreChecked>(type);
  site.on_refusal = stop_launch;
  site.moves_data = by_width<Store<Checked>>(type);
  return store_and_signal;
}

}  // namespace

void signal_stores(Warp& warp, const Op& op, LaneMask lanes) {
  WarpState& state = state_of(warp);
  for (const int lane : EachLane(lanes)) {
    land(listener_of(warp), *state.block->cluster, warp.pointers[0][lane],
         op.site->checks[1].footprint.size_bytes);
  }
}

void add_load_store(InstructionSet& set) {
  set["ld"] = set["ldu"] = decode_load;
  set["st"] = decode_store;
  set["discard"] = [](Decoder& /*decoder*/) -> Handler { return discard; };
  set["st.bulk"] = [](Decoder& /*decoder*/) -> Handler { return zero_in_bulk; };
}

}  // namespace tilefuzz::cpu
