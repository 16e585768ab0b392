#include "finding/json_line.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

namespace tilefuzz {
namespace {

TEST(JsonLine, KeepsEveryByteOfKeysAndValues) {
  std::string bytes = "née ";
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  const Json json = {{"plain", {1, bytes}}, {bytes, {{bytes, nullptr}}}};
  const std::string line = to_line(json);
  EXPECT_EQ(line.find('\n'), std::string::npos);
  EXPECT_TRUE(from_line(line) == json);
  EXPECT_TRUE(from_line(line.substr(0, line.size() - 1)).is_discarded());
}

}  // namespace
}  // namespace tilefuzz
