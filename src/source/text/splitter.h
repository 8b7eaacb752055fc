#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reknit/error.h"

namespace reknit {

// Where a record lies in a file's text. Offsets count from the start of that text.
struct Span {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t line = 0;
  bool is_document = false;  // A JSON object that stands in no array.

  bool operator==(const Span&) const = default;
};

Error source_error(const std::string& path, std::uint64_t line, const std::string& message,
                   const std::string& hint);

// Finds the records in text that is fed to it in pieces, cut anywhere. It keeps none of the text,
// so a record of any size passes through. Throws if it cannot tell where a record ends.
class Splitter {
 public:
  explicit Splitter(std::string path) : path_(std::move(path)) {}
  virtual ~Splitter() = default;

  void feed(std::string_view piece);
  // Passes over text that holds no records, and counts its lines.
  void skip(std::string_view piece);
  // Called after the last piece.
  virtual void finish();

  // The records that have ended and that nobody has taken yet.
  std::vector<Span>& spans() { return spans_; }
  // Where the next record to end begins, at the earliest.
  std::uint64_t pending_begin() const { return open_ ? open_->begin : fed_bytes_; }
  std::uint64_t line() const { return line_; }

 protected:
  // Places, below, are those in the piece being scanned.
  virtual void scan(std::string_view piece) = 0;

  bool is_in_record() const { return open_.has_value(); }
  void begin_record(std::size_t place, bool is_document = false) {
    open_ = {.begin = fed_bytes_ + place, .line = line_, .is_document = is_document};
  }
  void end_record(std::size_t place) {
    open_->end = fed_bytes_ + place;
    spans_.push_back(*open_);
    open_.reset();
  }
  // To be called for each CR and LF. The two together end one line.
  void count_line_end(char byte, std::size_t place) {
    if (byte == '\r' || fed_bytes_ + place != after_return_) ++line_;
    if (byte == '\r') after_return_ = fed_bytes_ + place + 1;
  }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::vector<Span> spans_;
  std::optional<Span> open_;
  std::uint64_t fed_bytes_ = 0;
  std::uint64_t line_ = 1;
  std::uint64_t after_return_ = UINT64_MAX;
};

constexpr bool is_line_end(char byte) {
  return byte == '\n' || byte == '\r';
}

class ByteSet {
 public:
  constexpr ByteSet(std::initializer_list<char> bytes) {
    for (const char byte : bytes) members_[static_cast<std::uint8_t>(byte)] = true;
  }

  bool contains(char byte) const { return members_[static_cast<std::uint8_t>(byte)]; }
  // The first place from `place` on that holds a member, or else the size of the text.
  std::size_t find_in(std::string_view text, std::size_t place) const {
    while (place < text.size() && !contains(text[place])) ++place;
    return place;
  }

 private:
  std::array<bool, 256> members_{};
};

// Each line that is not empty is a record.
std::unique_ptr<Splitter> make_line_splitter(std::string path);

// What ends a number, `true`, `false` or `null` in JSON text.
inline constexpr ByteSet json_word_stops{'"', '{', '}', '[', ']', ',', ':', ' ', '\t', '\r', '\n'};

}  // namespace reknit
