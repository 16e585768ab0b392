#include "ptx/syntax/types.hpp"

#include <array>
#include <charconv>

namespace tilefuzz::ptx {
namespace {

struct TypeRow {
  std::string_view name;
  int bits;
};

// Both tables are in the order of their enum.
constexpr auto kSpaceNames = std::to_array<std::string_view>(
    {"generic", "global", "shared", "local", "param", "const", "tensor"});
// clang-format off
constexpr auto kTypes = std::to_array<TypeRow>({
    {"pred", 1},
    {"b1", 1}, {"b8", 8}, {"b16", 16}, {"b32", 32}, {"b64", 64}, {"b128", 128},
    {"u4", 4}, {"u8", 8}, {"u16", 16}, {"u16x2", 32}, {"u32", 32}, {"u64", 64},
    {"s4", 4}, {"s8", 8}, {"s16", 16}, {"s16x2", 32}, {"s32", 32}, {"s64", 64},
    {"f16", 16}, {"f16x2", 32}, {"bf16", 16}, {"bf16x2", 32}, {"tf32", 32}, {"f32", 32},
    {"f32x2", 64}, {"f64", 64},
    {"e4m3", 8}, {"e4m3x2", 16}, {"e4m3x4", 32}, {"e5m2", 8}, {"e5m2x2", 16}, {"e5m2x4", 32},
    {"e2m3", 8}, {"e2m3x2", 16}, {"e2m3x4", 32}, {"e3m2", 8}, {"e3m2x2", 16}, {"e3m2x4", 32},
    {"e2m1", 4}, {"e2m1x2", 8}, {"e2m1x4", 16},
    {"ue4m3", 8}, {"ue8m0", 8}, {"ue8m0x2", 16},
    {"texref", 64},
});
// clang-format on
static_assert(kTypes.size() == static_cast<std::size_t>(Type::Opaque) + 1);

// Removes a letter and the number after it from the front of `text`.
bool take_dimension(std::string_view& text, char letter, std::uint16_t& value) {
  if (!text.starts_with(letter)) return false;
  const auto [end, error] = std::from_chars(text.data() + 1, text.data() + text.size(), value);
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return error == std::errc{};
}

}  // namespace

std::string_view name_of(Space space) { return kSpaceNames[static_cast<std::size_t>(space)]; }

std::string_view name_of(Type type) { return kTypes[static_cast<std::size_t>(type)].name; }

std::optional<Space> space_named(std::string_view name) {
  name = name.substr(0, name.find("::"));
  // The modifier `.tensor` names no space.
  for (std::size_t i = 0; i < static_cast<std::size_t>(Space::Tensor); ++i) {
    if (kSpaceNames[i] == name) return static_cast<Space>(i);
  }
  return std::nullopt;
}

std::optional<Type> type_named(std::string_view name) {
  for (std::size_t i = 0; i < kTypes.size(); ++i) {
    if (kTypes[i].name == name) return static_cast<Type>(i);
  }
  if (name == "samplerref" || name == "surfref") return Type::Opaque;
  return std::nullopt;
}

std::optional<ProductShape> shape_named(std::string_view name) {
  ProductShape shape{};
  const bool valid = take_dimension(name, 'm', shape.m) && take_dimension(name, 'n', shape.n) &&
                     take_dimension(name, 'k', shape.k) && name.empty();
  return valid ? std::optional(shape) : std::nullopt;
}

int bits_of(Type type) { return kTypes[static_cast<std::size_t>(type)].bits; }

bool is_signed_integer(Type type) { return type >= Type::S4 && type <= Type::S64; }

bool is_float(Type type) { return type >= Type::F16 && type <= Type::UE8M0x2; }

}  // namespace tilefuzz::ptx
