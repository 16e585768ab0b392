tilefuzz_library(search
  SOURCES
    config.cpp constraint.cpp domain.cpp explanation.cpp genome.cpp mutator.cpp point_plan.cpp
    shrinker.cpp stored_case.cpp target.cpp
  LINKS tilefuzz::finding tilefuzz::xxhash)

# Apart from the rest, so that only the worker links libFuzzer.
tilefuzz_library(engine SOURCES engine.cpp LINKS tilefuzz::search tilefuzz::libfuzzer Threads::Threads)
