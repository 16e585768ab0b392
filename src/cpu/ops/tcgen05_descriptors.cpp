#include "cpu/ops/tcgen05_descriptors.hpp"

#include <fmt/core.h>

#include <bit>
#include <optional>

#include "cpu/access/tensor_gate.hpp"

namespace tilefuzz::cpu::ops {
namespace {

constexpr std::uint32_t kLongDepth = 96;
constexpr int kLongDepthSmVersion = 103;

constexpr std::uint32_t field(std::uint64_t bits, int first, int count) {
  return bits >> first & ((1U << count) - 1);
}

std::optional<TensorElement> element_of(ProductKind kind, std::uint32_t code) {
  using enum TensorElement;
  using Choices = std::array<std::optional<TensorElement>, 8>;
  if (is_packed_fp4(kind)) return Choices{std::nullopt, E2m1}[code];
  switch (kind) {
    case ProductKind::F16:
      return Choices{F16, Bf16}[code];
    case ProductKind::Tf32:
      return Choices{std::nullopt, std::nullopt, Tf32}[code];
    case ProductKind::I8:
      return Choices{U8, S8}[code];
    default:
      return Choices{E4m3, E5m2, std::nullopt, E2m3, E3m2, E2m1}[code];
  }
}

ElementPacking packing_of(ProductKind kind, TensorElement element) {
  switch (element) {
    case TensorElement::Tf32:
      return {32, 32};
    case TensorElement::F16:
    case TensorElement::Bf16:
      return {16, 16};
    case TensorElement::E2m3:
    case TensorElement::E3m2:
      return {8, 6};
    case TensorElement::E2m1:
      return {is_packed_fp4(kind) ? 4U : 8U, 4};
    default:
      return {8, 8};
  }
}

class InstructionDescriptor {
 public:
  InstructionDescriptor(const Step& step, const ProductForm& form, std::uint32_t bits)
      : step_(step), form_(form), bits_(bits) {}

  ProductDescription describe() const {
    ProductDescription product{.m = field(bits_, 24, 5) * 16,
                               .n = field(bits_, 17, 6) * 8,
                               .a = factor(0),
                               .b = factor(1)};
    constexpr std::uint32_t kStoredDepthBits = 256;
    product.depth = kStoredDepthBits / product.a.packing.container_bits * (form_.is_sparse ? 2 : 1);
    if (flag(2) != form_.is_sparse)
      refuse(form_.is_sparse ? "lacks bit 2, which .sp needs" : "has bit 2, which needs .sp");
    if (is_block_scaled(form_.kind)) {
      add_scales(product);
    } else {
      add_accumulator(product);
    }
    check_shape(product);
    check_unassigned(product);
    return product;
  }

 private:
  bool flag(int bit) const { return field(bits_, bit, 1) != 0; }

  [[noreturn]] void refuse(const std::string& problem) const {
    stop_at(step_, Kind::BadTensorMap,
            fmt::format("the instruction descriptor {:#010x} {}", bits_, problem));
  }

  void check_unassigned(const ProductDescription& product) const {
    constexpr std::uint32_t kReserved = 1U << 6 | 1U << 23 | 1U << 29;
    constexpr std::uint32_t kReservedWithScales = 3U | 1U << 3 | 1U << 6;
    const std::uint32_t set =
        bits_ & (is_block_scaled(form_.kind) ? kReservedWithScales : kReserved);
    const bool mixes_halves =
        form_.kind == ProductKind::F16 && product.a.element != product.b.element;
    if (set == 0 && !mixes_halves) return;
    warn_at(
        step_, Kind::BadTensorMap,
        fmt::format("the instruction descriptor {:#010x} {}", bits_,
                    set != 0 ? fmt::format("has bit {}, which is reserved", std::countr_zero(set))
                             : "multiplies f16 with bf16, which the manual does not offer"));
  }

