# Fuzzers of tilefuzz's own parsers. Only scripts/fuzz-parsers builds them, with clang, which cannot link
# to a libfmt that g++ built. Other builds declare them so that clang-tidy reads them.
function(add_parser_fuzzer name library)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE tilefuzz::${library})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

add_parser_fuzzer(ptx ptx)
add_parser_fuzzer(image ptx)
add_parser_fuzzer(stored report)
add_parser_fuzzer(suppressions finding)
add_parser_fuzzer(axes search)
