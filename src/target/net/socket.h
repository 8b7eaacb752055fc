#pragma once

#include <chrono>
#include <memory>
#include <string_view>

#include "target/address.h"

namespace reknit {

// A blocking TCP connection, with or without TLS. Every wait ends at the time-out. A connection
// that is refused, cut or silent throws a `transient` error, and an unknown host or a failure of
// TLS a `target` error. After a throw it is of no more use.
class Socket {
 public:
  Socket(const Endpoint& endpoint, TlsMode tls, std::chrono::milliseconds timeout);
  ~Socket();

  void write(std::string_view bytes);
  // At least one byte. They stay valid until the next read.
  std::string_view read_some();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace reknit
