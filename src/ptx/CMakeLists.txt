tilefuzz_library(ptx
  SOURCES
    body_parser.cpp
    constants.cpp
    debug_info.cpp
    declarations.cpp
    lexer.cpp
    locations.cpp
    module.cpp
    operands.cpp
    parser.cpp
    printer.cpp
    readable_name.cpp
    scopes.cpp
    sections.cpp
    source.cpp
    types.cpp
  LINKS tilefuzz::zstd tilefuzz::lz4)
