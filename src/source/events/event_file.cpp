#include "source/events/event_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "core/hash.h"
#include "core/limits.h"
#include "source/events/json_events.h"
#include "source/events/value_splitter.h"
#include "source/file/file_name.h"
#include "source/text/raw_file.h"
#include "source/text/record_parser.h"

namespace reknit::events {
namespace {

struct Closed {};

// A file or a pipe. It calls `on_quiet` for as long as a read would have to wait.
class LiveStream final : public ByteStream {
 public:
  LiveStream(const std::string& path, std::function<void()> on_quiet)
      : descriptor_(path == "-" ? dup(STDIN_FILENO)
                                : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),
        on_quiet_(std::move(on_quiet)) {
    if (descriptor_ < 0) fail();
  }
  LiveStream(const LiveStream&) = delete;
  LiveStream& operator=(const LiveStream&) = delete;
  ~LiveStream() override { close(descriptor_); }

  std::size_t read(std::span<char> room) override {
    constexpr int first_wait_ms = 1;
    constexpr int wait_ms = 50;
    pollfd input{.fd = descriptor_, .events = POLLIN};
    for (int wait = first_wait_ms;; wait = wait_ms) {
      if (poll(&input, 1, wait) > 0) {
        const ssize_t count = ::read(descriptor_, room.data(), room.size());
        if (count >= 0) return count;
        if (errno != EINTR && errno != EAGAIN) fail();
      }
      on_quiet_();
    }
  }

 private:
  [[noreturn]] static void fail() {
    throw Error(ErrorKind::source, "cannot read it: " + std::generic_category().message(errno));
  }

  int descriptor_;
  std::function<void()> on_quiet_;
};

class Lines {
 public:
  Lines(const std::string& path, std::function<void()> on_quiet)
      : stream_(recoded(unpacked(std::make_unique<LiveStream>(path, std::move(on_quiet)),
                                 read_file_name(path).compression),
                        FileOptions().encoding)) {}

  // False at the end. The line is padded for the parser. One that is too long is not given.
  bool next(std::string_view& line, bool& is_too_long) {
    is_too_long = false;
    for (std::size_t scanned = 0;;) {
      const std::string_view rest(buffer_.data() + begin_, end_ - begin_);
      const std::size_t size = std::min(rest.find('\n', scanned), rest.size());
      if (size < rest.size() || has_ended_) {
        line = rest.substr(0, is_too_long ? 0 : size);
        begin_ = std::min(begin_ + size + 1, end_);
        return !rest.empty() || is_too_long;
      }
      if (size > limits::record_bytes) {
        is_too_long = true;
        begin_ = end_;
      }
      scanned = end_ - begin_;
      read_more();
    }
  }

 private:
  void read_more() {
    buffer_.erase(0, begin_);
    end_ -= std::exchange(begin_, 0);
    buffer_.resize(end_ + ByteStream::step_bytes + RecordParser::padding_bytes);
    const std::size_t count = stream_->read({buffer_.data() + end_, ByteStream::step_bytes});
    end_ += count;
    has_ended_ = count == 0;
  }

  std::unique_ptr<ByteStream> stream_;
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  bool has_ended_ = false;
};

class EventFile final : public EventSource {
 public:
  explicit EventFile(const std::string& path)
      : path_(path),
        origin_(path == "-" ? "standard input" : path),
        is_regular_(path != "-" && !status_of(path).stamp.empty()) {}

  void run(Position from, PackSink& sink) override {
    sink_ = &sink;
    next_offsets_ = by_name(from.next_offsets);
    pack_.position = std::move(from);
    try {
      read_lines();
    } catch (const Closed&) {
      return;
    } catch (const Error& error) {
      hand_over(false);
      throw Error(ErrorKind::source, fmt::format("{}:{}: {}", origin_, line_ + 1, error.what()));
    }
  }

 private:
  void read_lines() {
    const auto on_quiet = [&] { hand_over(true); };
    Lines lines(path_, on_quiet);
    if (!skip_what_was_read(lines)) lines = Lines(path_, on_quiet);
    mark_position();
    std::string_view line;
    for (bool is_too_long = false; lines.next(line, is_too_long);) {
      hash_ = hash_of(line, hash_);
      if (++line_ == 1 && line.starts_with(byte_order_mark))
        line.remove_prefix(byte_order_mark.size());
      if (is_too_long) {
        splitter_.flush();
        add_text({}, line_);
      } else if (!add_whole_line(line)) {
        splitter_.feed(line, line_);
      }
      if (splitter_.is_between_values()) mark_position();
      if (pack_.is_full()) hand_over(false);
    }
    has_ended_ = true;
    splitter_.flush();
    hand_over(true);
  }

  // False if it has read lines that turned out to be others.
  bool skip_what_was_read(Lines& lines) {
    const Position& known = pack_.position;
    const std::string name = is_regular_ ? std::filesystem::absolute(path_).string() : "";
    const bool is_same_name = is_regular_ && known.file.name == name;
    pack_.position.file.name = name;
    if (!is_same_name) return true;
    std::string_view line;
    for (bool is_too_long = false; line_ < known.file.number && lines.next(line, is_too_long);) {
      hash_ = hash_of(line, hash_);
      ++line_;
    }
    if (hash_ == known.file_hash) return true;
    hash_ = line_ = 0;
    return false;
  }

  void mark_position() {
    if (!is_regular_) return;
    pack_.position.file.number = line_;
    pack_.position.file_hash = hash_;
  }

  bool add_whole_line(std::string_view line) {
    if (!splitter_.is_between_values() || !line.starts_with('{')) return false;
    const Node* value = json_->read(line, problem_);
    if (value != nullptr) add_value(*value, line_);
    return value != nullptr;
  }

  void add_text(std::string_view text, std::uint64_t line) {
    if (const Node* value = json_->read(text, problem_)) return add_value(*value, line);
    Event event{.is_cut_short = has_ended_, .origin = origin_, .line = line};
    spoil(event,
          text.empty() ? fmt::format("the event is larger than {} MiB", limits::record_bytes >> 20)
                       : "the event is not JSON: " + problem_,
          text);
    pack_.add(std::move(event));
  }

  void add_value(const Node& value, std::uint64_t line) {
    Event event{.origin = origin_, .line = line};
    const Envelope envelope = events_.read_any(value, event, pack_);
    if (envelope.offset) {
      std::uint64_t& next = next_offsets_[envelope.partition];
      if (*envelope.offset < next) event = {};
      next = std::max(next, *envelope.offset + 1);
    }
    pack_.add(std::move(event));
  }

  void hand_over(bool is_caught_up) {
    if (sink_->is_closed()) throw Closed();
    pack_.position.next_offsets = listed(next_offsets_);
    pack_.shown_position = fmt::format("{}:{}", origin_, line_);
    pack_.is_caught_up = is_caught_up;
    sink_->take(pack_, [] {});
  }

  std::string path_;
  std::string origin_;
  bool is_regular_;
  PackSink* sink_ = nullptr;

  std::unique_ptr<JsonReader> json_ = make_json_reader();
  std::string problem_;
  JsonEvents events_;
  ValueSplitter splitter_{[this](auto text, std::uint64_t line) { add_text(text, line); }};
  std::uint64_t line_ = 0;
  std::uint64_t hash_ = 0;
  bool has_ended_ = false;
  Marks next_offsets_;
  Pack pack_;
};

}  // namespace

std::unique_ptr<EventSource> open_event_file(const std::string& path) {
  return std::make_unique<EventFile>(path);
}

}  // namespace reknit::events
