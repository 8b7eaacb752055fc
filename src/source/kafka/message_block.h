#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/kafka_connector.h"
#include "source/kafka/consumer.h"
#include "source/source.h"

namespace reknit {

// A message as it waits to be parsed: its key, its value and perhaps its headers.
void pack_message(const KafkaMessage& message, bool with_headers, std::string& out);
KafkaMessage::Bytes key_of_packed(std::string_view packed);

// Consecutive messages of one partition, each of which should be a JSON object.
class MessageBlock final : public Block {
 public:
  MessageBlock(const KafkaConnector& kafka, Partition partition);

  // One that a tombstone has withdrawn is only counted.
  void add(std::int64_t offset, std::string_view packed, bool is_withdrawn);
  bool is_full() const { return bytes_.size() >= full_bytes; }
  void parse(RecordSink& sink) override;

 private:
  static constexpr std::size_t full_bytes = std::size_t{256} << 10;

  const KafkaConnector& kafka_;
  Partition partition_;
  std::string bytes_;
};

}  // namespace reknit
