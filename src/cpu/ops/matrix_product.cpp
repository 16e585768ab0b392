#include "cpu/ops/matrix_product.hpp"

#include <immintrin.h>

#include "cpu/ops/integer_rules.hpp"

namespace tilefuzz::cpu::ops {
namespace {

constexpr int kTileElements = kBandRows * kBandRows;

// Elements as the arithmetic sees them: float, double or int32_t.
template <typename T>
struct alignas(32) Tile : std::array<T, kTileElements> {};
template <typename T>
struct alignas(32) Band : std::array<T, std::size_t{kBandRows} * kMaxDepth> {};

template <typename Packed, auto ToFloat>
void convert_each(const std::byte* from, int count, float* __restrict to) {
  const auto* elements = reinterpret_cast<const Packed*>(from);
  for (int i = 0; i < count; ++i) to[i] = ToFloat(elements[i]);
}

[[gnu::target("avx2,f16c")]] void widen_f16_with_vectors(const std::byte* from, int count,
                                                         float* to) {
  const auto* halves = reinterpret_cast<const __m128i*>(from);
  for (int i = 0; i < count; i += 8)
    _mm256_store_ps(to + i, _mm256_cvtph_ps(_mm_loadu_si128(halves++)));
}

// In a byte of its own, an e2m1 has two bits of padding on either side.
float padded_e2m1_to_float(uint8_t bits) { return e2m1_to_float(bits >> 2); }

void widen_nibbles(const std::byte* from, int count, float* __restrict to) {
  const auto* pairs = reinterpret_cast<const uint8_t*>(from);
  for (std::ptrdiff_t i = 0; i < count / 2; ++i) {
    to[2 * i] = e2m1_to_float(pairs[i]);
    to[2 * i + 1] = e2m1_to_float(pairs[i] >> 4);
  }
}

void widen(Type type, const std::byte* from, int count, float* to) {
  if (type == Type::F16) {
    (has_vector_unit() ? widen_f16_with_vectors : convert_each<uint16_t, f16_to_float>)(from, count,
                                                                                        to);
  }
  if (type == Type::BF16) convert_each<uint16_t, bf16_to_float>(from, count, to);
  if (type == Type::TF32) convert_each<uint32_t, tf32_to_float>(from, count, to);
  if (type == Type::E4M3) convert_each<uint8_t, e4m3_to_float>(from, count, to);
  if (type == Type::E5M2) convert_each<uint8_t, e5m2_to_float>(from, count, to);
  if (type == Type::E3M2) convert_each<uint8_t, e3m2_to_float>(from, count, to);
  if (type == Type::E2M3) convert_each<uint8_t, e2m3_to_float>(from, count, to);
  if (type == Type::E2M1) convert_each<uint8_t, padded_e2m1_to_float>(from, count, to);
  if (type == Type::E2M1x2) widen_nibbles(from, count, to);
}

void widen(Type /*type*/, const std::byte* from, int count, double* to) {
  std::memcpy(to, from, count * sizeof(double));
}

void widen(Type type, const std::byte* from, int count, int32_t* to) {
  if (type == Type::S8) {
    std::copy_n(reinterpret_cast<const int8_t*>(from), count, to);
  } else if (type == Type::U8) {
    std::copy_n(reinterpret_cast<const uint8_t*>(from), count, to);
  } else {
    const Field field{static_cast<uint8_t>(Product::element_bits(type)), type == Type::S4};
    const int per_byte = 8 / field.bits;
    for (int i = 0; i < count; ++i) {
      to[i] = static_cast<int32_t>(
          field.extract(static_cast<uint8_t>(from[i / per_byte]), i % per_byte));
    }
  }
}

// A row of a tile, in one vector register.
using FloatRow = float __attribute__((vector_size(kBandRows * sizeof(float))));
using IntegerRow = int32_t __attribute__((vector_size(kBandRows * sizeof(int32_t))));

// Interleaving the upper rows with the lower ones, three times over, transposes a tile.
void transpose_tile(const IntegerRow* from, std::size_t from_stride, IntegerRow* to) {
  std::array<IntegerRow, kBandRows> rows;
  for (int i = 0; i < kBandRows; ++i) rows[i] = from[i * from_stride];
  for (int round = 0; round < 3; ++round) {
    for (std::size_t i = 0; i < kBandRows / 2; ++i) {
      to[2 * i] = __builtin_shufflevector(rows[i], rows[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
      to[2 * i + 1] = __builtin_shufflevector(rows[i], rows[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
    }
    for (int i = 0; i < kBandRows; ++i) rows[i] = to[i];
  }
}

template <typename T>
void transpose_band(const Band<T>& rows, std::size_t depth, Band<T>& band) {
  if (sizeof(T) == sizeof(int32_t) && depth % kBandRows == 0) {
    for (std::size_t k = 0; k < depth; k += kBandRows) {
      transpose_tile(reinterpret_cast<const IntegerRow*>(&rows[k]), depth / kBandRows,
                     reinterpret_cast<IntegerRow*>(&band[k * kBandRows]));
    }
    return;
  }
  for (std::size_t k = 0; k < depth; ++k) {
    for (int row = 0; row < kBandRows; ++row) band[k * kBandRows + row] = rows[row * depth + k];
  }
}

// One band of a factor, as K runs of 8 elements.
template <typename T>
void unpack_band(const Product& product, Type type, const Factor& factor, int index,
                 Band<T>& band) {
  const int depth = product.shape.k;
  const std::byte* packed = &factor.bytes[std::size_t{kBandRows} * index * product.depth_bytes()];
  Band<T> rows;
  widen(type, packed, kBandRows * depth, factor.transposed ? band.data() : rows.data());
  if (!factor.transposed) transpose_band(rows, depth, band);
  if (factor.negated) {
    for (int i = 0; i < kBandRows * depth; ++i) band[i] = -band[i];
  }
}

template <typename T>
void read_tile(const Warp& warp, Type type, const Slot* registers, std::size_t index,
               Tile<T>& tile) {
  if constexpr (std::is_same_v<T, float>) {
    if (type == Type::F16) {
      widen(type, warp.bytes(registers[index]), kTileElements, tile.data());
      return;
    }
  }
  const Row<T>& even = warp.row<T>(registers[2 * index]);
  const Row<T>& odd = warp.row<T>(registers[2 * index + 1]);
  for (std::size_t lane = 0; lane < kWarpSize; ++lane) {
    tile[2 * lane] = even[lane];
    tile[2 * lane + 1] = odd[lane];
  }
}

template <typename T>
void write_tile(Warp& warp, Type type, const Slot* registers, std::size_t index,
                const Tile<T>& tile, LaneMask lanes) {
  if constexpr (std::is_same_v<T, float>) {
    if (type == Type::F16) {
      std::array<uint16_t, kTileElements> halves;
      for (int i = 0; i < kTileElements; ++i) halves[i] = nearest_f16(tile[i]);
      warp.write(registers[index], std::bit_cast<Row<uint32_t>>(halves), lanes);
      return;
    }
  }
  Row<T> even;
  Row<T> odd;
  for (std::size_t lane = 0; lane < kWarpSize; ++lane) {
    even[lane] = tile[2 * lane];
    odd[lane] = tile[2 * lane + 1];
  }
  warp.write(registers[2 * index], even, lanes);
  warp.write(registers[2 * index + 1], odd, lanes);
}

template <typename Vector, typename T, typename AddTerm>
void add_terms(const T* a, const T* b, int depth, Tile<T>& tile, AddTerm add_term) {
  auto* tile_rows = reinterpret_cast<Vector*>(tile.data());
  const auto* b_rows = reinterpret_cast<const Vector*>(b);
  std::array<Vector, kBandRows> sums;
  for (int row = 0; row < kBandRows; ++row) sums[row] = tile_rows[row];
  for (int k = 0; k < depth; ++k) {
    for (int row = 0; row < kBandRows; ++row)
      add_term(sums[row], a[k * kBandRows + row], b_rows[k]);
  }
  for (int row = 0; row < kBandRows; ++row) tile_rows[row] = sums[row];
}

constexpr auto kAddProduct = [](auto& sum, auto a, const auto& b) { sum += a * b; };

// PTX leaves open how these sums are ordered and rounded. The products are exact in f32.
void accumulate(const Product& product, const Band<float>& a, const Band<float>& b,
                Tile<float>& tile) {
  add_terms<FloatRow>(a.data(), b.data(), product.shape.k, tile, kAddProduct);
}

// Each block is summed before it is scaled, since one scale alone could take a float out of range.
void accumulate_scaled(const Product& product, const Factor& a, int a_band_index,
                       const Band<float>& a_band, const Factor& b, const Band<float>& b_band,
                       Tile<float>& tile) {
  const int depth = product.shape.k / a.scale_count;
  for (int block = 0; block < a.scale_count; ++block) {
    const int first = block * depth * kBandRows;
    Tile<float> sums{};
    add_terms<FloatRow>(&a_band[first], &b_band[first], depth, sums, kAddProduct);
    for (int row = 0; row < kBandRows; ++row) {
      const double row_scale = a.scales[block][a_band_index * kBandRows + row];
      for (int column = 0; column < kBandRows; ++column) {
        const int i = row * kBandRows + column;
        tile[i] = static_cast<float>(tile[i] + row_scale * b.scales[block][column] * sums[i]);
      }
    }
  }
}

void accumulate(const Product& product, const Band<double>& a, const Band<double>& b,
                Tile<double>& tile) {
  for (int k = 0; k < product.shape.k; ++k) {
    for (int i = 0; i < kTileElements; ++i) {
      tile[i] =
          std::fma(a[k * kBandRows + i / kBandRows], b[k * kBandRows + i % kBandRows], tile[i]);
    }
  }
}

void accumulate(const Product& product, const Band<int32_t>& a, const Band<int32_t>& b,
                Tile<int32_t>& tile) {
  Tile<int32_t> sums{};
  if (product.exclusive_or) {
    add_terms<IntegerRow>(a.data(), b.data(), product.shape.k, sums,
                          [](auto& sum, auto bit, const auto& bits) { sum += bit ^ bits; });
  } else {
    add_terms<IntegerRow>(a.data(), b.data(), product.shape.k, sums, kAddProduct);
  }
  for (int i = 0; i < kTileElements; ++i) {
    const int64_t sum = int64_t{tile[i]} + sums[i];
    tile[i] = product.saturates ? saturate_s32(sum) : static_cast<int32_t>(sum);
  }
}

template <typename T>
void multiply_as(Warp& warp, const Product& product, const Factor& a, const Factor& b,
                 const Slot* c, const Slot* d, LaneMask lanes) {
  const int down = product.shape.m / kBandRows;
  const int across = product.shape.n / kBandRows;
  std::array<Band<T>, kMaxLeftRows / kBandRows> a_bands;
  for (int i = 0; i < down; ++i) unpack_band(product, product.a, a, i, a_bands[i]);

  // All of C is read before any of D is written, since they may share registers in any order.
  std::array<Tile<T>, kMaxResultElements / kTileElements> tiles;
  for (int j = 0; j < across; ++j) {
    Band<T> b_band;
    unpack_band(product, product.b, b, j, b_band);
    for (int i = 0; i < down; ++i) {
      const int index = j * down + i;
      if (c == nullptr) {
        tiles[index].fill(0);
      } else {
        read_tile(warp, product.c, c, index, tiles[index]);
      }
      if (a.scale_count == 0) {
        accumulate(product, a_bands[i], b_band, tiles[index]);
      } else if constexpr (std::is_same_v<T, float>) {
        accumulate_scaled(product, a, i, a_bands[i], b, b_band, tiles[index]);
      }
    }
  }
  for (int i = 0; i < down * across; ++i) write_tile(warp, product.d, d, i, tiles[i], lanes);
}

template <typename T>
[[gnu::target("avx2,fma"), gnu::flatten]] void multiply_with_vectors(
    Warp& warp, const Product& product, const Factor& a, const Factor& b, const Slot* c,
    const Slot* d, LaneMask lanes) {
  multiply_as<T>(warp, product, a, b, c, d, lanes);
}

template <typename T>
auto best_multiply() {
  return has_vector_unit() ? multiply_with_vectors<T> : multiply_as<T>;
}

}  // namespace

void multiply(Warp& warp, const Product& product, const Factor& a, const Factor& b, const Slot* c,
              const Slot* d, LaneMask lanes) {
  auto run = product.d == Type::S32 ? best_multiply<int32_t>() : best_multiply<float>();
  if (product.d == Type::F64) run = multiply_as<double>;
  run(warp, product, a, b, c, d, lanes);
}

}  // namespace tilefuzz::cpu::ops
