// Runs one bulk or tensor copy in a kernel of one thread.
#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "kernel_fixture.hpp"

namespace tilefuzz::cpu {

class BulkCopies : public KernelTest {
 protected:
  using KernelTest::KernelTest;

  static constexpr std::uint32_t kTileWords = 512;

  void SetUp() override {
    config.block = {1, 1, 1};
    declarations = ".shared .align 1024 .b8 tile[2048]; .shared .b64 full;";
  }

  // Runs a copy into the tile, which starts as all ones, and keeps the tile in `tile`.
  std::string load(const std::string& copy, std::uint32_t size_bytes, std::uint64_t source) {
    const std::uint64_t output = holding(Words(kTileWords, ~0U));
    const std::string result = verdict(fmt::format(R"(
      mbarrier.init.shared.b64 [full], 1; mbarrier.arrive.expect_tx.shared.b64 _, [full], 2048;
      cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [tile], [%a], 2048, [full];
      first: mbarrier.try_wait.parity.shared.b64 %p0, [full], 0; @!%p0 bra first;
      mbarrier.arrive.expect_tx.shared.b64 _, [full], {}; {};
      second: mbarrier.try_wait.parity.shared.b64 %p0, [full], 1; @!%p0 bra second;
      cp.async.bulk.global.shared::cta.bulk_group [%a], [tile], 2048;
      cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;)",
                                                   size_bytes, copy),
                                       {output, source});
    tile = words_at(output, kTileWords);
    return result;
  }

  // Runs a copy out of a tile that holds 100, 101, and so on.
  std::string store(const std::string& copy, std::uint64_t destination) {
    return verdict(fmt::format(R"(
      mbarrier.init.shared.b64 [full], 1; mbarrier.arrive.expect_tx.shared.b64 _, [full], 2048;
      cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [tile], [%a], 2048, [full];
      wait: mbarrier.try_wait.parity.shared.b64 %p0, [full], 0; @!%p0 bra wait;
      {}; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;)",
                               copy),
                   {holding(counting(kTileWords, 100)), destination});
  }

  Words tile_start(std::size_t count) const { return {tile.begin(), tile.begin() + count}; }

  Words tile;
};

class TensorCopies : public BulkCopies {
 protected:
  using BulkCopies::BulkCopies;

  // A packed tensor of 32-bit elements that count from 0.
  shadow::TensorMap map_of(const Words& dimensions, const Words& box) {
    constexpr std::uint32_t kUint32 = 2;
    shadow::TensorMap map{.rank = static_cast<std::uint32_t>(box.size()), .data_type = kUint32};
    std::uint32_t count = 1;
    for (std::size_t d = 0; d < box.size(); ++d) {
      map.dimensions[d] = dimensions[d];
      map.strides_bytes[d] = 4ULL * count;
      map.box[d] = box[d];
      map.element_strides[d] = 1;
      count *= dimensions[d];
    }
    map.base = holding(counting(count));
    return map;
  }

  std::uint64_t encoded(const shadow::TensorMap& map) {
    const std::uint64_t address = allocate(shadow::kTensorMapBytes);
    encode_tensor_map(map, host_pointer(address));
    return address;
  }

  static std::string box_load(const std::vector<int>& at, int tile_offset = 0) {
    return fmt::format(
        "cp.async.bulk.tensor.{}d.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [tile+{}], [%b, {{{}}}], [full]",
        at.size(), tile_offset, fmt::join(at, ", "));
  }

  std::string load_box(const shadow::TensorMap& map, const std::vector<int>& at,
                       int tile_offset = 0) {
    return load(box_load(at, tile_offset), shadow::box_bytes(map), encoded(map));
  }

  std::string store_box(const shadow::TensorMap& map, int x, int y) {
    return store(fmt::format("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group "
                             "[%b, {{{}, {}}}], [tile]",
                             x, y),
                 encoded(map));
  }
};

}  // namespace tilefuzz::cpu
