#include <fmt/core.h>
#include <re2/re2.h>

#include "core/archive.h"
#include "manifest/connector_kind.h"

namespace reknit::manifest {
namespace {

constexpr std::uint64_t day_ms = 86'400'000;

std::vector<std::string> read_topics(Fields& fields) {
  const std::vector<Name> topics = fields.names("topics");
  if (topics.empty() && fields.is_sound()) {
    fields.error(fields.where("topics"), "'topics' is empty", "name at least one topic");
  }
  const RE2 allowed("[A-Za-z0-9._-]{1,249}");
  for (const Name& topic : topics) {
    if (RE2::FullMatch(topic.text, allowed)) continue;
    fields.error(topic.where, fmt::format("'{}' is not the name of a topic", topic.text),
                 "list each topic by its name, which has only letters, digits, '.', '_' and '-'");
  }
  return texts_of(topics);
}

ConnectorReading read_kafka_connector(Fields& fields, const ConnectorContext& /*context*/) {
  fields.require("topics group_id");
  fields.choice<bool>("value_encoding", {{"json", true}});
  KafkaConnector kafka{.topics = read_topics(fields), .group = fields.name("group_id").text};
  kafka.starts_at_latest =
      fields.choice<bool>("auto_offset_reset", {{"earliest", false}, {"latest", true}})
          .value_or(false);
  kafka.idle_ms = fields.count("idle_ms", 0, day_ms).value_or(kafka.idle_ms);
  kafka.max_wait_ms = fields.count("max_wait_ms", 0, day_ms);
  kafka.poll_timeout_ms =
      fields.count("poll_timeout_ms", 1, day_ms).value_or(kafka.poll_timeout_ms);
  kafka.includes_headers = fields.flag("include_headers", false);
  kafka.annotations = read_annotations(fields);
  std::string substance =
      pack(kafka.topics, kafka.group, kafka.starts_at_latest, kafka.idle_ms, kafka.max_wait_ms,
           kafka.poll_timeout_ms, kafka.includes_headers, substance_of(kafka.annotations));
  return {std::move(kafka), std::move(substance)};
}

}  // namespace

const ConnectorKind kafka_kind = {
    .name = "kafka",
    .place = Place::kafka_connector,
    .marks = "topics",
    .keys =
        "topics group_id auto_offset_reset value_encoding idle_ms max_wait_ms poll_timeout_ms "
        "include_headers row_annotations",
    .read = read_kafka_connector};

}  // namespace reknit::manifest