  FactorDescription factor(int index) const {
    const char name = index == 0 ? 'A' : 'B';
    const std::uint32_t code = field(bits_, 7 + 3 * index, 3);
    const std::optional<TensorElement> element = element_of(form_.kind, code);
    if (!element) refuse(fmt::format("gives {} type {}, which this .kind lacks", name, code));
    const FactorDescription factor{*element, packing_of(form_.kind, *element), flag(13 + index),
                                   flag(15 + index), field(bits_, index == 0 ? 29 : 4, 2)};
    if (factor.is_negated && form_.kind == ProductKind::I8)
      refuse(fmt::format("negates {}, which holds integers", name));
    if (factor.is_mn_major && is_packed_fp4(form_.kind))
      refuse(fmt::format("transposes {}, which holds packed fp4", name));
    if (factor.is_mn_major && index == 0 && form_.a_in_tensor_memory)
      refuse("transposes A, which lies in tensor memory");
    return factor;
  }

  void add_accumulator(ProductDescription& product) const {
    constexpr std::array kTypes{ptx::Type::F16, ptx::Type::F32, ptx::Type::S32, ptx::Type::B32};
    const std::uint32_t code = field(bits_, 4, 2);
    product.d = kTypes[code];
    const auto allows_half = [](const FactorDescription& factor) {
      return factor.element != TensorElement::Bf16 && factor.element != TensorElement::Tf32;
    };
    const bool is_valid =
        form_.kind == ProductKind::I8
            ? product.d == ptx::Type::S32
            : product.d == ptx::Type::F32 ||
                  (product.d == ptx::Type::F16 && allows_half(product.a) && allows_half(product.b));
    if (!is_valid) refuse(fmt::format("gives D type {}, which these factors cannot have", code));
    product.saturates = flag(3);
    product.sparsity_selector = field(bits_, 0, 2);
    if (form_.is_sparse && product.sparsity_selector != 0 && product.a.packing.container_bits == 8)
      refuse("has a sparsity selector, which must be 0 for this .kind");
  }

  void add_scales(ProductDescription& product) const {
    product.scale_count = form_.scale_count;
    product.has_ue8m0_scales = flag(23);
    if (!product.has_ue8m0_scales && form_.scale_count != 4)
      refuse("lacks bit 23 and so has ue4m3 scales, which need .kind::mxf4nvf4 with .block16");
    if (flag(31)) {
      if (!is_packed_fp4(form_.kind) || form_.is_sparse ||
          step_.warp.launch->limits.sm_version != kLongDepthSmVersion) {
        refuse("asks for K = 96, which only dense packed fp4 on sm_103 has");
      }
      product.scale_count = product.scale_count * kLongDepth / product.depth;
      product.depth = kLongDepth;
    }
    const std::uint32_t alignment = 1U << std::countr_zero(product.scale_count);
    for (const std::uint32_t first : {product.a.first_scale_byte, product.b.first_scale_byte}) {
      if (first % alignment != 0) {
        refuse(fmt::format("takes {} scales from byte {} of a cell, which is no multiple of {}",
                           product.scale_count, first, alignment));
      }
    }
  }

  void check_shape(const ProductDescription& product) const {
    const std::uint32_t group = form_.cta_group;
    const std::uint32_t most_m = kTensorLanes * group;
    const bool needs_all_lanes =
        form_.shifts_a || (is_block_scaled(form_.kind) && (group == 1 || form_.is_sparse));
    const std::uint32_t least_m = form_.is_weight_stationary ? kWarpSize
                                  : needs_all_lanes          ? most_m
                                                             : most_m / 2;
    if (!std::has_single_bit(product.m) || product.m < least_m || product.m > most_m) {
      refuse(fmt::format("gives M = {}, but it must be {}", product.m,
                         least_m == most_m
                             ? std::to_string(most_m)
                             : fmt::format("a power of two from {} to {}", least_m, most_m)));
    }
    if (form_.is_weight_stationary) {
      const std::uint32_t most_n = form_.is_sparse ? 128 : 256;
      if (std::has_single_bit(product.n) && product.n >= 64 && product.n <= most_n) return;
      refuse(fmt::format("gives N = {}, but it must be a power of two from 64 to {}", product.n,
                         most_n));
    }
    const bool has_coarse_n = (product.b.is_mn_major && product.b.packing.container_bits == 8) ||
                              (form_.kind == ProductKind::I8 && (group == 2 || product.n > 32));
    const std::uint32_t step = group * (has_coarse_n ? 16 : 8);
    if (product.n == 0 || product.n > 256 || product.n % step != 0)
      refuse(
          fmt::format("gives N = {}, but it must be a multiple of {} up to 256", product.n, step));
  }

