// The faults of textures and surfaces. tests/conformance/api has what they give.
#include "ordering.hpp"

namespace tilefuzz::cpu::api {
namespace {

struct Textures : Ordering {
  static void* texture_over(void* memory, std::size_t size_bytes) {
    cudaResourceDesc resource{cudaResourceTypeLinear};
    resource.res.linear = {memory, kWords, size_bytes};
    const cudaTextureDesc how{};
    cudaTextureObject_t texture = 0;
    EXPECT_EQ(cudaCreateTextureObject(&texture, &resource, &how, nullptr), cudaSuccess);
    return reinterpret_cast<void*>(texture);
  }

  void* surface_of_width(std::size_t texels) {
    cudaResourceDesc resource{cudaResourceTypeArray};
    EXPECT_EQ(cudaMallocArray(&array, &kWords, texels, 0, cudaArraySurfaceLoadStore), cudaSuccess);
    resource.res.array.array = array;
    cudaSurfaceObject_t surface = 0;
    EXPECT_EQ(cudaCreateSurfaceObject(&surface, &resource), cudaSuccess);
    return reinterpret_cast<void*>(surface);
  }

  static constexpr cudaChannelFormatDesc kWords{32, 0, 0, 0, cudaChannelFormatKindUnsigned};
  // Each takes its object in %b.
  const std::string fetch =
      "{ .reg .b32 %x<3>; tex.1d.v4.u32.s32 {%r, %x0, %x1, %x2}, [%b, {%t}]; }"
      "st.global.u32 [%mine], %r;";
  const std::string load =
      "shl.b32 %r, %t, 2; suld.b.1d.b32.trap {%r}, [%b, {%r}]; st.global.u32 [%mine], %r;";
  const std::string store = "shl.b32 %r, %t, 2; sust.b.1d.b32.trap [%b, {%r}], {%t};";
  cudaArray_t array = nullptr;
};

TEST_F(Textures, AReadIsJudgedAgainstTheMemoryBehindThem) {
  run(fetch, one, a, texture_over(b, kBytes));
  EXPECT_EQ(verdict(), "");
  void* half = nullptr;
  ASSERT_SUCCEEDS(cudaMallocManaged(&half, kBytes / 2));
  void* too_long = texture_over(half, kBytes);
  run(fetch, one, a, too_long);
  EXPECT_EQ(only_finding().kind, Kind::OutOfBounds);
  ASSERT_SUCCEEDS(cudaFree(half));
  run(fetch, one, a, too_long, kOneThread);
  EXPECT_EQ(only_finding().kind, Kind::UseAfterFree);
}

TEST_F(Textures, ADestroyedObjectEndsTheLaunch) {
  void* texture = texture_over(b, kBytes);
  ASSERT_SUCCEEDS(cudaDestroyTextureObject(reinterpret_cast<cudaTextureObject_t>(texture)));
  run(fetch, one, a, texture);
  EXPECT_THAT(only_finding().message, HasSubstr("is not a texture object"));
}

TEST_F(Textures, AReadRacesWithAnotherStreamAndMissesItsOwnLaunchsWrites) {
  void* texture = texture_over(b, kBytes);
  run(write, two, b);
  run(fetch, one, a, texture);
  EXPECT_EQ(verdict(), "error");
  run(write + "bar.sync 0; xor.b32 %t, %t, 1;" + fetch, one, b, texture);
  EXPECT_EQ(verdict(), "error");
}

TEST_F(Textures, AnArrayIsUnwrittenUntilASurfaceWritesIt) {
  void* surface = surface_of_width(32);
  const std::string branch = "setp.eq.u32 %p, %r, 99; @%p trap;";
  run(load + branch, one, a, surface);
  EXPECT_EQ(only_finding().kind, Kind::UninitializedRead);
  run(store, one, a, surface);
  run(load + branch, one, a, surface);
  EXPECT_EQ(verdict(), "");
}

TEST_F(Textures, ASurfaceThatTrapsEndsTheLaunchPastItsEdge) {
  run(store, one, a, surface_of_width(31));
  const Finding finding = only_finding();
  EXPECT_EQ(finding.kind, Kind::OutOfBounds);
  EXPECT_THAT(finding.message, HasSubstr("at byte 124 of row 0"));
}

TEST_F(Textures, ACopyMustFitItsArray) {
  surface_of_width(31);
  ASSERT_SUCCEEDS(cudaMemcpy2DToArray(array, 0, 0, a, kBytes, kBytes - 4, 1, cudaMemcpyDefault));
  EXPECT_NE(cudaMemcpy2DToArray(array, 4, 0, a, kBytes, kBytes - 4, 1, cudaMemcpyDefault),
            cudaSuccess);
  EXPECT_THAT(only_finding().message, HasSubstr("do not fit an array of 124 bytes"));
}

TEST_F(Textures, TheDriverMakesThemToo) {
  CUarray bytes = nullptr;
  const CUDA_ARRAY_DESCRIPTOR shape{32, 0, CU_AD_FORMAT_UNSIGNED_INT8, 1};
  ASSERT_SUCCEEDS(cuArrayCreate(&bytes, &shape));
  const std::string text(32, 'x');
  const CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_HOST,
                           .srcHost = text.data(),
                           .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                           .dstArray = bytes,
                           .WidthInBytes = text.size(),
                           .Height = 1};
  ASSERT_SUCCEEDS(cuMemcpy2D(&copy));
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY};
  resource.res.array.hArray = bytes;
  const CUDA_TEXTURE_DESC how{.flags = CU_TRSF_READ_AS_INTEGER};
  CUtexObject texture = 0;
  ASSERT_SUCCEEDS(cuTexObjectCreate(&texture, &resource, &how, nullptr));
  run(fetch, nullptr, value, reinterpret_cast<void*>(texture), kOneThread);
  EXPECT_EQ(result(), 'x');
}

}  // namespace
}  // namespace tilefuzz::cpu::api
