#include "build/depfile.hpp"

#include <gmock/gmock.h>

namespace tilefuzz::build {
namespace {

TEST(Depfile, ListsPrerequisitesAcrossLines) {
  EXPECT_THAT(prerequisites_in("unit.o : unit.cu \\\n    /a/b.h /c:d.h\\\n /e.h\n"),
              testing::ElementsAre("unit.cu", "/a/b.h", "/c:d.h", "/e.h"));
}

TEST(Depfile, UndoesTheEscapesOfMake) {
  EXPECT_THAT(prerequisites_in(R"(unit.o: /a\ b.h /c\#.h /$$d.h)"),
              testing::ElementsAre("/a b.h", "/c#.h", "/$d.h"));
}

}  // namespace
}  // namespace tilefuzz::build
