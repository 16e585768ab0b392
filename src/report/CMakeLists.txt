tilefuzz_embed(page_markup.inc page/page.html)
tilefuzz_embed(page_style.inc page/page.css page/findings.css page/grids.css)
# These become one script, in this order.
tilefuzz_embed(page_script.inc
  page/elements.js page/tile_layout.js page/tile.js page/tensor.js page/findings.js page/matrix.js
  page/map.js page/lines.js page/page.js)

tilefuzz_library(report
  SOURCES
    checks.cpp exploration.cpp html.cpp json_report.cpp junit.cpp kind_guide.cpp sarif.cpp
    source_lines.cpp source_tree.cpp verdict.cpp summary.cpp sweep_pattern.cpp sweep_text.cpp
    text.cpp totals.cpp
  LINKS tilefuzz::build tilefuzz::search)
target_link_libraries(tilefuzz_report PRIVATE tilefuzz::pugixml uriparser::uriparser)
target_compile_definitions(tilefuzz_report PRIVATE TILEFUZZ_VERSION="${PROJECT_VERSION}")
target_include_directories(tilefuzz_report PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_custom_target(tilefuzz_report_page DEPENDS page_markup.inc page_style.inc page_script.inc)
add_dependencies(tilefuzz_report tilefuzz_report_page)
add_dependencies(generated_sources tilefuzz_report_page)
