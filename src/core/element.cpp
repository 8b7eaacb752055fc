#include "core/element.h"

#include "core/value.h"

namespace reknit {

const ElementType& element_type(const Schema& schema, std::string_view element) {
  if (is_edge(element)) return schema[EdgeTypeId{type_of(element)}];
  return schema[VertexTypeId{type_of(element)}];
}

std::string_view leading_element(const Schema& schema, std::string_view bytes) {
  ByteReader in(key_of(bytes));
  if (is_edge(bytes)) {
    const EdgeType& type = schema[EdgeTypeId{type_of(bytes)}];
    take_key(in, schema[type.source]);
    take_key(in, schema[type.target]);
  }
  take_key(in, element_type(schema, bytes));
  return bytes.substr(0, bytes.size() - in.rest().size());
}

std::string_view take_key(ByteReader& in, const ElementType& type) {
  const std::string_view start = in.rest();
  for (std::size_t field = 0; field < type.key.size(); ++field) take_value(in);
  return start.substr(0, start.size() - in.rest().size());
}

std::string_view without_version(const Schema& schema, std::string_view vertex) {
  const VertexType& type = schema[VertexTypeId{type_of(vertex)}];
  if (!type.keeps_versions()) return vertex;
  ByteReader key(key_of(vertex));
  for (std::size_t field = 0; field < type.given_key().size(); ++field) take_value(key);
  return vertex.substr(0, vertex.size() - key.rest().size());
}

EdgeEnds ends_of(const Schema& schema, std::string_view edge) {
  const EdgeType& type = schema[EdgeTypeId{type_of(edge)}];
  ByteReader in(key_of(edge));
  return {make_element(type.source, take_key(in, schema[type.source])),
          make_element(type.target, take_key(in, schema[type.target]))};
}

}  // namespace reknit
