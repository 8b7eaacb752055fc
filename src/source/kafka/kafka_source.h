#pragma once

#include <cstdint>
#include <memory>

#include "core/kafka_connector.h"
#include "source/kafka/consumer.h"
#include "source/source.h"

namespace reknit {

class Scratch;

struct TopicUse {
  enum class Start : std::uint8_t {
    beginning,
    first_position,  // The beginning too, unless the connector starts at `latest`.
    last_position,
  };

  Start start = Start::first_position;
  bool replaces_owners = false;  // Each message is all of its owner.
  Scratch& scratch;              // Holds the messages from the first block to the last.
  Warn warn;
};

// Reads each partition up to where it ends when the read begins. Connects to nothing yet, and the
// connector outlives its source.
std::unique_ptr<Source> open_topics(const KafkaConnector& kafka, const Connection& connection,
                                    TopicUse use);

}  // namespace reknit
