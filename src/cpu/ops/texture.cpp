// tex, tld4, suld.b and sust.b, through texture and surface objects (PTX ISA 9.7.10, 9.7.11).
//
// Their addresses come from the object, and not from an operand. So each is its own gate: it judges
// the texels, tells the listener of them, and then moves the data.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

#include "cpu/access/lane_judge.hpp"
#include "cpu/ops/sampling.hpp"
#include "cpu/ops/system_families.hpp"
#include "cpu/state/rows.hpp"

namespace tilefuzz::cpu {
namespace {

constexpr int kChannels = 4;

// The sources are the handle, any layer, the coordinates, and then any level or data.
struct TexelForm {
  enum class Outside : std::uint8_t { Trap, Clamp, Zero };

  SamplePoint::Shape shape = SamplePoint::Shape::Line;
  std::uint8_t axes = 1;
  bool has_layer = false;
  bool is_surface = false;

  bool has_indices = false;
  bool has_level = false;
  bool has_gradients = false;
  std::int8_t gathered_channel = -1;

  Outside outside = Outside::Trap;
  std::uint8_t part_bytes = 0;
  std::uint8_t size_bytes = 0;

  int first_coordinate() const { return has_layer ? 2 : 1; }
  int first_extra() const { return first_coordinate() + axes; }
};

// One lane's use of its object.
class TexelLane {
 public:
  TexelLane(Warp& warp, const Op& op, int lane)
      : warp_(state_of(warp)), op_(op), form_(op.options<TexelForm>()), lane_(lane) {
    const std::uint64_t handle = integer(warp, op.sources[0], lane);
    texture_ = handle_object<Texture>(warp_.launch->memory, handle);
    if (texture_ != nullptr && texture_->is_surface == form_.is_surface) return;
    trap(warp_, *op.site, lane_bit(lane),
         fmt::format("{:#x} is not a {} object, or that was destroyed", handle,
                     form_.is_surface ? "surface" : "texture"));
  }

  std::uint32_t access_bytes() const {
    return form_.is_surface ? form_.size_bytes : texture_->format.size_bytes();
  }

  Taps taps() const {
    if (form_.is_surface) return {{Tap{surface_address()}}, 1};
    if (form_.has_gradients && texture_->level_count > 1)
      give_up_at(warp_, *op_.site, "it picks a level of a mipmap by gradients");
    SamplePoint point{.shape = form_.shape, .is_index = form_.has_indices, .layer = layer()};
    for (int axis = 0; axis < form_.axes; ++axis) {
      const std::uint32_t bits = source(form_.first_coordinate() + axis);
      point.place[axis] = form_.has_indices ? static_cast<double>(std::bit_cast<std::int32_t>(bits))
                                            : std::bit_cast<float>(bits);
    }
    if (form_.has_level) point.level = std::bit_cast<float>(source(form_.first_extra()));
    return (form_.gathered_channel < 0 ? taps_for : gathered_taps_for)(*texture_, point);
  }

  void read_texture() const {
    const Taps all = taps();
    std::array<const std::byte*, Taps::kMost> texels{};
    std::ranges::transform(all, texels.begin(), [&](const Tap& tap) { return bytes_at(tap); });
    for (int part = 0; part < kChannels; ++part) {
      if (form_.gathered_channel >= 0) {
        set(part, channel_of(*texture_, texels[part], form_.gathered_channel));
      } else if (all.count == 1) {
        set(part, channel_of(*texture_, texels[0], part));
      } else {
        double sum = 0;
        for (std::size_t i = 0; i < all.count; ++i)
          sum += all.all[i].weight * std::bit_cast<float>(channel_of(*texture_, texels[i], part));
        set(part, std::bit_cast<std::uint32_t>(static_cast<float>(sum)));
      }
    }
  }

  void read_surface() const {
    const std::byte* bytes = bytes_at(*taps().begin());
    for (std::size_t part = 0; part < op_.destination_count; ++part) {
      std::uint64_t bits = 0;
      if (bytes != nullptr) std::memcpy(&bits, bytes + part * form_.part_bytes, form_.part_bytes);
      set(part, bits);
    }
  }

