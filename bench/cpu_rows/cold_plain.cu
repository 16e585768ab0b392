// One point of cold_harness.cu, with nothing of tilefuzz. It is only compiled.
#include "cold_kernel.cuh"

int main() { transpose<float, 4, 0>(nullptr, nullptr, 1, 1); }
