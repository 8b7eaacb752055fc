#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/schema.h"
#include "target/cypher/dialect.h"
#include "target/target.h"

namespace reknit::cypher {

// What a scan of one type fetches, and how that becomes elements. A scan calls a vertex `a`, and
// an edge `e` from `a` to `b`.
class ScanShape {
 public:
  ScanShape(const Dialect& dialect, const Schema& schema, VertexTypeId type);
  ScanShape(const Dialect& dialect, const Schema& schema, EdgeTypeId type);

  const ElementType& type() const { return type_; }
  bool is_of_edges() const { return !ends_.empty(); }
  // "a" or "e".
  std::string_view element() const { return is_of_edges() ? "e" : "a"; }
  // Quoted. The last two are empty for vertices.
  const std::string& source_label() const { return source_label_; }
  const std::string& relation() const { return relation_; }
  const std::string& target_label() const { return target_label_; }
  // A list of the values in the keys of an edge's ends.
  std::string end_keys() const;
  std::size_t end_key_count() const { return ends_.size(); }

  // Takes an element with all its properties, and the values of end_keys(). Sets its key, and takes
  // the key's properties out. Returns false if a vertex lacks its key.
  bool complete(std::span<Value> end_values, StoredElement& element) const;

 private:
  struct EndKey {
    std::string expression;
    const Property* property = nullptr;
  };

  void restore_time(const Property& property, Value& value) const;
  void put_key_value(const Property& property, Value& value, std::string& key) const;
  void add_end(const Dialect& dialect, std::string_view variable, const VertexType& type);

  const ElementType& type_;
  bool has_time_types_;
  std::string source_label_;
  std::string relation_;
  std::string target_label_;
  std::vector<EndKey> ends_;
};

}  // namespace reknit::cypher
