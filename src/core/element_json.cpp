#include "core/element_json.h"

#include <algorithm>
#include <map>

#include "core/lookup.h"
#include "core/properties.h"

namespace reknit {
namespace {

void take_named(ByteReader& in, const ElementType& type, const std::vector<PropertyId>& fields,
                NamedValues& values) {
  for (const PropertyId id : fields) {
    read_value(in, values.emplace_back(type.property(id).name, Value()).second);
  }
}

void put_sorted(std::string& out, NamedValues values, int digits) {
  std::sort(values.begin(), values.end(),
            [](const auto& left, const auto& right) { return left.first < right.first; });
  JsonObject object(out);
  for (const auto& [name, value] : values) {
    if (value.kind != ValueKind::null) put_json_value(object.field(name), value, digits);
  }
  object.close();
}

void put_vertex(JsonObject& object, const Schema& schema, std::string_view vertex, int digits) {
  const ElementType& type = element_type(schema, vertex);
  ByteReader in(key_of(vertex));
  NamedValues key;
  take_named(in, type, type.key, key);
  object.text("vertex", type.name);
  put_sorted(object.field("key"), std::move(key), digits);
}

}  // namespace

std::string key_json(const Schema& schema, std::string_view vertex) {
  const ElementType& type = element_type(schema, vertex);
  const std::vector<PropertyId>& fields =
      is_lookup(vertex) ? parts_of_lookup(schema, vertex).lookup.fields : type.key;
  ByteReader in(is_lookup(vertex) ? parts_of_lookup(schema, vertex).values : key_of(vertex));
  NamedValues key;
  take_named(in, type, fields, key);
  for (std::size_t index = 0; index < key.size(); ++index) {
    if (type.property(fields[index]).is_sensitive)
      key[index].second = {.kind = ValueKind::text, .text = "***"};
  }
  std::string json;
  put_sorted(json, std::move(key), all_digits);
  return json;
}

std::string describe_element(const Schema& schema, std::string_view element) {
  const std::string& name = element_type(schema, element).name;
  if (!is_edge(element)) return name + " " + key_json(schema, element);
  const EdgeEnds ends = ends_of(schema, element);
  return describe_element(schema, ends.source) + " -[" + name + "]-> " +
         describe_element(schema, ends.target);
}

void put_element_fields(JsonObject& line, const Schema& schema, std::string_view element,
                        NamedValues properties, int digits) {
  if (is_edge(element)) {
    const ElementType& type = element_type(schema, element);
    const EdgeEnds ends = ends_of(schema, element);
    line.text("edge", type.name);
    for (const auto& [name, vertex] : {std::pair{"source", ends.source}, {"target", ends.target}}) {
      JsonObject end(line.field(name));
      put_vertex(end, schema, vertex, digits);
      end.close();
    }
    ByteReader identity(key_of(element));
    identity.take(key_of(ends.source).size() + key_of(ends.target).size());
    take_named(identity, type, type.key, properties);
  } else {
    put_vertex(line, schema, element, digits);
  }
  put_properties(line.field("properties"), std::move(properties), digits);
}

void put_properties(std::string& out, NamedValues properties, int digits) {
  std::erase_if(properties, [](const auto& property) { return property.first == sync_hash_name; });
  put_sorted(out, std::move(properties), digits);
}

std::string pack_declared(const ElementType& type, const NamedValues& properties) {
  std::map<PropertyId, const Value*> declared;
  for (const auto& [name, value] : properties) {
    if (const auto id = type.find_property(name)) declared[*id] = &value;
  }
  std::string packed;
  for (const auto& [id, value] : declared) {
    put_property(packed, id, {});
    put_value(packed, *value);
  }
  return packed;
}

NamedValues name_properties(const ElementType& type, std::string_view packed) {
  NamedValues values;
  for (PropertyReader property(packed); property.valid(); property.next()) {
    ByteReader in(property.value());
    read_value(in, values.emplace_back(type.property(property.id()).name, Value()).second);
  }
  return values;
}

}  // namespace reknit
