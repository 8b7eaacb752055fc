#include "target/falkordb/bulk_encoder.h"

#include <algorithm>
#include <bit>

#include "core/properties.h"
#include "target/cypher/statements.h"
#include "target/falkordb/dialect.h"

namespace reknit::falkordb {
namespace {

// Redis serves nobody else while it reads a table.
constexpr std::size_t table_bytes = std::size_t{4} << 20;

enum class BulkTag : std::uint8_t { null, boolean, real, text, integer, list };

void put_bulk_tag(std::string& out, BulkTag kind) {
  out.push_back(static_cast<char>(kind));
}

void put_little_endian(std::string& out, std::uint64_t number, std::size_t width = 8) {
  out.append(std::bit_cast<std::array<char, sizeof number>>(htole64(number)).data(), width);
}

void put_terminated(std::string& out, std::string_view text) {
  out.append(text).push_back('\0');
}

std::string table_header(std::string_view name, const std::vector<std::string_view>& properties) {
  std::string out;
  put_terminated(out, name);
  put_little_endian(out, properties.size(), 4);
  for (const std::string_view property : properties) put_terminated(out, property);
  return out;
}

// Returns whether FalkorDB can hold it.
bool put_bulk_value(std::string& out, const Value& value) {
  switch (value.kind) {
    case ValueKind::null:
      put_bulk_tag(out, BulkTag::null);
      return true;
    case ValueKind::boolean:
      put_bulk_tag(out, BulkTag::boolean);
      out.push_back(static_cast<char>(value.integer));
      return true;
    case ValueKind::integer:
      put_bulk_tag(out, BulkTag::integer);
      put_little_endian(out, static_cast<std::uint64_t>(value.integer));
      return true;
    case ValueKind::real:
      put_bulk_tag(out, BulkTag::real);
      put_little_endian(out, std::bit_cast<std::uint64_t>(value.real));
      return true;
    case ValueKind::time:
    case ValueKind::text:
      put_bulk_tag(out, BulkTag::text);
      put_terminated(out, value.text);
      return value.text.find('\0') == std::string::npos;
    case ValueKind::list:
      put_bulk_tag(out, BulkTag::list);
      put_little_endian(out, value.items.size());
      return std::all_of(value.items.begin(), value.items.end(), [&](const Value& item) {
        return item.kind != ValueKind::null && item.kind != ValueKind::list &&
               put_bulk_value(out, item);
      });
  }
  return false;
}

std::vector<PropertyId> properties_with_values(const ElementType& type, cypher::Rows rows) {
  std::vector<bool> has_value(type.properties.size());
  for (const Row& row : rows) {
    for (PropertyReader in(row.patch); in.valid(); in.next()) {
      if (kind_of(in.value()) != ValueKind::null) has_value.at(index_of(in.id())) = true;
    }
  }
  std::vector<PropertyId> ids;
  for (std::size_t index = 0; index < has_value.size(); ++index) {
    if (has_value[index]) ids.push_back(static_cast<PropertyId>(index));
  }
  return ids;
}

constexpr unsigned kind_bit(ValueKind kind) {
  return 1U << static_cast<unsigned>(kind);
}

}  // namespace

BulkTable checkpoint_table(const Checkpoint& checkpoint) {
  std::string out = table_header(cypher::checkpoint_label, {cypher::checkpoint_key, "position"});
  put_bulk_value(out, {.kind = ValueKind::integer, .integer = 1});
  put_bulk_value(out, {.kind = ValueKind::text, .text = cypher::position_of(checkpoint)});
  return {.rows = 1, .bytes = std::move(out)};
}

BulkTable BulkEncoder::encode(const Batch& batch, cypher::Rows rows) {
  BulkTable table{.has_edges = batch.operation == Operation::create_edges};
  if (!table.has_edges && batch.operation != Operation::create_vertices) return table;
  const ElementType& type = table.has_edges
                                ? static_cast<const ElementType&>(schema_[batch.edge_type()])
                                : schema_[batch.vertex_type()];
  // The server would read it as several names.
  if (type.name.find(':') != std::string::npos) return table;

  columns_ = properties_with_values(type, rows);
  std::vector<std::string_view> names;
  names.reserve(type.key.size() + columns_.size());
  for (const PropertyId id : type.key) names.push_back(type.property(id).name);
  for (const PropertyId id : columns_) names.push_back(type.property(id).name);
  table.bytes = table_header(type.name, names);

  for (const Row& row : rows) {
    const std::size_t size = table.bytes.size();
    if (!(table.has_edges ? put_edge(table.bytes, schema_[batch.edge_type()], row)
                          : put_vertex(table.bytes, batch.vertex_type(), row))) {
      table.bytes.resize(size);
      break;
    }
    ++table.rows;
    if (table.bytes.size() >= table_bytes) break;
  }
  return table;
}

bool BulkEncoder::put_vertex(std::string& out, VertexTypeId type, const Row& row) {
  if (!has_distinct_key(type, row.key) || !put_values(out, row)) return false;
  ids_.add(type, row.key);
  return true;
}

bool BulkEncoder::put_edge(std::string& out, const EdgeType& type, Row row) {
  for (const VertexTypeId end : {type.source, type.target}) {
    const auto id = ids_.find(end, cypher::take_key(row.key, schema_[end]));
    if (!id) return false;
    put_little_endian(out, *id);
  }
  return put_values(out, row);
}

// Whether a statement is sure to find this vertex by its key, and no other. The server takes 7
// for 7.0, also in a list, and a time for its text.
bool BulkEncoder::has_distinct_key(VertexTypeId type, std::string_view key) {
  constexpr unsigned numbers = kind_bit(ValueKind::integer) | kind_bit(ValueKind::real);
  constexpr unsigned texts = kind_bit(ValueKind::time) | kind_bit(ValueKind::text);
  constexpr unsigned unsure = kind_bit(ValueKind::null) | kind_bit(ValueKind::list);
  std::vector<unsigned>& fields = key_kinds_[index_of(type)];
  fields.resize(schema_[type].key.size());
  ByteReader in(key);
  for (unsigned& kinds : fields) {
    kinds |= kind_bit(kind_of(take_value(in)));
    if ((kinds & numbers) == numbers || (kinds & texts) == texts || (kinds & unsure) != 0)
      return false;
  }
  return cypher::KeyColumns(dialect, schema_[type], 0).plan_lookup(key);
}

bool BulkEncoder::put_values(std::string& out, const Row& row) {
  const auto put_next = [&](ByteReader& in) {
    read_value(in, value_);
    return put_bulk_value(out, value_);
  };
  for (ByteReader key(row.key); !key.done();) {
    if (!put_next(key)) return false;
  }
  PropertyReader patch(row.patch);
  for (const PropertyId id : columns_) {
    while (patch.valid() && patch.id() < id) patch.next();
    if (!patch.valid() || patch.id() != id) {
      put_bulk_tag(out, BulkTag::null);
    } else if (ByteReader in(patch.value()); !put_next(in)) {
      return false;
    }
  }
  return true;
}

}  // namespace reknit::falkordb
