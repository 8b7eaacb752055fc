#include "target/falkordb/zero_keys.h"

#include <fmt/format.h>

#include <algorithm>

#include "target/falkordb/dialect.h"

namespace reknit::falkordb {
namespace {

bool is_zero(std::string_view packed) {
  const ValueKind kind = kind_of(packed);
  if (kind != ValueKind::integer && kind != ValueKind::real && kind != ValueKind::boolean)
    return false;
  Value value;
  ByteReader in(packed);
  read_value(in, value);
  return kind == ValueKind::real ? value.real == 0 : value.integer == 0;
}

}  // namespace

void ZeroKeys::make_findable(const Schema& schema, const Chunk& chunk) {
  for (const Batch& batch : chunk) {
    for (Row row : batch.rows) {
      if (!is_on_edges(batch.operation)) {
        check(schema, batch.vertex_type(), row.key);
        continue;
      }
      check(schema, schema[batch.edge_type()].source, row.key);
      check(schema, schema[batch.edge_type()].target, row.key);
    }
  }
}

// Takes one key of the type.
void ZeroKeys::check(const Schema& schema, VertexTypeId type, std::string_view& key) {
  const std::string& label = schema[type].name;
  ByteReader in(key);
  for (const PropertyId id : schema[type].key) {
    if (!is_zero(take_value(in)) || sound_.contains({type, id})) continue;
    const std::string& field = schema[type].property(id).name;
    if (!finds_zero(label, field)) {
      if (!rebuild_index(label)) {
        throw ContentRefused(fmt::format(
            "FalkorDB's index on {} has stopped finding 0; drop all its indexes and constraints, "
            "and make them again",
            label));
      }
      await_indexes_(schema);
    }
    sound_.insert({type, id});
  }
  key = in.rest();
}

bool ZeroKeys::finds_zero(const std::string& label, const std::string& field) {
  const std::string match = fmt::format("OPTIONAL MATCH (n:{}) WHERE n.{} = 0",
                                        dialect.quote(label), dialect.quote(field));
  const auto found = client_.read_one({match + " WITH n LIMIT 1 RETURN count(n)"});
  if (!found || found->at(0).integer > 0) return true;
  // Whether there is none or it is not found takes a node that nobody sees.
  client_.send_write({fmt::format(
      "CREATE (probe:{} {{{}: 0}}) WITH probe {} WITH probe, count(n) AS found DELETE probe "
      "RETURN found",
      dialect.quote(label), dialect.quote(field), match)});
  return client_.receive_one().at(0).integer > 0;
}

// The fault lasts as long as the label has any index. Only range indexes can be made again as
// they were.
bool ZeroKeys::rebuild_index(const std::string& label) {
  const auto parameters = dialect.new_parameters();
  parameters->name("label");
  parameters->text(label);
  const std::string given = parameters->finish();
  const std::string_view is_its = "WHERE label = $label AND entitytype = 'NODE'";
  const auto constraints = client_.read_one(
      {fmt::format("CALL db.constraints() YIELD type, label, entitytype {} AND type = 'UNIQUE' "
                   "RETURN count(label)",
                   is_its),
       given});
  const auto index = client_.read_one(
      {fmt::format(
           "CALL db.indexes() YIELD label, entitytype, properties, types {} "
           "UNWIND properties AS name "
           "RETURN collect(name), sum(CASE types[name] WHEN ['RANGE'] THEN 0 ELSE 1 END) > 0",
           is_its),
       given});
  if (!constraints || !index || constraints->at(0).integer > 0 || index->at(1).integer != 0)
    return false;
  std::vector<std::string> fields;
  for (const Value& name : index->at(0).items) fields.push_back(name.text);
  const auto is_unquotable = [](const std::string& name) {
    return name.find_first_of(dialect.refused_in_names) != std::string::npos;
  };
  if (std::any_of(fields.begin(), fields.end(), is_unquotable)) return false;
  client_.remake_indexes(label, fields);
  return true;
}

}  // namespace reknit::falkordb
