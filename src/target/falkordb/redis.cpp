#include "target/falkordb/redis.h"

#include <fmt/format.h>
#include <hiredis/hiredis.h>

#include <new>
#include <vector>

#include "reknit/error.h"

namespace reknit::falkordb {
namespace {

constexpr std::size_t largest_reply = std::size_t{1} << 30;

void convert(const redisReply& from, Value& to, std::string& error) {
  switch (from.type) {
    case REDIS_REPLY_INTEGER:
      to.kind = ValueKind::integer;
      to.integer = from.integer;
      break;
    case REDIS_REPLY_STRING:
    case REDIS_REPLY_STATUS:
      to.kind = ValueKind::text;
      to.text.assign(from.str, from.len);
      break;
    case REDIS_REPLY_ERROR:
      if (error.empty()) error = from.len == 0 ? "ERR" : std::string(from.str, from.len);
      break;
    case REDIS_REPLY_ARRAY:
      to.kind = ValueKind::list;
      to.items.resize(from.elements);
      for (std::size_t index = 0; index < from.elements; ++index) {
        convert(*from.element[index], to.items[index], error);
      }
      break;
    default:
      break;
  }
}

}  // namespace

RedisConnection::RedisConnection(const ServerAddress& address)
    : name_(address.printable()),
      socket_(address.endpoint, address.tls, address.timeout),
      reader_(redisReaderCreate(), redisReaderFree) {
  if (!reader_) throw std::bad_alloc();
}

void RedisConnection::send(const std::vector<std::string_view>& command) {
  std::vector<const char*> words;
  std::vector<std::size_t> sizes;
  for (const std::string_view word : command) {
    words.push_back(word.data());
    sizes.push_back(word.size());
  }
  char* bytes = nullptr;
  const auto size =
      redisFormatCommandArgv(&bytes, static_cast<int>(words.size()), words.data(), sizes.data());
  const std::unique_ptr<char, void (*)(char*)> owner(bytes, redisFreeCommand);
  if (size < 0) throw std::bad_alloc();
  socket_.write({bytes, static_cast<std::size_t>(size)});
}

Reply RedisConnection::receive() {
  Reply reply;
  void* parsed = nullptr;
  for (;;) {
    if (redisReaderGetReply(reader_.get(), &parsed) != REDIS_OK) throw_malformed();
    if (parsed != nullptr) break;
    const std::string_view bytes = socket_.read_some();
    reply.bytes += bytes.size();
    if (reply.bytes > largest_reply) {
      throw Error(ErrorKind::target,
                  fmt::format("FalkorDB at {} sent a reply of more than {} MiB", name_,
                              largest_reply >> 20),
                  "remove the graph's largest properties");
    }
    if (redisReaderFeed(reader_.get(), bytes.data(), bytes.size()) != REDIS_OK) throw_malformed();
  }
  const std::unique_ptr<void, void (*)(void*)> owner(parsed, freeReplyObject);
  convert(*static_cast<const redisReply*>(parsed), reply.value, reply.error);
  return reply;
}

void throw_malformed() {
  throw Error(ErrorKind::target, "the server's reply is not one that FalkorDB sends",
              "check the port in the target's URL, and that it has +s just if the server uses TLS");
}

}  // namespace reknit::falkordb