  void write_surface() const {
    std::byte* bytes = bytes_at(*taps().begin());
    for (int i = form_.first_extra(); bytes != nullptr && i < op_.source_count; ++i) {
      const std::uint64_t bits = integer(warp_, op_.sources[i], lane_);
      std::memcpy(std::exchange(bytes, bytes + form_.part_bytes), &bits, form_.part_bytes);
    }
  }

 private:
  std::uint32_t source(int index) const { return integer(warp_, op_.sources[index], lane_); }
  std::uint32_t layer() const { return form_.has_layer ? source(1) : 0; }
  void set(std::size_t part, std::uint64_t bits) const {
    set_integer(warp_, op_.destinations[part], lane_, bits);
  }

  // Null for the border, and for what the gate has refused.
  std::byte* bytes_at(const Tap& tap) const {
    const shadow::Object* object = warp_.launch->memory.objects().find(tap.address);
    const bool is_allowed = object != nullptr && !object->freed &&
                            shadow::contains(object->bounds, tap.address, access_bytes(), false);
    return is_allowed ? host_pointer(tap.address) : nullptr;
  }

  // The first coordinate counts bytes. 0 if the access is dropped.
  std::uint64_t surface_address() const {
    const Texels& texels = texture_->levels.front();
    const std::array<std::int64_t, 3> size{
        std::int64_t{texels.size[0]} * texture_->format.size_bytes(), texels.size[1],
        texels.size[2]};
    std::array<std::int64_t, 3> place{0, 0, layer()};
    for (int axis = 0; axis < form_.axes; ++axis)
      place[axis] = std::bit_cast<std::int32_t>(source(form_.first_coordinate() + axis));
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
      const std::int64_t last = size[axis] - (axis == 0 ? form_.size_bytes : 1);
      if (place[axis] >= 0 && place[axis] <= last) continue;
      if (form_.outside == TexelForm::Outside::Trap) end_outside(place, size);
      if (form_.outside == TexelForm::Outside::Zero || last < 0) return 0;
      place[axis] = std::clamp<std::int64_t>(place[axis], 0, last);
    }
    return texels.base + (place[2] * size[1] + place[1]) * texels.pitch_bytes + place[0];
  }

  [[noreturn]] void end_outside(const std::array<std::int64_t, 3>& place,
                                const std::array<std::int64_t, 3>& size) const {
    Finding finding = finding_at(Kind::OutOfBounds, warp_, *op_.site, lane_bit(lane_));
    finding.space = ptx::Space::Global;
    finding.message = fmt::format(
        "the {} bytes at byte {} of row {} in slice {} lie outside a surface of {} bytes by {} "
        "by {}",
        form_.size_bytes, place[0], place[1], place[2], size[0], size[1], size[2]);
    end_launch(*warp_.faults, LaunchStatus::Stopped, std::move(finding));
  }

