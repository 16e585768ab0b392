#include "cpu/ops/printf_format.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdio>

namespace tilefuzz::cpu {
namespace {

// Keeps a wild width from taking all memory.
constexpr int kWidestField = 1 << 16;

struct Conversion {
  std::string flags;
  int width = 0;
  int precision = -1;
  std::string_view length;
  char letter = 0;
};

std::string_view take_any_of(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

int take_number(std::string_view& text, PrintfArguments& arguments) {
  int number = 0;
  if (text.starts_with('*')) {
    text.remove_prefix(1);
    number = static_cast<int>(arguments.next(sizeof number));
  } else {
    const std::string_view digits = take_any_of(text, "0123456789");
    std::from_chars(digits.begin(), digits.end(), number);
  }
  return std::clamp(number, -kWidestField, kWidestField);
}

// `text` starts just after the percent sign.
Conversion take_conversion(std::string_view& text, PrintfArguments& arguments) {
  Conversion conversion;
  conversion.flags = take_any_of(text, "#0+- ");
  conversion.width = take_number(text, arguments);
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    conversion.precision = take_number(text, arguments);
  }
  conversion.length = take_any_of(text, "hlzjt");
  if (text.empty()) return conversion;
  conversion.letter = text.front();
  text.remove_prefix(1);
  return conversion;
}

template <typename T>
std::string printed(const Conversion& conversion, std::string_view length, T value) {
  const std::string format =
      "%" + conversion.flags + "*.*" + std::string(length) + conversion.letter;
  const auto print = [&](char* to, std::size_t size) {
    return std::snprintf(to, size, format.c_str(), conversion.width, conversion.precision, value);
  };
  std::string text(std::max(print(nullptr, 0), 0), '\0');
  print(text.data(), text.size() + 1);
  return text;
}

std::string converted(const Conversion& conversion, std::string_view written,
                      PrintfArguments& arguments) {
  const auto is_one_of = [&](std::string_view letters) {
    return letters.find(conversion.letter) != std::string_view::npos;
  };
  const std::string_view length = conversion.length;
  if (is_one_of("diouxX") && !length.empty() && !length.starts_with('h')) {
    return printed(conversion, "l", arguments.next(8));
  }
  if (is_one_of("diouxXc")) {
    return printed(conversion, length == "h" || length == "hh" ? length : "",
                   static_cast<int>(arguments.next(4)));
  }
  if (is_one_of("eEfFgGaA"))
    return printed(conversion, "", std::bit_cast<double>(arguments.next(8)));
  if (is_one_of("p")) return printed(conversion, "", std::bit_cast<void*>(arguments.next(8)));
  if (is_one_of("s")) {
    const std::uint64_t address = arguments.next(8);
    const std::size_t most = conversion.precision < 0 ? std::string::npos : conversion.precision;
    return printed(conversion, "",
                   (address == 0 ? "(null)" : arguments.string_at(address, most)).c_str());
  }
  return is_one_of("%") ? "%" : std::string(written);
}

}  // namespace

std::string format_printf(std::string_view format, PrintfArguments& arguments) {
  std::string text;
  for (std::size_t sign = 0; (sign = format.find('%')) != std::string_view::npos;) {
    text += format.substr(0, sign);
    const std::string_view start = format.substr(sign);
    format = start.substr(1);
    const Conversion conversion = take_conversion(format, arguments);
    text += converted(conversion, start.substr(0, start.size() - format.size()), arguments);
  }
  return text += format;
}

}  // namespace tilefuzz::cpu
