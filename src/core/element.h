#pragma once

#include <string>
#include <string_view>

#include "core/bytes.h"
#include "core/schema.h"

// An element is a vertex or an edge, named by its kind, its type and its packed key. No name is a
// prefix of another, and vertices sort before edges.
namespace reknit {

inline constexpr char edge_id_mark = 1;  // What a record claims in place of an edge that has an id.
inline constexpr char vertex_mark = 2;
inline constexpr char edge_mark = 3;
inline constexpr std::size_t element_prefix_size = 3;

inline void begin_element(std::string& out, VertexTypeId type) {
  out.push_back(vertex_mark);
  put_fixed(out, index_of(type), 2);
}

inline void begin_element(std::string& out, EdgeTypeId type) {
  out.push_back(edge_mark);
  put_fixed(out, index_of(type), 2);
}

// With no key, the prefix of all elements of the type.
template <typename TypeId>
std::string make_element(TypeId type, std::string_view key = {}) {
  std::string element;
  begin_element(element, type);
  return element.append(key);
}

inline bool is_vertex(std::string_view element) {
  return element.front() == vertex_mark;
}

inline bool is_edge(std::string_view element) {
  return element.front() == edge_mark;
}

inline std::uint16_t type_of(std::string_view element) {
  return static_cast<std::uint16_t>(ByteReader(element.substr(1)).fixed(2));
}

inline std::string_view key_of(std::string_view element) {
  return element.substr(element_prefix_size);
}

const ElementType& element_type(const Schema& schema, std::string_view element);

// The element with which these bytes start.
std::string_view leading_element(const Schema& schema, std::string_view bytes);

// Takes the packed values of one key of this type.
std::string_view take_key(ByteReader& in, const ElementType& type);

// The start of a vertex that all its versions share. Of other types, the vertex itself.
std::string_view without_version(const Schema& schema, std::string_view vertex);

struct EdgeEnds {
  std::string source;
  std::string target;
};

EdgeEnds ends_of(const Schema& schema, std::string_view edge);

}  // namespace reknit
