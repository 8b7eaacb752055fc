#include "source/events/json_events.h"

#include <algorithm>

#include "core/archive.h"
#include "core/hash.h"
#include "core/values/arena.h"
#include "core/values/encodings.h"
#include "source/text/record_parser.h"

namespace reknit::events {
namespace {

using Kind = Event::Kind;

struct Unwrapped {
  const Node* payload = nullptr;
  const Node* schema = nullptr;
};

Unwrapped unwrapped(const Node* value) {
  if (value == nullptr || !value->has_fields()) return {value};
  const Node* payload = child_named(*value, "payload");
  const Node* schema = child_named(*value, "schema");
  if (payload == nullptr) return {value};
  // A key may have a column of that name.
  const bool is_wrapper =
      payload->has_fields() || (schema != nullptr && payload->kind == NodeKind::null);
  return is_wrapper ? Unwrapped{payload, object_in(value, "schema")} : Unwrapped{value};
}

std::uint64_t number_in(std::string_view digits) {
  const Node number = decimal_node(digits);
  return number.kind == NodeKind::integer && number.integer > 0 ? number.integer : 0;
}

// A binlog's number and a place in it, as one number that rises.
std::uint64_t place_in_binlog(std::string_view file, std::uint64_t place) {
  constexpr int place_bits = 36;
  return number_in(file.substr(file.rfind('.') + 1)) << place_bits | place;
}

// PostgreSQL's ids are xid:lsn, with the LSN of each event, and MySQL's are GTIDs or else
// file=NAME,pos=PLACE. Returns whether it is PostgreSQL's.
bool read_transaction_id(std::string_view id, Event& event) {
  event.transaction = id;
  if (const std::size_t place = id.find(",pos="); id.starts_with("file=") && place != id.npos) {
    event.series = "binlog";
    event.rank = place_in_binlog(id.substr(0, place), number_in(id.substr(id.rfind('=') + 1)));
    return false;
  }
  const std::size_t colon = id.rfind(':');
  if (colon == id.npos) return false;
  const bool is_postgres = number_in(id.substr(0, colon)) > 0;
  if (is_postgres) event.transaction.resize(colon);
  event.series = is_postgres ? "" : id.substr(0, colon);
  if (!is_postgres || event.kind == Kind::commit) event.rank = number_in(id.substr(colon + 1));
  return is_postgres;
}

void read_commit(const Node& marker, Event& event) {
  event.kind = Kind::commit;
  event.order = count_in(&marker, "event_count");
  const bool is_postgres = read_transaction_id(text_in(&marker, "id"), event);
  if (event.transaction.empty()) return spoil(event, "the END of a transaction has no `id`");
  const Node* collections = child_named(marker, "data_collections");
  if (collections == nullptr) return;
  for (const Node& collection : Children(*collections)) {
    const std::string_view name = text_in(&collection, "data_collection");
    const std::size_t dot = is_postgres ? name.find('.') : name.rfind('.');
    TableCount& count = event.counts.emplace_back();
    count.table.name = name.substr(dot + 1);
    if (is_postgres && dot != name.npos) count.table.schema = name.substr(0, dot);
    count.events = count_in(&collection, "event_count");
  }
}

void read_source(const Node* source, const Envelope& envelope, Event& event) {
  event.table.schema = text_in(source, "schema");
  event.table.database = text_in(source, "db");
  event.table.name = text_in(source, "table");
  if (event.table.name.empty())
    event.table.name = envelope.topic.substr(envelope.topic.rfind('.') + 1);
  event.committed_ms = count_in(source, "ts_ms");
  const std::string_view binlog = text_in(source, "file");
  event.log_position =
      binlog.empty() ? count_in(source, "lsn") : place_in_binlog(binlog, count_in(source, "pos"));
  event.identity = hash_of(
      event.log_position != 0
          ? pack(event.log_position, count_in(source, "row"), event.order)
          : pack(envelope.partition, envelope.offset.value_or(event.line), event.committed_ms));
}

TableFacts facts_of(const Node* key, const Node* row_schema) {
  TableFacts facts;
  if (key != nullptr) {
    for (const Node& column : Children(*key)) facts.primary_key.emplace_back(column.name);
  }
  const Node* columns = row_schema != nullptr ? child_named(*row_schema, "fields") : nullptr;
  if (columns == nullptr) return facts;
  for (const Node& column : Children(*columns))
    facts.column_types.emplace_back(text_in(&column, "field"), property_type_of(column));
  return facts;
}

const Node* read_padded(JsonReader& reader, std::string_view text, std::string& buffer,
                        std::string& problem) {
  buffer.assign(text).append(RecordParser::padding_bytes, ' ');
  return reader.read({buffer.data(), text.size()}, problem);
}

}  // namespace

void spoil(Event& event, std::string reason, std::string_view text) {
  constexpr std::size_t kept_bytes = 1000;
  event.kind = Kind::malformed;
  event.rejection = {.reason = std::move(reason), .value = std::string(text.substr(0, kept_bytes))};
  for (char& letter : event.rejection.value) {
    if ((letter & 0x80) != 0) letter = '?';  // It may be no UTF-8.
  }
}

void JsonEvents::read(const Node& value, const Envelope& envelope, Event& event, Pack& pack) {
  event.partition = envelope.partition;
  const auto [payload, schema] = unwrapped(&value);
  if (payload->kind == NodeKind::null) return;
  if (!payload->has_fields()) return spoil(event, "an event must be a JSON object");
  if (child_named(*payload, "op") != nullptr)
    return read_change(*payload, schema, envelope, event, pack);

  const std::string_view status = text_in(payload, "status");
  if (status == "END") return read_commit(*payload, event);
  const bool is_heartbeat = payload->size == 2 && count_in(payload, "ts_ms") > 0;
  if (status == "BEGIN" || is_heartbeat || child_named(*payload, "ddl") != nullptr) return;
  spoil(event,
        "the event has no `op`; send whole events, with `op`, `before`, `after` and `source`, and "
        "not the rows alone");
}

void JsonEvents::read_change(const Node& payload, const Node* schema, const Envelope& envelope,
                             Event& event, Pack& pack) {
  const std::string_view op = text_in(&payload, "op");
  event.kind = op == "c"   ? Kind::create
               : op == "u" ? Kind::update
               : op == "d" ? Kind::remove
               : op == "r" ? Kind::snapshot
               : op == "t" ? Kind::truncate
                           : Kind::noise;
  const Node* transaction = object_in(&payload, "transaction");
  event.order = count_in(transaction, "total_order");
  if (event.order > 0) read_transaction_id(text_in(transaction, "id"), event);
  const Node* source = object_in(&payload, "source");
  read_source(source, envelope, event);
  if (op == "m" || op == "t") return;
  if (event.kind == Kind::noise) return spoil(event, "`op` must be c, r, u, d or t");

  const bool is_from_postgres = text_in(source, "connector") == "postgresql";
  const Node* row_schema = schema_of_field(schema, "after");
  auto [key, key_schema] = unwrapped(envelope.key);
  if (key != nullptr && !key->has_fields()) key = nullptr;
  if (const Node* before = child_named(payload, "before");
      before != nullptr && before->kind != NodeKind::null) {
    // To pass over it would hide a changed key.
    if (!before->has_fields()) return spoil(event, "`before` must be an object, or null");
    rows_.put_row(event.before, *before, row_schema, is_from_postgres);
  }
  if (event.kind == Kind::remove) {
    if (key != nullptr && event.before.empty())
      rows_.put_row(event.before, *key, key_schema, is_from_postgres);
    if (event.before.empty()) return spoil(event, "a delete needs the row's key in `before`");
  } else if (const Node* after = object_in(&payload, "after")) {
    rows_.put_row(event.after, *after, row_schema, is_from_postgres);
  } else {
    return spoil(event, "the event needs its row, as an object in `after`");
  }

  table_name_.assign(event.table.schema).append(".").append(event.table.name);
  if (known_tables_.contains(table_name_)) return;
  known_tables_.insert(table_name_);
  pack.new_tables.emplace_back(event.table, facts_of(key, row_schema));
}

void JsonEvents::read_text(std::optional<std::string_view> key,
                           std::optional<std::string_view> value, Envelope envelope, Event& event,
                           Pack& pack) {
  event.partition = envelope.partition;
  if (!value) return;
  std::string problem;
  if (key) envelope.key = read_padded(*keys_, *key, key_text_, problem);
  if (const Node* root = read_padded(*values_, *value, value_text_, problem))
    return read(*root, envelope, event, pack);
  spoil(event,
        value->starts_with('\0')
            ? "the value is in a schema registry's format; set Debezium's `value.converter` to "
              "JsonConverter"
            : "the value is not JSON: " + problem,
        *value);
}

Envelope JsonEvents::read_any(const Node& value, Event& event, Pack& pack) {
  Envelope envelope{.topic = text_in(&value, "topic")};
  const Node* inner = value.has_fields() ? child_named(value, "value") : nullptr;
  if (inner == nullptr && !envelope.topic.empty()) inner = child_named(value, "payload");  // kcat's
  if (inner == nullptr || child_named(value, "op") != nullptr) {
    read(value, {}, event, pack);
    return {};
  }
  const Node* offset = child_named(value, "offset");
  if (!envelope.topic.empty() && offset != nullptr && offset->kind == NodeKind::integer &&
      offset->integer >= 0) {
    envelope.partition.append(envelope.topic).append("/");
    envelope.partition += std::to_string(count_in(&value, "partition"));
    envelope.offset = offset->integer;
  }
  envelope.key = child_named(value, "key");
  if (inner->kind == NodeKind::text) {
    const std::string_view key = text_in(&value, "key");
    read_text(key.empty() ? std::nullopt : std::optional(key), inner->text, envelope, event, pack);
  } else {
    read(*inner, envelope, event, pack);
  }
  return envelope;
}

}  // namespace reknit::events
