#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"
#include "target/address.h"
#include "target/net/socket.h"

struct redisReader;

namespace reknit::falkordb {

struct Reply {
  Value value;        // Nulls, integers, texts and lists.
  std::string error;  // The first at any depth, or empty.
  std::size_t bytes = 0;
};

// A connection to Redis. Commands can be sent ahead of their replies. After a throw it is of no
// more use.
class RedisConnection {
 public:
  explicit RedisConnection(const ServerAddress& address);

  void send(const std::vector<std::string_view>& command);
  Reply receive();

 private:
  std::string name_;
  Socket socket_;
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
};

[[noreturn]] void throw_malformed();

}  // namespace reknit::falkordb
