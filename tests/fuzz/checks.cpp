#include "checks.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <stdexcept>

#include "core/limits.h"

namespace reknit::fuzz {
namespace {

void require_nested(const Node& node, std::size_t levels_left) {
  if (!node.has_fields() && node.kind != NodeKind::list)
    return require(node.size == 1, "a scalar holds no nodes");
  require(levels_left > 0, "a record is within the limit on depth");
  for (const Node* child = node.first_child(); child != node.next(); child = child->next()) {
    require(child->size > 0 && child->next() <= node.next(), "a node ends within its parent");
    require_nested(*child, levels_left - 1);
  }
}

}  // namespace

void require(bool holds, std::string_view property) {
  if (!holds) throw std::logic_error(fmt::format("it is not true that {}", property));
}

void require_equal(std::string_view left, std::string_view right, std::string_view property) {
  if (left != right) require(false, fmt::format("{}:\n{:?}\n{:?}", property, left, right));
}

void require_sound(const Node& record) {
  require(record.has_fields(), "a record has fields");
  // A column of JSON has a limit of its own, and may be within an array.
  require_nested(record, 2 * limits::record_depth + 1);
}

std::string refusal_of(ErrorKind kind, const std::function<void()>& action) {
  try {
    action();
    return {};
  } catch (const Error& error) {
    if (error.kind() != kind) throw;
    return error.what();
  }
}

std::string in_quotes(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char byte : text) quoted.append(byte == quote ? 2 : 1, byte);
  return quoted + quote;
}

Piped::Piped(std::string_view bytes) {
  std::array<int, 2> ends{};
  require(pipe2(ends.data(), O_NONBLOCK) == 0, "a pipe can be made");
  descriptor_ = ends[0];
  const ssize_t written = write(ends[1], bytes.data(), bytes.size());
  close(ends[1]);
  require(written == std::ssize(bytes), "the input fits a pipe");
}

Piped::~Piped() {
  close(descriptor_);
}

std::string Piped::path() const {
  return fmt::format("/dev/fd/{}", descriptor_);
}

}  // namespace reknit::fuzz
