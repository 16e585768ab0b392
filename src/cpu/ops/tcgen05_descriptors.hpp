// The descriptors of tcgen05.mma and cp, which are registers and so are decoded as they run (PTX
// ISA 9.7.16.4). One that is invalid ends the launch with a finding.
#pragma once

#include <bitset>
#include <cstdint>

#include "cpu/events/tensor_product.hpp"

namespace tilefuzz::cpu::ops {

enum class ProductKind : std::uint8_t { F16, Tf32, F8f6f4, I8, Mxf8f6f4, Mxf4, Mxf4nvf4 };

constexpr bool is_block_scaled(ProductKind kind) { return kind >= ProductKind::Mxf8f6f4; }
constexpr bool is_packed_fp4(ProductKind kind) { return kind >= ProductKind::Mxf4; }

// What the modifiers and literals of a tcgen05.mma say.
struct ProductForm {
  ProductKind kind;
  std::uint8_t cta_group;
  bool is_sparse;
  bool is_weight_stationary;
  bool a_in_tensor_memory;
  bool shifts_a;
  std::uint8_t scale_count;  // along K, unless that is 96
  std::uint8_t d_shift;      // D is first divided by two to this power
};

struct FactorDescription {
  TensorElement element = TensorElement::F16;
  ElementPacking packing;
  bool is_negated = false;
  bool is_mn_major = false;
  std::uint32_t first_scale_byte = 0;
};

// An instruction descriptor.
struct ProductDescription {
  std::uint32_t m = 0;
  std::uint32_t n = 0;
  std::uint32_t depth = 0;  // with the zeros of a sparse A
  FactorDescription a;
  FactorDescription b;
  ptx::Type d = ptx::Type::F32;
  bool saturates = false;
  std::uint32_t sparsity_selector = 0;
  std::uint32_t scale_count = 0;
  bool has_ue8m0_scales = false;  // or else ue4m3
};

ProductDescription describe_product(const Step& step, const ProductForm& form, std::uint32_t bits);
// Its lanes start at `first_lane` of each quarter, if it has only half of them.
ProductLayout layout_of(const ProductForm& form, const ProductDescription& description,
                        std::uint32_t first_lane);

// `name` is that of the operand in a message.
void check_matrix_descriptor(const Step& step, std::uint64_t descriptor, const char* name,
                             const FactorDescription& factor);

// What the last operand of a weight-stationary product says of B's columns.
struct ColumnMask {
  std::uint32_t skipped = 0;
  std::bitset<SharedMatrix::kMaxRows> zeroed;
};

ColumnMask column_mask_of(const Step& step, std::uint64_t descriptor, const ProductLayout& layout);

}  // namespace tilefuzz::cpu::ops
