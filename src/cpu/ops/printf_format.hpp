// Formats as the device's printf does (CUDA Programming Guide, formatted output).
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tilefuzz::cpu {

class PrintfArguments {
 public:
  virtual ~PrintfArguments() = default;
  // The next argument, which is 4 or 8 bytes long.
  virtual std::uint64_t next(std::uint32_t size_bytes) = 0;
  virtual std::string string_at(std::uint64_t address, std::size_t most_characters) = 0;
};

// A conversion that printf does not know is copied as it stands.
std::string format_printf(std::string_view format, PrintfArguments& arguments);

}  // namespace tilefuzz::cpu
