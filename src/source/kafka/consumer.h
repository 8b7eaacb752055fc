#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/connection.h"

struct rd_kafka_s;
struct rd_kafka_message_s;  // NOLINT(readability-identifier-naming): librdkafka names it.

namespace reknit {

extern const ConnectionKind kafka_connections;

struct Partition {
  std::string topic;
  std::int32_t number = 0;

  auto operator<=>(const Partition&) const = default;
  std::string name() const { return topic + "/" + std::to_string(number); }
};

using Offsets = std::map<Partition, std::int64_t>;

// What it points to lasts until the consumer's next poll.
struct KafkaMessage {
  using Bytes = std::optional<std::string_view>;

  Partition partition;
  std::int64_t offset = 0;
  bool is_end = false;  // No message, but word that the partition has none before `offset` to come.
  std::int64_t timestamp = 0;
  Bytes key;
  Bytes value;  // Nothing in a tombstone.
  std::vector<std::pair<std::string_view, Bytes>> headers;
};

// Reads the committed messages of the partitions that it is given. It joins no group, so it never
// waits for one to balance. Used by one thread at a time. Failures are `source` errors.
class Consumer {
 public:
  using Milliseconds = std::chrono::milliseconds;

  // Connects to nothing yet. Throws a `manifest` error if the settings do not fit together.
  Consumer(const Connection& connection, const std::string& group);
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;
  ~Consumer();

  // In the order of the topics, and then by number.
  std::vector<Partition> partitions_of(const std::vector<std::string>& topics,
                                       bool may_be_missing = false);
  Offsets first_offsets(const std::vector<Partition>& partitions);
  // After the last message that no open transaction precedes.
  Offsets end_offsets(const std::vector<Partition>& partitions);
  // The group's, for the partitions that have one.
  Offsets committed_offsets(const std::vector<Partition>& partitions);

  void assign(const Offsets& starts);
  void pause(const Partition& partition);
  void resume(const Partition& partition);
  // Null if nothing came in that time. A lost connection is made again, unseen.
  const KafkaMessage* poll(Milliseconds wait);
  // One that does not wait cannot fail.
  void commit(const Offsets& next, bool waits = true);

  // How long the brokers may be silent.
  Milliseconds timeout() const { return timeout_; }
  // Adds the brokers' address and the last trouble with them.
  [[noreturn]] void fail(const std::string& problem, const std::string& hint = {}) const;

 private:
  rd_kafka_s* client();
  void check_events();
  template <typename Request>
  void ask(const std::string& what, const Request& request);
  Offsets list_offsets(const std::vector<Partition>& partitions, std::int64_t which);

  std::map<std::string, std::string> settings_;
  Milliseconds timeout_;
  std::string trouble_;
  bool is_refused_ = false;  // The trouble is one that trying again cannot cure.

  rd_kafka_s* client_ = nullptr;
  rd_kafka_message_s* polled_ = nullptr;
  KafkaMessage message_;
};

}  // namespace reknit