  WarpState& warp_;
  const Op& op_;
  const TexelForm form_;
  const int lane_;
  const Texture* texture_;
};

template <auto kMove>
void move_texels(Warp& warp, const Op& op, LaneMask lanes) {
  for (const int lane : EachLane(lanes)) (TexelLane(warp, op, lane).*kMove)();
}

void judge_texels(Warp& any_warp, const Op& op, LaneMask lanes) {
  WarpState& warp = state_of(any_warp);
  Executor& executor = executor_of(warp);
  const Site& site = *op.site;
  executor.transfers.clear();
  Row<std::uint64_t> addresses{};
  LaneJudge judge(warp, site, site.checks.front(), addresses, 0);
  for (const int lane : EachLane(lanes)) {
    const TexelLane one(warp, op, lane);
    for (const Tap& tap : one.taps()) {
      addresses[lane] = tap.address;
      if (tap.address != 0) judge.judge_bytes(lane_bit(lane), one.access_bytes());
    }
  }
  if (site.traits.is_store) note_write(warp);
  const auto move = [&] { site.semantics(warp, op, lanes); };
  if (!executor.needs_transfers()) return move();
  executor.run_transfer(executor.transfers.transfer_of({warp, op, lanes}, AsyncWork::None), move);
}

TexelForm geometry_of(const ptx::Instruction& instruction) {
  using Shape = SamplePoint::Shape;
  const bool has_layer =
      instruction.has("a1d") || instruction.has("a2d") || instruction.has("acube");
  if (instruction.has("1d") || instruction.has("a1d")) return {Shape::Line, 1, has_layer};
  if (instruction.has("2d") || instruction.has("a2d")) return {Shape::Plane, 2, has_layer};
  if (instruction.has("cube") || instruction.has("acube")) return {Shape::Cube, 3, has_layer};
  if (instruction.has("3d")) return {Shape::Volume, 3};
  throw Unsupported("it reads a texture with several samples");
}

// The checkers take the handle and the coordinates for parts of an address.
void decode_texel_place(Decoder& decoder, int operand, const TexelForm& form, bool writes) {
  const std::vector<ptx::Operand>& parts = decoder.operand(operand).parts;
  if (parts.size() != 2 || parts[0].kind == ptx::Operand::Kind::Symbol)
    throw Unsupported("it takes a reference or a sampler, and not an object");
  AccessCheck check{
      .footprint = {.direction = writes ? ptx::Direction::Write : ptx::Direction::Read,
                    .space = ptx::Space::Global,
                    .alignment = form.is_surface ? form.size_bytes : 1U},
      .address = decoder.slot_of(parts[0], ptx::Type::U64)};
  decoder.source(parts[0], ptx::Type::U64);
  const std::vector<ptx::Operand> place =
      parts[1].kind == ptx::Operand::Kind::Vector ? parts[1].parts : std::vector{parts[1]};
  for (int i = 0; i + 1 < form.first_extra(); ++i) {
    const bool is_integer = form.is_surface || form.has_indices || (form.has_layer && i == 0);
    const ptx::Type type = is_integer ? ptx::Type::S32 : ptx::Type::F32;
    decoder.source(place.at(i), type);
    check.coordinates.push_back(decoder.slot_of(place[i], type));
  }
  Site& site = decoder.site();
  site.checks.push_back(std::move(check));
  site.traits.moves_data = true;
  site.traits.is_store = writes;
  site.gate = judge_texels;
  decoder.options(form);
}

Handler decode_texture_read(Decoder& decoder) {
  const ptx::Instruction& instruction = decoder.instruction();
  TexelForm form = geometry_of(instruction);
  form.has_indices = instruction.types().at(1) == ptx::Type::S32;
  form.has_level = instruction.has("level");
  form.has_gradients = instruction.has("grad");
  constexpr std::array<std::string_view, kChannels> kComponents{"r", "g", "b", "a"};
  for (std::int8_t channel = 0; channel < kChannels; ++channel) {
    if (instruction.has(kComponents[channel])) form.gathered_channel = channel;
  }
  // That leaves out offsets, depth comparisons, packed halves and sparse textures.
  const int operands = form.has_gradients ? 4 : form.has_level ? 3 : 2;
  if (decoder.operand_count() != operands || decoder.length_of(0) != kChannels ||
      ptx::bits_of(instruction.types().at(0)) != 32) {
    return nullptr;
  }
  decoder.destination(0, ptx::Type::B32);
  decode_texel_place(decoder, 1, form, /*writes=*/false);
  if (form.has_level) decoder.source(2, ptx::Type::F32);
  decoder.site().traits.manner = Manner::ReadOnly;
  return move_texels<&TexelLane::read_texture>;
}

Handler decode_surface_access(Decoder& decoder) {
  const ptx::Instruction& instruction = decoder.instruction();
  const bool writes = instruction.is("sust");
  const ptx::Type type = instruction.types().at(0);
  TexelForm form = geometry_of(instruction);
  form.is_surface = true;
  form.part_bytes = ptx::bits_of(type) / 8;
  form.size_bytes = form.part_bytes * instruction.vector_length();
  if (instruction.has("clamp")) form.outside = TexelForm::Outside::Clamp;
  if (instruction.has("zero")) form.outside = TexelForm::Outside::Zero;
  decoder.require_vector_length(writes ? 1 : 0);
  decode_texel_place(decoder, writes ? 0 : 1, form, writes);
  if (writes) {
    decoder.source(1, type);
    return move_texels<&TexelLane::write_surface>;
  }
  decoder.destination(0, type);
  return move_texels<&TexelLane::read_surface>;
}

}  // namespace

void add_textures(InstructionSet& set) {
  set["tex"] = set["tld4"] = decode_texture_read;
  set["suld.b"] = set["sust.b"] = decode_surface_access;
}

}  // namespace tilefuzz::cpu
