#include "source/kafka/consumer.h"

#include <fmt/core.h>
#include <librdkafka/rdkafka.h>

#include <algorithm>
#include <array>
#include <span>
#include <thread>
#include <tuple>

#include "reknit/error.h"
#include "source/kafka/settings.h"

namespace reknit {

const ConnectionKind kafka_connections = {{"kafka"}, "bootstrap_servers", "kafka://localhost:9092"};

namespace {

using Clock = std::chrono::steady_clock;
using Code = rd_kafka_resp_err_t;

class PartitionList {
 public:
  explicit PartitionList(const Offsets& offsets) {
    for (const auto& [partition, offset] : offsets) add(partition, offset);
  }
  PartitionList(const std::vector<Partition>& partitions, std::int64_t offset) {
    for (const Partition& partition : partitions) add(partition, offset);
  }

  rd_kafka_topic_partition_list_t* get() const { return list_.get(); }

  // The request's own error, or else that of a partition.
  Code error(Code of_request) const {
    for (const rd_kafka_topic_partition_t& entry : std::span(list_->elems, list_->cnt)) {
      if (of_request == RD_KAFKA_RESP_ERR_NO_ERROR) of_request = entry.err;
    }
    return of_request;
  }

  Offsets offsets() const {
    Offsets found;
    for (const rd_kafka_topic_partition_t& entry : std::span(list_->elems, list_->cnt)) {
      if (entry.offset >= 0) found[{entry.topic, entry.partition}] = entry.offset;
    }
    return found;
  }

 private:
  void add(const Partition& partition, std::int64_t offset) {
    rd_kafka_topic_partition_list_add(get(), partition.topic.c_str(), partition.number)->offset =
        offset;
  }

