// Thrust's set operations read the key past each run, and step by it.
#include <thrust/execution_policy.h>
#include <thrust/set_operations.h>

#include <algorithm>
#include <iterator>

#include "library.cuh"

#define COMPARE(operation)                                                                      \
  {                                                                                             \
    std::vector<int> expected;                                                                  \
    std::operation(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(expected));       \
    int* out = unwritten<int>(a.size() + b.size());                                             \
    int* end =                                                                                  \
        thrust::operation(thrust::device, left, left + a.size(), right, right + b.size(), out); \
    require(downloaded(out, end - out) == expected);                                            \
  }

int main() {
  for (const int n : kSizes) {
    std::vector<int> a = scrambled(n, n), b = scrambled(n / 2 + 1, 2 * n);
    std::sort(a.begin(), a.end());
    std::sort(b.begin(), b.end());
    const int* left = uploaded(a);
    const int* right = uploaded(b);
    COMPARE(set_intersection)
    COMPARE(set_union)
    COMPARE(set_difference)
    COMPARE(set_symmetric_difference)
  }
  std::puts("ok");
}
