#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>

#include "core/text.h"
#include "reknit/error.h"
#include "source/text/byte_stream.h"

namespace reknit {
namespace {

class Converter {
 public:
  explicit Converter(const std::string& encoding) : state_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<std::intptr_t>(state_) == -1) {
      throw Error(ErrorKind::source, "unknown `encoding` '" + encoding + "'",
                  "use a name that `iconv --list` prints, such as windows-1252 or UTF-16");
    }
  }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() { iconv_close(state_); }

  // Shortens both spans by what it used, and gives the errno that stopped it, or 0.
  // With no input at all, it writes any letter that it held back.
  int convert(std::span<char>& input, std::span<char>& room) {
    char* from = input.data();
    char* to = room.data();
    std::size_t input_left = input.size();
    std::size_t room_left = room.size();
    const std::size_t status = iconv(state_, &from, &input_left, &to, &room_left);
    const int reason = status == static_cast<std::size_t>(-1) ? errno : 0;
    input = input.last(input_left);
    room = room.last(room_left);
    return reason;
  }

 private:
  iconv_t state_;
};

// 2 for UTF-16, 4 for UTF-32 and otherwise 1: the bytes that one NUL takes.
std::size_t unit_bytes_of(const std::string& encoding) {
  std::array<char, 4> zeros{};
  std::array<char, 4> text{};
  std::span<char> input(zeros);
  std::span<char> room(text);
  Converter(encoding).convert(input, room);
  return room.size() == text.size() ? 1 : zeros.size() / (text.size() - room.size());
}

class RecodedStream final : public ByteStream {
 public:
  RecodedStream(std::unique_ptr<ByteStream> stream, const std::string& encoding)
      : input_(std::move(stream)), converter_(encoding), unit_bytes_(unit_bytes_of(encoding)) {}

  std::size_t read(std::span<char> room) override {
    std::span<char> left = room;
    while (left.size() == room.size()) {
      const bool has_ended = needs_input_ && !input_.read_more();
      if (has_ended && input_.bytes().empty()) {
        std::span<char> nothing;
        converter_.convert(nothing, left);
        break;
      }
      std::span<char> unused = input_.bytes();
      const int reason = converter_.convert(unused, left);
      input_.use(input_.bytes().size() - unused.size());
      if ((reason == EILSEQ || (reason == EINVAL && has_ended)) && !left.empty()) {
        left.front() = '\xff';
        left = left.subspan(1);
        input_.use(std::min(unit_bytes_, unused.size()));
      }
      needs_input_ = input_.bytes().empty() || reason == EINVAL;
    }
    return room.size() - left.size();
  }

 private:
  StreamInput input_;
  Converter converter_;
  std::size_t unit_bytes_;
  bool needs_input_ = true;
};

}  // namespace

std::unique_ptr<ByteStream> recoded(std::unique_ptr<ByteStream> stream,
                                    const std::string& encoding) {
  if (to_lower_ascii(encoding) == "utf-8") return stream;
  return std::make_unique<RecodedStream>(std::move(stream), encoding);
}

}  // namespace reknit
