#include "harness/protocol.hpp"

#include <gtest/gtest.h>
#include <sys/socket.h>

#include <array>
#include <memory>

#include "harness/channel.hpp"

namespace tilefuzz::harness {
namespace {

TEST(Channel, CarriesMessagesInOrderAndThenReportsTheEnd) {
  std::array<int, 2> sockets{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets.data()), 0);
  auto sender = std::make_unique<Channel>(sockets[0]);
  Channel receiver(sockets[1]);
  EXPECT_FALSE(receiver.wait(std::chrono::milliseconds(0)));

  const search::Genome genome{3, 4, 5, {{UINT64_MAX, 1, search::Gene::Mode::Text, -2}}};
  const search::Draw draw{"T", "half", search::Domain::of_choices({"half", 2})};
  sender->send(Slice{.rejections = {{"two\nlines", 2}},
                     .failing = {{genome, {{draw}, {{.kind = Kind::Trap}}}}}});
  sender->send(Refusal{"no"});
  sender.reset();

  const auto slice = std::get<Slice>(receiver.receive().value());
  EXPECT_EQ(slice.rejections.at("two\nlines"), 2);
  const FailingCase& failing = slice.failing.value();
  EXPECT_EQ(failing.genome, genome);
  EXPECT_EQ(failing.outcome.draws.at(0).domain, draw.domain);
  EXPECT_EQ(failing.outcome.findings.at(0).kind, Kind::Trap);
  EXPECT_TRUE(receiver.wait(std::chrono::milliseconds(0)));
  EXPECT_EQ(std::get<Refusal>(receiver.receive().value()).reason, "no");
  EXPECT_FALSE(receiver.receive().has_value());
}

}  // namespace
}  // namespace tilefuzz::harness
