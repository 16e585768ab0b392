#include "harness/channel.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

namespace tilefuzz::harness {

Channel::~Channel() { close(descriptor_); }

void Channel::send(Message message) const {
  const std::string bytes = encode_message(std::move(message));
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent =
        TEMP_FAILURE_RETRY(::send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL));
    if (sent < 0) return;
    rest.remove_prefix(sent);
  }
}

bool Channel::wait(std::chrono::milliseconds limit) const {
  pollfd request{descriptor_, POLLIN};
  return !received_.empty() || poll(&request, 1, static_cast<int>(limit.count())) > 0;
}

std::optional<Message> Channel::receive() {
  while (true) {
    std::string_view rest = received_;
    if (std::optional<Message> message = take_message(rest)) {
      received_.erase(0, received_.size() - rest.size());
      return message;
    }
    std::array<char, 1 << 16> block;
    const ssize_t size = TEMP_FAILURE_RETRY(read(descriptor_, block.data(), block.size()));
    if (size <= 0) return std::nullopt;
    received_.append(block.data(), size);
  }
}

}  // namespace tilefuzz::harness
