// Compares the names of architectures, at compile time too.
#pragma once

namespace tilefuzz::detail {

constexpr bool same_text(const char* left, const char* right) {
  while (*left != '\0' && *left == *right) {
    ++left;
    ++right;
  }
  return *left == *right;
}

// "sm_80" is met by that arch and every later one; "sm_90a" by itself alone. "sm_100f" is met by
// the archs of its family, from that one on, that end in "a" or "f".
constexpr bool arch_meets(const char* arch, const char* needed) {
  if (arch == nullptr || needed == nullptr || same_text(arch, needed)) return true;
  int versions[2] = {};
  const char* names[2] = {arch, needed};
  for (int i = 0; i < 2; ++i) {
    for (names[i] += 3; *names[i] >= '0' && *names[i] <= '9'; ++names[i]) {
      versions[i] = versions[i] * 10 + (*names[i] - '0');
    }
  }
  const bool is_in_family =
      *names[1] == 'f' && *names[0] != '\0' && versions[0] / 10 == versions[1] / 10;
  return (*names[1] == '\0' || is_in_family) && versions[0] >= versions[1];
}

}  // namespace tilefuzz::detail
