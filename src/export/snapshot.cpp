#include "export/snapshot.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "core/element.h"
#include "core/text.h"
#include "reknit/error.h"

namespace reknit::exporting {
namespace {

constexpr int table_index_size = 4;
constexpr std::size_t listed_refusals = 100;

bool is_letter(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

void put_escape(std::string& out, char byte) {
  out += fmt::format("_{:02X}", static_cast<std::uint8_t>(byte));
}

std::string describe(const Table& table) {
  return table.is_edge ? fmt::format("{}-[{}]->{}", table.source, table.name, table.target)
                       : table.name;
}

// The fields of a vertex's key, or of an edge's identity.
NamedValues key_fields(const Schema& schema, std::string_view element) {
  ByteReader in(key_of(element));
  if (is_edge(element)) {
    const EdgeType& edge = schema[EdgeTypeId{type_of(element)}];
    take_key(in, schema[edge.source]);
    take_key(in, schema[edge.target]);
  }
  const ElementType& type = element_type(schema, element);
  NamedValues fields;
  for (const PropertyId id : type.key) {
    read_value(in, fields.emplace_back(type.property(id).name, Value()).second);
  }
  return fields;
}

// A target that has no type for times gives those in a list back as text.
void restore_times(const ElementType& type, const std::string& name, Value& value) {
  if (value.items.empty()) return;
  const std::optional<PropertyId> id = type.find_property(name);
  if (!id || type.property(*id).item_type != PropertyType::datetime) return;
  for (Value& item : value.items) {
    if (item.kind == ValueKind::text) item.kind = ValueKind::time;
  }
}

}  // namespace

std::string as_token(std::string_view text) {
  std::string token;
  for (const char byte : text) {
    if (is_letter(byte) || (byte >= '0' && byte <= '9') || byte == '-' || byte == '.') {
      token.push_back(byte);
    } else {
      put_escape(token, byte);
    }
  }
  return token;
}

Snapshot::Snapshot(const Schema& schema, Scratch& scratch, Format& format, bool skips_unfit)
    : schema_(schema),
      scratch_(scratch),
      format_(format),
      skips_unfit_(skips_unfit),
      elements_(scratch),
      ids_(scratch) {
  // Type ids tell the ledger's history, so the order comes from the names.
  std::map<std::tuple<bool, std::string, std::string, std::string>, std::string> prefixes;
  for_each_type(schema, [&](auto id) {
    const std::string prefix = make_element(id);
    const std::string& name = schema[id].name;
    if (!is_edge(prefix)) {
      prefixes[{false, name, "", ""}] = prefix;
      return;
    }
    const EdgeType& edge = schema[EdgeTypeId{type_of(prefix)}];
    prefixes[{true, name, schema[edge.source].name, schema[edge.target].name}] = prefix;
  });
  for (const auto& [names, prefix] : prefixes) {
    table_of_[prefix] = tables_.size();
    const auto& [holds_edges, name, source, target] = names;
    tables_.push_back({holds_edges, name, source, target});
  }
}

// As in "Order:7" and "Seat:A:12".
std::string Snapshot::vertex_id(std::string_view vertex) const {
  std::string id = as_token(element_type(schema_, vertex).name);
  Value value;
  for (ByteReader in(key_of(vertex)); !in.done();) {
    read_value(in, value);
    id.push_back(':');
    std::string spelling;
    put_scalar(spelling, value);
    // Text must not read as the number with the same digits.
    if (value.kind == ValueKind::text && !spelling.empty() && !is_letter(spelling.front())) {
      put_escape(id, spelling.front());
      spelling.erase(0, 1);
    }
    id += as_token(spelling);
  }
  return id;
}

void Snapshot::add(std::string_view element, NamedValues properties) {
  const std::size_t index = table_of_.find(element.substr(0, element_prefix_size))->second;
  Table& table = tables_[index];
  ++table.size;
  std::string order;
  put_fixed(order, index, table_index_size);

  std::string ids;
  const auto add_id = [&](std::string_view vertex, std::string_view edge_table) {
    const std::string id = vertex_id(vertex);
    put_sized(ids, id);
    ids_.add(id, edge_table);
  };
  if (table.is_edge) {
    const EdgeEnds ends = ends_of(schema_, element);
    add_id(ends.source, order);
    add_id(ends.target, order);
  } else {
    add_id(element, {});
  }

  const ElementType& type = element_type(schema_, element);
  for (auto& field : key_fields(schema_, element)) properties.push_back(std::move(field));
  std::sort(properties.begin(), properties.end(),
            [](const auto& left, const auto& right) { return left.first < right.first; });
  // The properties are part of the order, for the parallel edges that others may have added.
  put_text(order, key_of(element));
  for (auto& [name, value] : properties) {
    if (name == sync_hash_name || value.kind == ValueKind::null) continue;
    restore_times(type, name, value);
    const std::string_view flaw = format_.admit_property(name, value, table.is_edge);
    if (flaw.empty()) {
      table.columns[name].insert(form_of(value));
      put_sized(order, name);
      put_value(order, value);
    } else {
      const std::optional<PropertyId> id = type.find_property(name);
      const bool is_key = id && type.is_key(*id);
      ++(is_key ? faults_ : unfit_)[fmt::format("{}, {} '{}': {}", describe(table),
                                                is_key ? "key" : "property", name, flaw)];
    }
  }
  elements_.add(order, ids);
}

// Either would make an importer fail, or merge or invent a vertex.
void Snapshot::check_ends() {
  for (SortedReader ids = ids_.read(); ids.valid();) {
    const std::string id(ids.key());
    std::uint64_t vertices = 0;
    std::map<std::size_t, std::uint64_t> ends;
    for (; ids.valid() && ids.key() == id; ids.next()) {
      ++(ids.value().empty() ? vertices : ends[ByteReader(ids.value()).fixed(table_index_size)]);
    }
    if (vertices > 1) {
      const auto table = std::find_if(tables_.begin(), tables_.end(), [&](const Table& known) {
        return id.starts_with(as_token(known.name) + ":");
      });
      ++faults_[describe(*table) + ": several vertices have one key"];
    }
    if (vertices > 0) continue;
    for (const auto& [index, count] : ends) {
      faults_[describe(tables_[index]) + ": an edge's end is not in the graph"] += count;
    }
  }
  ids_.clear();
}

std::vector<std::string> Snapshot::check() {
  check_ends();
  for (const Table& table : tables_) {
    const std::string_view flaw = table.size > 0 ? format_.admit_type(table.name) : "";
    if (!flaw.empty()) faults_[fmt::format("{}: {}", describe(table), flaw)] = table.size;
  }
  std::vector<std::string> findings;
  for (const Tally* tally : {&faults_, &unfit_}) {
    for (const auto& [what, count] : *tally) {
      findings.push_back(fmt::format("{} ({})", what, counted(count, "time")));
    }
  }
  if (faults_.empty() && (unfit_.empty() || skips_unfit_)) return findings;

  std::string message = fmt::format("{} cannot carry all of this graph:", format_.name());
  for (std::size_t index = 0; index < std::min(findings.size(), listed_refusals); ++index) {
    message += "\n  " + findings[index];
  }
  if (findings.size() > listed_refusals) {
    message += fmt::format("\n  and {} more", findings.size() - listed_refusals);
  }
  throw Error(ErrorKind::guard, message,
              faults_.empty()
                  ? "--skip-unfit leaves these values out; `dump` shows them"
                  : "try the other format, or `verify` to find what others changed in the target");
}

ExportSummary Snapshot::summary() const {
  ExportSummary summary{.import_command = format_.import_command()};
  for (const Table& table : tables_) {
    (table.is_edge ? summary.edges : summary.vertices) += table.size;
  }
  for (const auto& [what, count] : unfit_) summary.skipped_values += count;
  return summary;
}

void Snapshot::read(const Table& table, const std::function<void(const Entry&)>& visit) {
  if (!reader_) reader_.emplace(elements_.read());
  Entry entry;
  for (std::uint64_t count = 0; count < table.size; ++count, reader_->next()) {
    ByteReader ids(reader_->value());
    entry.id = ids.sized();
    if (table.is_edge) entry.target_id = ids.sized();
    ByteReader in(reader_->key().substr(table_index_size));
    take_value(in);
    entry.properties.clear();
    while (!in.done()) {
      const std::string_view name = in.sized();
      read_value(in, entry.properties.emplace_back(name, Value()).second);
    }
    visit(entry);
  }
}

}  // namespace reknit::exporting