  std::unique_ptr<rd_kafka_topic_partition_list_t, decltype(&rd_kafka_topic_partition_list_destroy)>
      list_{rd_kafka_topic_partition_list_new(0), rd_kafka_topic_partition_list_destroy};
};

KafkaMessage::Bytes bytes_at(const void* start, std::size_t size) {
  if (start == nullptr) return std::nullopt;
  return std::string_view(static_cast<const char*>(start), size);
}

bool is_lasting(Code code) {
  return code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
         code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
         code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED;
}

}  // namespace

Consumer::Consumer(const Connection& connection, const std::string& group)
    : settings_(kafka_settings(connection)), timeout_(kafka_timeout(connection)) {
  const std::string timeout_ms = std::to_string(timeout_.count());
  settings_.insert({
      {"group.id", group},
      {"enable.auto.commit", "false"},
      {"enable.auto.offset.store", "false"},
      {"auto.offset.reset", "error"},  // It would otherwise jump over lost messages.
      {"isolation.level", "read_committed"},
      {"enable.partition.eof", "true"},
      {"check.crcs", "true"},
      // Other requests queue behind a fetch that waits at the end of a partition.
      {"fetch.wait.max.ms", "10"},
      {"reconnect.backoff.max.ms", "1000"},
      {"socket.timeout.ms", timeout_ms},
      {"session.timeout.ms", timeout_ms},  // How long a commit waits for its broker.
  });
}

Consumer::~Consumer() {
  if (polled_ != nullptr) rd_kafka_message_destroy(polled_);
  if (client_ != nullptr) rd_kafka_destroy(client_);
}

rd_kafka_t* Consumer::client() {
  if (client_ != nullptr) return client_;
  std::unique_ptr<rd_kafka_conf_t, decltype(&rd_kafka_conf_destroy)> config(rd_kafka_conf_new(),
                                                                            rd_kafka_conf_destroy);
  std::array<char, 512> reason{};
  for (const auto& [name, value] : settings_) {
    if (rd_kafka_conf_set(config.get(), name.c_str(), value.c_str(), nullptr, 0) !=
        RD_KAFKA_CONF_OK) {
      fail(fmt::format("librdkafka does not take the value of {}", name));
    }
  }
  rd_kafka_conf_set_log_cb(config.get(), nullptr);
  rd_kafka_conf_set_opaque(config.get(), this);
  rd_kafka_conf_set_error_cb(config.get(), [](rd_kafka_t*, int code, const char* text, void* self) {
    Consumer& consumer = *static_cast<Consumer*>(self);
    // That all brokers are down says less than why each is.
    if (consumer.is_refused_ || code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) return;
    consumer.trouble_ = text;
    consumer.is_refused_ = code == RD_KAFKA_RESP_ERR__AUTHENTICATION ||
                           code == RD_KAFKA_RESP_ERR__SSL || code == RD_KAFKA_RESP_ERR__FATAL;
  });
  client_ = rd_kafka_new(RD_KAFKA_CONSUMER, config.get(), reason.data(), reason.size());
  if (client_ == nullptr) fail(reason.data(), "check the connection's ssl_ settings");
  std::ignore = config.release();  // The client has taken it.
  return client_;
}

void Consumer::fail(const std::string& problem, const std::string& hint) const {
  throw Error(ErrorKind::source,
              fmt::format("kafka://{}: {}{}", settings_.at("bootstrap.servers"), problem,
                          trouble_.empty() ? "" : "; the last trouble was " + trouble_),
              hint);
}

void Consumer::check_events() {
  rd_kafka_poll(client(), 0);
  if (!is_refused_) return;
  std::string hint = "check the connection's security_protocol, login and ssl_ files";
  // Older releases send the nonce twice, which brokers overlooked until Kafka 4.
  constexpr int first_with_sound_scram = 0x02060100;
  if (trouble_.find("SCRAM") != std::string::npos && rd_kafka_version() < first_with_sound_scram) {
    hint += fmt::format("; SCRAM with Kafka 4 needs librdkafka 2.6.1, and this is {}",
                        rd_kafka_version_str());
  }
  fail("cannot connect securely", hint);
}

// A request that runs out of time does not tell why, so a short first try lets a refusal show soon.
template <typename Request>
void Consumer::ask(const std::string& what, const Request& request) {
  const Clock::time_point deadline = Clock::now() + timeout_;
  for (Milliseconds wait(500);; wait *= 2) {
    const Clock::time_point turn_end = std::min(Clock::now() + wait, deadline);
    const auto left = std::chrono::ceil<Milliseconds>(turn_end - Clock::now());
    const Code code = request(static_cast<int>(std::max<std::int64_t>(left.count(), 1)));
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return trouble_.clear();
    check_events();
    if (is_lasting(code) || turn_end == deadline) {
      fail(fmt::format("cannot find {}: {}", what, rd_kafka_err2str(code)),
           is_lasting(code)
               ? "check the connector's `topics` and `group_id`, and the rights to them"
               : "check the connection's address and security_protocol");
    }
    std::this_thread::sleep_until(turn_end);
  }
}

std::vector<Partition> Consumer::partitions_of(const std::vector<std::string>& topics,
                                               bool may_be_missing) {
  std::vector<Partition> partitions;
  for (const std::string& name : topics) {
    const std::unique_ptr<rd_kafka_topic_t, decltype(&rd_kafka_topic_destroy)> topic(
        rd_kafka_topic_new(client(), name.c_str(), nullptr), rd_kafka_topic_destroy);
    int count = 0;
    ask(fmt::format("the topic '{}'", name), [&](int wait_ms) {
      const rd_kafka_metadata_t* metadata = nullptr;
      Code code = rd_kafka_metadata(client(), 0, topic.get(), &metadata, wait_ms);
      if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return code;
      if (metadata->topic_cnt == 1) {
        code = metadata->topics->err;
        count = metadata->topics->partition_cnt;
      }
      rd_kafka_metadata_destroy(metadata);
      if (may_be_missing && code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        return RD_KAFKA_RESP_ERR_NO_ERROR;
      const bool is_unready = code == RD_KAFKA_RESP_ERR_NO_ERROR && count == 0;
      return is_unready ? RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE : code;
    });
    for (int number = 0; number < count; ++number) partitions.push_back({name, number});
  }
  return partitions;
}

// In place of a time, the protocol takes these two marks, for all partitions in one request.
Offsets Consumer::list_offsets(const std::vector<Partition>& partitions, std::int64_t which) {
  Offsets offsets;
  ask("the partitions' offsets", [&](int wait_ms) {
    const PartitionList list(partitions, which);
    const Code code = list.error(rd_kafka_offsets_for_times(client(), list.get(), wait_ms));
    offsets = list.offsets();
    const bool is_unready =
        code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
        (code == RD_KAFKA_RESP_ERR_NO_ERROR && offsets.size() < partitions.size());
    return is_unready ? RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE : code;
  });
  return offsets;
}

Offsets Consumer::first_offsets(const std::vector<Partition>& partitions) {
  return list_offsets(partitions, RD_KAFKA_OFFSET_BEGINNING);
}

Offsets Consumer::end_offsets(const std::vector<Partition>& partitions) {
  return list_offsets(partitions, RD_KAFKA_OFFSET_END);
}

Offsets Consumer::committed_offsets(const std::vector<Partition>& partitions) {
  Offsets offsets;
  ask("the group's offsets", [&](int wait_ms) {
    const PartitionList list(partitions, RD_KAFKA_OFFSET_INVALID);
    const Code code = list.error(rd_kafka_committed(client(), list.get(), wait_ms));
    offsets = list.offsets();
    return code;
  });
  return offsets;
}

void Consumer::assign(const Offsets& starts) {
  const Code code = rd_kafka_assign(client(), PartitionList(starts).get());
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) fail(rd_kafka_err2str(code));
}

void Consumer::pause(const Partition& partition) {
  rd_kafka_pause_partitions(client(), PartitionList({partition}, RD_KAFKA_OFFSET_INVALID).get());
}

void Consumer::resume(const Partition& partition) {
  rd_kafka_resume_partitions(client(), PartitionList({partition}, RD_KAFKA_OFFSET_INVALID).get());
}

const KafkaMessage* Consumer::poll(Milliseconds wait) {
  if (polled_ != nullptr) rd_kafka_message_destroy(polled_);
  polled_ = rd_kafka_consumer_poll(client(), static_cast<int>(wait.count()));
  if (polled_ == nullptr) {
    check_events();
    return nullptr;
  }
  const rd_kafka_message_t& polled = *polled_;
  message_.is_end = polled.err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
  if (polled.rkt == nullptr) {
    // The group's trouble does not keep a partition from being read.
    trouble_ = rd_kafka_message_errstr(polled_);
    return nullptr;
  }
  message_.partition.topic = rd_kafka_topic_name(polled.rkt);
  message_.partition.number = polled.partition;
  if (polled.err != RD_KAFKA_RESP_ERR_NO_ERROR && !message_.is_end) {
    fail(fmt::format("cannot read {}: {}", message_.partition.name(),
                     rd_kafka_message_errstr(polled_)));
  }
  message_.offset = polled.offset;
  message_.headers.clear();
  if (message_.is_end) return &message_;

  message_.timestamp = rd_kafka_message_timestamp(polled_, nullptr);
  message_.key = bytes_at(polled.key, polled.key_len);
  message_.value = bytes_at(polled.payload, polled.len);
  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(polled_, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR) return &message_;
  const char* name = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  while (rd_kafka_header_get_all(headers, message_.headers.size(), &name, &value, &size) ==
         RD_KAFKA_RESP_ERR_NO_ERROR) {
    message_.headers.emplace_back(name, bytes_at(value, size));
  }
  return &message_;
}

void Consumer::commit(const Offsets& next, bool waits) {
  const PartitionList list(next);
  const Code code = list.error(rd_kafka_commit(client(), list.get(), waits ? 0 : 1));
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR || !waits) return;
  fail(fmt::format("cannot commit the offsets of the group '{}': {}", settings_.at("group.id"),
                   rd_kafka_err2str(code)));
}

}  // namespace reknit
