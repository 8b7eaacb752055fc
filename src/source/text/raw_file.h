#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "source/text/byte_stream.h"

struct XXH3_state_s;

namespace reknit {

// What the file system says of a file.
struct FileStatus {
  std::uint64_t size_bytes = 0;
  // Differs once the file has been written to or replaced. Empty for a pipe.
  std::string stamp;
};

// Throws a `source` error if the file is not there or is a folder.
FileStatus status_of(const std::string& path);

// The count and the digest of the bytes read from a source's files.
class ReadTally {
 public:
  ReadTally();

  void add(std::string_view bytes);
  // The bytes added since the last call.
  std::uint64_t take_count();
  std::string hex_digest() const;

 private:
  std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
  std::uint64_t count_ = 0;
};

// Fails at its end if the file was written to meanwhile, since it may then have ended early.
std::unique_ptr<ByteStream> open_raw_file(const std::string& path, ReadTally& tally);

}  // namespace reknit
