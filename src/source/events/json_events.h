#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "source/events/debezium_row.h"
#include "source/events/event_source.h"
#include "source/text/json_value.h"

namespace reknit::events {

// What Kafka knows of an event beside its value.
struct Envelope {
  std::string_view topic;
  std::string partition;  // With its topic, as in "shop.orders/2". Empty if it is not known.
  std::optional<std::uint64_t> offset;
  const Node* key = nullptr;
};

// Reads TxnLog's events and Debezium's, with or without their schemas.
class JsonEvents {
 public:
  // The event has its origin and its line. Any new table's facts go to the pack.
  void read(const Node& value, const Envelope& envelope, Event& event, Pack& pack);
  // The same for a key and a value that are still text. Nothing stands for null.
  void read_text(std::optional<std::string_view> key, std::optional<std::string_view> value,
                 Envelope envelope, Event& event, Pack& pack);
  // The same for a value of a file, which may be a whole message. Returns its envelope.
  Envelope read_any(const Node& value, Event& event, Pack& pack);

 private:
  void read_change(const Node& payload, const Node* schema, const Envelope& envelope, Event& event,
                   Pack& pack);

  DebeziumRows rows_;
  std::unique_ptr<JsonReader> keys_ = make_json_reader();
  std::unique_ptr<JsonReader> values_ = make_json_reader();
  std::string key_text_;
  std::string value_text_;
  std::set<std::string, std::less<>> known_tables_;
  std::string table_name_;
};

// Makes it a malformed one, which keeps the start of its text.
void spoil(Event& event, std::string reason, std::string_view text = {});

}  // namespace reknit::events
