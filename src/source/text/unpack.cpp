#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <new>

#include "core/limits.h"
#include "reknit/error.h"
#include "source/text/byte_stream.h"

namespace reknit {
namespace {

[[noreturn]] void throw_broken(std::string_view kind, std::string_view reason) {
  throw Error(ErrorKind::source, fmt::format("cannot unpack the file as {}: {}", kind, reason),
              "fetch or export it again; if it is not compressed, correct its name");
}

constexpr std::string_view cut_short = "it is cut short";

// Stops a small file that would take hours to read.
class Swelling {
 public:
  void add(std::size_t packed_bytes, std::size_t plain_bytes) {
    packed_bytes_ += packed_bytes;
    plain_bytes_ += plain_bytes;
    if (plain_bytes_ <= limits::freely_unpacked_bytes ||
        plain_bytes_ / limits::unpacking_ratio <= packed_bytes_) {
      return;
    }
    throw Error(ErrorKind::source,
                fmt::format("it unpacks to over {} GiB, and to over {} times its size",
                            limits::freely_unpacked_bytes >> 30, limits::unpacking_ratio),
                "if that is meant, unpack it first or through a pipe");
  }

 private:
  std::uint64_t packed_bytes_ = 0;
  std::uint64_t plain_bytes_ = 0;
};

class PlainStream final : public ByteStream {
 public:
  explicit PlainStream(StreamInput input) : input_(std::move(input)) {}

  std::size_t read(std::span<char> room) override {
    if (input_.bytes().empty()) return input_.stream().read(room);
    const std::size_t count = std::min(room.size(), input_.bytes().size());
    std::copy_n(input_.bytes().data(), count, room.data());
    input_.use(count);
    return count;
  }

 private:
  StreamInput input_;
};

class GzipStream final : public ByteStream {
 public:
  explicit GzipStream(StreamInput input) : input_(std::move(input)) {
    constexpr int gzip_header = 16;
    if (inflateInit2(&state_, MAX_WBITS + gzip_header) != Z_OK) throw std::bad_alloc();
  }
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;
  ~GzipStream() override { inflateEnd(&state_); }

  std::size_t read(std::span<char> room) override {
    state_.next_out = reinterpret_cast<Bytef*>(room.data());
    state_.avail_out = room.size();
    while (state_.avail_out == room.size()) {
      // A member ends in its checksum, so input is left for as long as output is.
      if (input_.bytes().empty() && !input_.read_more()) {
        if (!is_between_members_) throw_broken("gzip", cut_short);
        break;
      }
      if (is_between_members_) inflateReset(&state_);
      state_.next_in = reinterpret_cast<Bytef*>(input_.bytes().data());
      state_.avail_in = input_.bytes().size();
      const int status = inflate(&state_, Z_NO_FLUSH);
      swelling_.add(input_.bytes().size() - state_.avail_in, room.size() - state_.avail_out);
      input_.use(input_.bytes().size() - state_.avail_in);
      is_between_members_ = status == Z_STREAM_END;
      if (status != Z_OK && status != Z_STREAM_END) {
        throw_broken("gzip", state_.msg != nullptr ? state_.msg : zError(status));
      }
    }
    return room.size() - state_.avail_out;
  }

 private:
  StreamInput input_;
  z_stream state_{};
  Swelling swelling_;
  bool is_between_members_ = false;
};

class ZstdStream final : public ByteStream {
 public:
  explicit ZstdStream(StreamInput input) : input_(std::move(input)) {
    if (!state_) throw std::bad_alloc();
  }

  std::size_t read(std::span<char> room) override {
    ZSTD_outBuffer out{room.data(), room.size(), 0};
    while (out.pos == 0) {
      const bool has_input = !input_.bytes().empty() || input_.read_more();
      if (!has_input && is_between_frames_) break;
      ZSTD_inBuffer in{input_.bytes().data(), input_.bytes().size(), 0};
      const std::size_t status = ZSTD_decompressStream(state_.get(), &out, &in);
      if (ZSTD_isError(status) != 0) throw_broken("zstd", ZSTD_getErrorName(status));
      if (!has_input && out.pos == 0) throw_broken("zstd", cut_short);
      swelling_.add(in.pos, out.pos);
      input_.use(in.pos);
      is_between_frames_ = status == 0;
    }
    return out.pos;
  }

 private:
  StreamInput input_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state_{ZSTD_createDCtx(), &ZSTD_freeDCtx};
  Swelling swelling_;
  bool is_between_frames_ = false;
};

// A pipe has no name to go by. Neither of these starts is valid UTF-8.
Compression compression_of(StreamInput& input) {
  while (input.bytes().size() < 4 && input.read_more()) {
  }
  const std::string_view start(input.bytes().data(), input.bytes().size());
  if (start.starts_with("\x1f\x8b")) return Compression::gzip;
  return start.starts_with("\x28\xb5\x2f\xfd") ? Compression::zstd : Compression::none;
}

}  // namespace

std::unique_ptr<ByteStream> unpacked(std::unique_ptr<ByteStream> stream, Compression named) {
  StreamInput input(std::move(stream));
  switch (named == Compression::none ? compression_of(input) : named) {
    case Compression::gzip:
      return std::make_unique<GzipStream>(std::move(input));
    case Compression::zstd:
      return std::make_unique<ZstdStream>(std::move(input));
    default:
      return std::make_unique<PlainStream>(std::move(input));
  }
}

}  // namespace reknit
