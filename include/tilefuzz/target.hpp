// Declares a target: a function that runs one case, with its compile-time axes.
//
//   TILEFUZZ_TARGET(gemm, TILEFUZZ_TYPES(T, half, float), TILEFUZZ_VALUES(BM, 16, 32, 64),
//                   TILEFUZZ_WHERE(BM * sizeof(T) >= 64))(tilefuzz::Case& c) { ... }
//
// Within the body, T is a type and BM is a constant. A target has at most 19 clauses.
#pragma once

#include "tilefuzz/case.hpp"
#include "tilefuzz/detail/each_clause.hpp"
#include "tilefuzz/detail/registry.hpp"

// clang-format off
#define TILEFUZZ_TARGET(...) TILEFUZZ_DETAIL_TARGET(__VA_ARGS__, TILEFUZZ_WHERE(true))

// A compile-time axis of types. It shrinks towards the first.
#define TILEFUZZ_TYPES(name, ...)                                                                  \
  TILEFUZZ_DETAIL_AXIS(name, #__VA_ARGS__, (TypeAxis<__VA_ARGS__>), class,                         \
                       typename TILEFUZZ_DETAIL_PICK(name))
// A compile-time axis of integers, which shrinks towards zero, or of enumerators.
#define TILEFUZZ_VALUES(name, ...)                                                                 \
  TILEFUZZ_DETAIL_AXIS(name, #__VA_ARGS__, (ValueAxis<__VA_ARGS__>), auto,                         \
                       TILEFUZZ_DETAIL_PICK(name)::value)
// Leaves out the combinations for which this constant expression is false.
#define TILEFUZZ_WHERE(...) ((), (), (), (), (), (), (&& (__VA_ARGS__)), (), (), ())
// The builds to fuzz when --build is not given: TILEFUZZ_BUILDS("O3", "G").
#define TILEFUZZ_BUILDS(...) ((), (), (), (), (), (), (), (__VA_ARGS__,), (), ())
// The one fault that the target is known to have: a kind and, optionally, a space and a place.
// TILEFUZZ_EXPECT("race", "shared", "scan.cuh:88"). A place may also name a function.
#define TILEFUZZ_EXPECT(...) ((), (), (), (), (), (), (), (), (__VA_ARGS__,), ())
// Skips the target on other archs. "sm_80" means that or later; "sm_90a" means exactly that;
// "sm_100f" means that family.
#define TILEFUZZ_NEEDS_ARCH(arch) ((), (), (), (), (), (), (), (), (), (arch,))

// A clause is a tuple of the text it adds to each of these parts of the declaration.
#define TILEFUZZ_DETAIL_ALIAS(a, ...) TILEFUZZ_DETAIL_UNPACK a
#define TILEFUZZ_DETAIL_INDEX(a, b, ...) TILEFUZZ_DETAIL_UNPACK b
#define TILEFUZZ_DETAIL_COUNT(a, b, c, ...) TILEFUZZ_DETAIL_UNPACK c
#define TILEFUZZ_DETAIL_INFO(a, b, c, d, ...) TILEFUZZ_DETAIL_UNPACK d
#define TILEFUZZ_DETAIL_PARAMETER(a, b, c, d, e, ...) TILEFUZZ_DETAIL_UNPACK e
#define TILEFUZZ_DETAIL_ARGUMENT(a, b, c, d, e, f, ...) TILEFUZZ_DETAIL_UNPACK f
#define TILEFUZZ_DETAIL_CONDITION(a, b, c, d, e, f, g, ...) TILEFUZZ_DETAIL_UNPACK g
#define TILEFUZZ_DETAIL_BUILD(a, b, c, d, e, f, g, h, ...) TILEFUZZ_DETAIL_UNPACK h
#define TILEFUZZ_DETAIL_FINDING(a, b, c, d, e, f, g, h, i, ...) TILEFUZZ_DETAIL_UNPACK i
#define TILEFUZZ_DETAIL_NEEDED(a, b, c, d, e, f, g, h, i, j) TILEFUZZ_DETAIL_UNPACK j

