#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace reknit {

enum class Compression { none, gzip, zstd };

// Failures are `source` errors that say what happened, and leave it to the caller to say where.
class ByteStream {
 public:
  virtual ~ByteStream() = default;
  // Fills some of the room, which is at least `step_bytes`. Gives 0 only at the true end.
  virtual std::size_t read(std::span<char> room) = 0;

  // Small enough to stay in the processor's cache from one stage to the next.
  static constexpr std::size_t step_bytes = std::size_t{64} << 10;
};

// What has been read from a stream and not yet used.
class StreamInput {
 public:
  explicit StreamInput(std::unique_ptr<ByteStream> stream) : stream_(std::move(stream)) {}

  ByteStream& stream() { return *stream_; }
  std::span<char> bytes() { return std::span(buffer_).subspan(used_); }
  void use(std::size_t count) { used_ += count; }
  // Adds to bytes(). False at the end of the stream.
  bool read_more();

 private:
  std::unique_ptr<ByteStream> stream_;
  std::string buffer_;
  std::size_t used_ = 0;
};

// Unpacks by the compression that the file's name tells, or else by its first bytes.
std::unique_ptr<ByteStream> unpacked(std::unique_ptr<ByteStream> stream, Compression named);

// Turns text into UTF-8. What is not in the encoding becomes a byte that UTF-8 never holds, so
// that only its record is refused.
std::unique_ptr<ByteStream> recoded(std::unique_ptr<ByteStream> stream,
                                    const std::string& encoding);

}  // namespace reknit
