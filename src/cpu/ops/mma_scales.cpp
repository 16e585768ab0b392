#include "cpu/ops/mma_scales.hpp"

#include "cpu/ops/float_formats.hpp"

namespace tilefuzz::cpu::ops {
namespace {

enum class MmaKind : std::uint8_t { Bytes, ScaledBytes, Mxfp4, AnyFp4 };

bool needs_kind(Type type) {
  return type == Type::E2M1 || type == Type::E2M3 || type == Type::E3M2;
}

// Each row has the quad of lanes that holds its elements. The bands of a factor take turns in it.
void read_factor_scales(const Warp& warp, const Slot* sources, Scaling scaling, int bands,
                        Factor& factor) {
  const Row<std::uint32_t>& data = warp.row<std::uint32_t>(sources[0]);
  const auto to_float = scaling.type == Type::UE8M0 ? ue8m0_to_float : ue4m3_to_float;
  factor.scale_count = scaling.count;
  for (int row = 0; row < bands * kBandRows; ++row) {
    const int quad = row % kBandRows * kLanesPerRow;
    const std::uint32_t byte = warp.row<std::uint32_t>(sources[1])[quad] % 4;
    const std::uint32_t thread = warp.row<std::uint32_t>(sources[2])[quad];
    const std::uint32_t word = data[quad + (thread * bands + row / kBandRows) % kLanesPerRow];
    for (int i = 0; i < scaling.count; ++i)
      factor.scales[i][row] = to_float(static_cast<std::uint8_t>(word >> 8 * byte >> 8 * i));
  }
}

}  // namespace

Scaling take_kind(Form& form, Product& product) {
  const auto kind =
      form.take_as<MmaKind>({"kind::f8f6f4", "kind::mxf8f6f4", "kind::mxf4", "kind::mxf4nvf4"});
  require(kind || (!needs_kind(product.a) && !needs_kind(product.b)), "it has no .kind");
  if (!kind || kind == MmaKind::Bytes) return {};

  require(form.take("block_scale") && product.shape.m == 2 * kBandRows &&
              product.shape.n == kBandRows && product.d == Type::F32,
          "tilefuzz does not know its block scaling");
  if (kind != MmaKind::ScaledBytes) {
    require(product.a == Type::E2M1 && product.b == Type::E2M1, "its factors are not e2m1");
    product.a = product.b = Type::E2M1x2;
  }
  const int log_count = form.take_one_of({"scale_vec::1X", "scale_vec::2X", "scale_vec::4X"})
                            .value_or(kind == MmaKind::ScaledBytes ? 0 : 1);
  const Scaling scaling{static_cast<std::uint8_t>(1 << log_count), form.take_type()};
  require(scaling.type == Type::UE8M0 || scaling.type == Type::UE4M3,
          "tilefuzz does not know the type of its scales");
  return scaling;
}

void bind_scales(Form& form, int first_operand) {
  for (const int operand : {first_operand, first_operand + 2}) {
    bind_source_fragment(form, operand, Type::B32, 1);
    bind_source_fragment(form, operand + 1, Type::U16, 2);
  }
}

void read_scales(const Warp& warp, const Slot* sources, Scaling scaling, Factor& a, Factor& b) {
  read_factor_scales(warp, sources, scaling, 2, a);
  read_factor_scales(warp, sources + Scaling::kSources / 2, scaling, 1, b);
}

}  // namespace tilefuzz::cpu::ops