#define TILEFUZZ_DETAIL_AXIS(name, text, axis, keyword, argument)                                  \
  ((using tilefuzz_axis_##name = ::tilefuzz::detail::TILEFUZZ_DETAIL_UNPACK axis;),                \
   (tilefuzz_index_##name,),                                                                       \
   (tilefuzz_axis_##name::count,),                                                                 \
   ({#name, text, tilefuzz_axis_##name::count, tilefuzz_axis_##name::numbers()},),                 \
   (keyword name,), (argument,), (), (), (), ())
#define TILEFUZZ_DETAIL_PICK(name)                                                                 \
  tilefuzz_axis_##name::template type<tilefuzz_space::digit(TilefuzzPoint, tilefuzz_index_##name)>

#define TILEFUZZ_DETAIL_TARGET(name, ...)                                                          \
  struct tilefuzz_target_##name {                                                                  \
    TILEFUZZ_DETAIL_EACH(ALIAS, __VA_ARGS__)                                                       \
    enum : std::size_t { TILEFUZZ_DETAIL_EACH(INDEX, __VA_ARGS__) tilefuzz_axis_total };           \
    using tilefuzz_space =                                                                         \
        ::tilefuzz::detail::PointSpace<TILEFUZZ_DETAIL_EACH(COUNT, __VA_ARGS__) 1>;                \
    template <TILEFUZZ_DETAIL_EACH(PARAMETER, __VA_ARGS__) std::size_t TilefuzzPoint>              \
    static void tilefuzz_run(::tilefuzz::Case&);                                                   \
    template <TILEFUZZ_DETAIL_EACH(PARAMETER, __VA_ARGS__) std::size_t TilefuzzPoint>              \
    static constexpr bool tilefuzz_where() {                                                       \
      return true TILEFUZZ_DETAIL_EACH(CONDITION, __VA_ARGS__);                                    \
    }                                                                                              \
    template <std::size_t TilefuzzPoint>                                                           \
    static constexpr bool tilefuzz_allows() {                                                      \
      return tilefuzz_where<TILEFUZZ_DETAIL_EACH(ARGUMENT, __VA_ARGS__) TilefuzzPoint>();          \
    }                                                                                              \
    template <std::size_t TilefuzzPoint>                                                           \
    static void (*tilefuzz_body())(::tilefuzz::Case&) {                                            \
      return &tilefuzz_run<TILEFUZZ_DETAIL_EACH(ARGUMENT, __VA_ARGS__) TilefuzzPoint>;             \
    }                                                                                              \
    static constexpr const char* tilefuzz_name() { return #name; }                                 \
    static constexpr const char* tilefuzz_needed_arch() {                                          \
      const char* const arch[] = {TILEFUZZ_DETAIL_EACH(NEEDED, __VA_ARGS__) nullptr};              \
      return arch[0];                                                                              \
    }                                                                                              \
    static ::tilefuzz::detail::TargetInfo& tilefuzz_info() {                                       \
      static const ::tilefuzz::detail::AxisInfo axes[] = {                                         \
          TILEFUZZ_DETAIL_EACH(INFO, __VA_ARGS__){}};                                              \
      static const char* const builds[] = {TILEFUZZ_DETAIL_EACH(BUILD, __VA_ARGS__) nullptr};      \
      static const char* const expected[] = {TILEFUZZ_DETAIL_EACH(FINDING, __VA_ARGS__) nullptr};  \
      static ::tilefuzz::detail::TargetInfo info{                                                  \
          #name, {__builtin_FILE(), __LINE__}, axes, tilefuzz_axis_total, nullptr, nullptr, 0,             \
          builds, expected};                                                                       \
      return info;                                                                                 \
    }                                                                                              \
  };                                                                                               \
  [[maybe_unused]] static const bool tilefuzz_registered_##name =                                  \
      ::tilefuzz::detail::register_target<tilefuzz_target_##name>(                                 \
          tilefuzz_target_##name::tilefuzz_info());                                                \
  template <TILEFUZZ_DETAIL_EACH(PARAMETER, __VA_ARGS__) std::size_t TilefuzzPoint>                \
  void tilefuzz_target_##name::tilefuzz_run
// clang-format on