  const Step& step_;
  const ProductForm& form_;
  std::uint32_t bits_;
};

// Empty if there is none.
std::string problem_with(const Step& step, std::uint64_t descriptor,
                         const FactorDescription& factor) {
  constexpr std::uint32_t kSwizzleOf128Bytes = 2;
  const DescriptorModes modes(descriptor);
  const bool has_wide_atoms = modes.swizzle == DescriptorModes::kWideAtoms;
  if (modes.version != 1) {
    return fmt::format("has {} in bits 46-48, where tcgen05 needs 1 and wgmma has 0",
                       modes.version);
  }
  if (modes.swizzle % 2 != 0 && !has_wide_atoms)
    return fmt::format("has swizzle mode {}, which does not exist", modes.swizzle);
  if (factor.is_mn_major && has_wide_atoms != (factor.packing.container_bits == 32)) {
    return has_wide_atoms ? "has swizzle mode 1, which can transpose only tf32"
                          : "lacks swizzle mode 1, which transposed tf32 needs";
  }
  if (!modes.has_leading_address) return "";
  if (step.warp.launch->limits.sm_version != kLongDepthSmVersion)
    return "has bit 52, which only sm_103 knows";
  if (modes.swizzle != kSwizzleOf128Bytes || factor.is_mn_major)
    return "has bit 52, which needs a K-major matrix with the 128-byte swizzle";
  return "";
}

}  // namespace

ProductDescription describe_product(const Step& step, const ProductForm& form, std::uint32_t bits) {
  return InstructionDescriptor(step, form, bits).describe();
}

ProductLayout layout_of(const ProductForm& form, const ProductDescription& description,
                        std::uint32_t first_lane) {
  ProductLayout layout{.rows = description.m / form.cta_group, .n = description.n};
  if (layout.rows == kTensorLanes) return layout;
  if (form.is_weight_stationary || (form.cta_group == 2 && !form.is_sparse)) {
    layout.parts = kTensorLanes / layout.rows;
  } else {
    layout.lanes = kLowerHalfQuarter << (first_lane & kHalfQuarterLanes);
  }
  return layout;
}

void check_matrix_descriptor(const Step& step, std::uint64_t descriptor, const char* name,
                             const FactorDescription& factor) {
  if (const std::uint32_t reserved = field(descriptor, 53, 8); reserved != 0) {
    warn_at(step, Kind::BadTensorMap,
            fmt::format("the descriptor of {}, {:#018x}, has bit {}, which is reserved", name,
                        descriptor, 53 + std::countr_zero(reserved)));
  }
  const std::string problem = problem_with(step, descriptor, factor);
  if (problem.empty()) return;
  stop_at(step, Kind::BadTensorMap,
          fmt::format("the descriptor of {}, {:#018x}, {}", name, descriptor, problem));
}

// Each part of N has a pattern of its own, in which spans of used and of zeroed columns alternate.
ColumnMask column_mask_of(const Step& step, std::uint64_t descriptor, const ProductLayout& layout) {
  ColumnMask mask{.skipped = field(descriptor, 56, 6)};
  if (const std::uint32_t most = layout.parts == kQuarters ? 16 : 32; mask.skipped > most) {
    stop_at(step, Kind::BadTensorMap,
            fmt::format("the mask descriptor shifts B by {} columns, but the most is {}",
                        mask.skipped, most));
  }
  if (field(descriptor, 39, 1) == 0) return mask;
  const std::uint32_t zeroed = field(descriptor, 40, 8) + 1;
  const std::uint32_t used = field(descriptor, 48, 8) + 1;
  for (int part = 0; part < static_cast<int>(layout.parts); ++part) {
    const std::uint32_t start =
        field(descriptor, 8 * part, 8) + field(descriptor, 32 + part, 1) * used;
    for (std::uint32_t column = 0; column < layout.columns(); ++column)
      mask.zeroed[part * layout.columns() + column] = (start + column) % (used + zeroed) >= used;
  }
  return mask;
}

}  // namespace tilefuzz::cpu::ops
