// Everything that a harness needs. C++17, and nothing to link.
#pragma once

#include "tilefuzz/bounded.cuh"
#include "tilefuzz/buffer.hpp"
#include "tilefuzz/case.hpp"
#include "tilefuzz/options.hpp"
#include "tilefuzz/target.hpp"
#include "tilefuzz/tensor.hpp"
