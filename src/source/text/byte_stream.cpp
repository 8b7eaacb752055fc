#include "source/text/byte_stream.h"

namespace reknit {

bool StreamInput::read_more() {
  buffer_.erase(0, used_);
  used_ = 0;
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + ByteStream::step_bytes);
  buffer_.resize(kept + stream_->read(std::span(buffer_).subspan(kept)));
  return buffer_.size() > kept;
}

}  // namespace reknit
