#include "source/events/postgres/pgoutput.h"

#include <fmt/core.h>

#include "checks.h"
#include "core/packed_nodes.h"
#include "core/values/arena.h"
#include "targets.h"

namespace reknit::fuzz {
namespace {

using events::postgres::Pgoutput;
using tables::ColumnType;

// Each has the table with its place as its id, counted from 1. All have the type 25 in the log.
const std::vector<std::vector<tables::Column>> columns_of_tables = {
    {{"a", ColumnType::text}, {"b", ColumnType::text, true}},
    {{"a", ColumnType::boolean},
     {"b", ColumnType::integer},
     {"c", ColumnType::real},
     {"d", ColumnType::decimal}},
    {{"a", ColumnType::date}, {"b", ColumnType::datetime}, {"c", ColumnType::instant, true}},
    {{"a", ColumnType::json, false, true}, {"b", ColumnType::json, true}}};

std::vector<Pgoutput::Table> followed_tables() {
  std::vector<Pgoutput::Table> tables;
  for (const std::vector<tables::Column>& columns : columns_of_tables) {
    Pgoutput::Table& table = tables.emplace_back();
    table.followed.id = tables.size();
    table.followed.name.name = std::to_string(tables.size());
    table.columns = columns;
    for (const tables::Column& column : columns)
      table.followed.columns.push_back({column.name, "25 -1"});
  }
  tables.back().wanted = {.fields = {"a", "b"}, .shares_resource = true};
  return tables;
}

void require_its_columns(const events::Event& event, const std::string& row) {
  if (row.empty()) return;
  std::vector<Node> nodes;
  unpack_row(row, nodes);
  require_sound(nodes.front());
  std::string names;
  std::string expected;
  for (const Node& field : Children(nodes.front())) names += field.name;
  for (const tables::Column& column : columns_of_tables.at(std::stoul(event.table.name) - 1))
    expected += column.name;
  require_equal(names, expected, "a row has its table's columns");
}

// Inserts it into the first table, as a text and as the item of an array.
void require_text_comes_back(Pgoutput& decoder, std::string_view value) {
  using namespace std::string_view_literals;
  std::string array = "{NULL,\"";
  for (const char byte : value) array.append(byte == '"' || byte == '\\' ? 1 : 0, '\\') += byte;
  array += "\"}";
  std::string insert("I\0\0\0\1N\0\2"sv);
  for (const std::string_view cell : {value, std::string_view(array)}) {
    put_fixed(insert += 't', cell.size(), 4);
    insert += cell;
  }
  events::Pack pack;
  decoder.read("R\0\0\0\1\0\0d\0\2\0a\0\0\0\0\x19\xff\xff\xff\xff\0b\0\0\0\0\x19\xff\xff\xff\xff"sv,
               0, pack);
  decoder.read(insert, 0, pack);
  const Value text{.kind = ValueKind::text, .text = std::string(value)};
  std::string expected;
  put_field(expected, "a", text);
  put_field(expected, "b", Value{.kind = ValueKind::list, .items = {Value(), text}});
  require_equal(pack.events.at(0).after, expected, "any text comes back from an insert");
}

}  // namespace

bool try_pgoutput(std::string_view input) {
  static const std::vector<Pgoutput::Table> tables = followed_tables();
  Pgoutput decoder(tables);
  events::Pack pack{.position = {.overlap_end = 1}};
  bool is_clean = true;
  for (ByteReader in(input); in.rest().size() >= 2;) {
    const std::size_t size = in.fixed(2);
    const std::string_view bytes = in.take(std::min(size, in.rest().size()));
    // In memory of its own, a read past its end is seen.
    const std::vector<char> message(bytes.begin(), bytes.end());
    try {
      const auto read = [&] { decoder.read({message.data(), message.size()}, 1, pack); };
      if (!refusal_of(ErrorKind::source, read).empty()) is_clean = false;
    } catch (const events::postgres::NeedsSnapshot&) {
      is_clean = false;
    }
  }
  for (const events::Event& event : pack.events) {
    using enum events::Event::Kind;
    if (event.kind == malformed) is_clean = false;
    require(!event.after.empty() || (event.kind != create && event.kind != update),
            "an insert or an update has its row");
    require(!event.before.empty() || event.kind != remove, "a delete has its key");
    require_its_columns(event, event.before);
    require_its_columns(event, event.after);
  }
  require_text_comes_back(decoder, input);
  return is_clean;
}

}  // namespace reknit::fuzz
