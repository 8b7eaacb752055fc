#include "source/kafka/message_block.h"

#include <fmt/core.h>

#include <deque>

#include "core/bytes.h"
#include "core/hash.h"
#include "core/limits.h"
#include "source/added_fields.h"
#include "source/text/json_text.h"
#include "source/text/json_value.h"
#include "source/text/record_parser.h"

namespace reknit {
namespace {

using Bytes = KafkaMessage::Bytes;

void put_bytes(std::string& out, const Bytes& bytes) {
  put_varint(out, bytes ? bytes->size() + 1 : 0);
  if (bytes) out.append(*bytes);
}

Bytes take_bytes(ByteReader& in) {
  const std::uint64_t size = in.varint();
  return size == 0 ? Bytes() : in.take(size - 1);
}

// Gives each message the fields that say where it came from.
class MessageParser {
 public:
  MessageParser(const KafkaConnector& kafka, const Partition& partition, RecordSink& sink)
      : kafka_(kafka), partition_(partition), sink_(sink) {}

  void parse(std::uint64_t offset, ByteReader in) {
    const Bytes key = take_bytes(in);
    const Bytes value = take_bytes(in);
    if (!value) return sink_.ignore(offset);
    if (value->size() > limits::record_bytes) {
      return reject_text(sink_, {.line = offset}, *value,
                         fmt::format("the message is over {} MiB", limits::record_bytes >> 20));
    }
    std::string problem;
    const Node* root = json_->read(*value, problem);
    if (root == nullptr || !root->has_fields()) {
      return reject_text(sink_, {.line = offset}, *value,
                         root == nullptr ? "the message cannot be read as JSON: " + problem
                                         : "the message is not a JSON object");
    }
    spellings_.clear();
    origin_.clear();
    origin_.add("_kafka_topic", text_of(partition_.topic));
    origin_.add_integer("_kafka_partition", partition_.number);
    origin_.add_integer("_kafka_offset", static_cast<std::int64_t>(offset));
    origin_.add("_kafka_key", text_of(key));
    if (kafka_.includes_headers) {
      headers_.clear();
      while (!in.done()) {
        const Node name = text_of(take_bytes(in));
        headers_.add(name.text, text_of(take_bytes(in)));
      }
      origin_.add("_kafka_headers", headers_.root());
    }
    sink_.accept(
        {merge_fields({&origin_.root(), root, &kafka_.annotations.node()}, room_), offset});
  }

 private:
  Node text_of(const Bytes& bytes) {
    if (!bytes) return {};
    if (is_text(*bytes)) return {.kind = NodeKind::text, .text = *bytes};
    return {.kind = NodeKind::text, .text = spellings_.emplace_back("0x" + to_hex(*bytes))};
  }

  const KafkaConnector& kafka_;
  const Partition& partition_;
  RecordSink& sink_;
  std::unique_ptr<JsonReader> json_ = make_json_reader();
  AddedFields origin_;
  AddedFields headers_;
  std::deque<std::string> spellings_;
  std::vector<Node> room_;
};

}  // namespace

void pack_message(const KafkaMessage& message, bool with_headers, std::string& out) {
  out.clear();
  put_bytes(out, message.key);
  put_bytes(out, message.value);
  if (!with_headers) return;
  for (const auto& [name, value] : message.headers) {
    put_bytes(out, name);
    put_bytes(out, value);
  }
}

Bytes key_of_packed(std::string_view packed) {
  ByteReader in(packed);
  return take_bytes(in);
}

MessageBlock::MessageBlock(const KafkaConnector& kafka, Partition partition)
    : kafka_(kafka), partition_(std::move(partition)) {
  origin = partition_.name();
}

void MessageBlock::add(std::int64_t offset, std::string_view packed, bool is_withdrawn) {
  put_varint(bytes_, offset);
  put_sized(bytes_, is_withdrawn ? "" : packed);
  source_bytes += packed.size();
}

void MessageBlock::parse(RecordSink& sink) {
  const std::size_t size = bytes_.size();
  bytes_.append(RecordParser::padding_bytes, ' ');
  MessageParser parser(kafka_, partition_, sink);
  for (ByteReader in({bytes_.data(), size}); !in.done();) {
    const std::uint64_t offset = in.varint();
    const std::string_view packed = in.sized();
    if (packed.empty()) {
      sink.ignore(offset);
    } else {
      parser.parse(offset, ByteReader(packed));
    }
  }
}

}  // namespace reknit
