#include "python/element_types.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <ranges>

#include "harness/errors.hpp"
#include "tilefuzz/buffer.hpp"

namespace tilefuzz::python {

const detail::ElementType* element_type_named(const std::string& name) {
  using detail::element_type;
  static const std::map<std::string, const detail::ElementType*> types = {
      {"bool", element_type<bool>()},
      {"int8", element_type<std::int8_t>()},
      {"int16", element_type<std::int16_t>()},
      {"int32", element_type<std::int32_t>()},
      {"int64", element_type<std::int64_t>()},
      {"uint8", element_type<std::uint8_t>()},
      {"uint16", element_type<std::uint16_t>()},
      {"uint32", element_type<std::uint32_t>()},
      {"uint64", element_type<std::uint64_t>()},
      {"float8_e4m3fn", element_type<__nv_fp8_e4m3>()},
      {"float8_e5m2", element_type<__nv_fp8_e5m2>()},
      {"bfloat16", element_type<__nv_bfloat16>()},
      {"float16", element_type<__half>()},
      {"float32", element_type<float>()},
      {"float64", element_type<double>()},
  };
  if (const auto type = types.find(name); type != types.end()) return type->second;
  throw harness::HarnessError(
      fmt::format("{} is not an element type of buffers and comparisons; view it as one of {}",
                  name, fmt::join(std::views::keys(types), ", ")));
}

}  // namespace tilefuzz::python
