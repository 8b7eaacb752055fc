#include "manifest/rgmapping/table_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/functions/unicode.h"
#include "core/table_connector.h"
#include "core/text.h"

namespace reknit::manifest::rgmapping {
namespace {

class Speller {
 public:
  explicit Speller(Problems& problems) : problems_(problems) {}

  void respell(ElementTable& element) {
    const std::string schema = element.schema ? element.schema.text : std::string(default_schema);
    table_ = &tables_.try_emplace(folded(element.table.text), Table{element.table, schema})
                  .first->second;
    if (folded(table_->schema) != folded(schema)) {
      problems_.error(element.table.where,
                      fmt::format("the table '{}' on line {} is in another schema",
                                  table_->name.text, table_->name.where.line),
                      "a table's name must be unique in a mapping; read one through a view");
    }
    element.table.text = table_->name.text;
    respell(element.key);
    for (MappedColumn& mapped : element.properties) respell(mapped.column);
  }

  void respell(EdgeTable& edge) {
    respell(static_cast<ElementTable&>(edge));
    respell(edge.source.columns);
    respell(edge.target.columns);
  }

 private:
  struct Table {
    Name name;
    std::string schema;
    std::map<std::string, std::string> columns;
  };

  void respell(Name& column) {
    column.text = table_->columns.try_emplace(folded(column.text), column.text).first->second;
  }

  void respell(Names& key) {
    for (Name& column : key) {
      respell(column);
      const Name* first = find_name(key, column.text);
      if (first != &column) problems_.repeated(column, "the column", first->where);
    }
  }

  Problems& problems_;
  std::map<std::string, Table> tables_;
  Table* table_ = nullptr;
};

bool align_end(End& end, const ElementTable& vertex, Problems& problems) {
  const Names& key = vertex.key;
  if (key.empty()) return true;
  const std::size_t referenced = end.referenced.empty() ? key.size() : end.referenced.size();
  if (end.columns.size() != referenced) {
    problems.error(
        end.where,
        fmt::format("this end has {}, and refers to {} of {}",
                    counted(end.columns.size(), "column"), referenced, vertex.label.text),
        "give one column for each of the key's, in the same order");
    return false;
  }
  if (end.referenced.empty()) return true;
  Names ordered;
  for (const Name& column : key) {
    if (const Name* found = find_name(end.referenced, column.text))
      ordered.push_back(end.columns[found - end.referenced.data()]);
  }
  if (ordered.size() != key.size() || referenced != key.size()) {
    problems.error(
        end.referenced.front().where,
        fmt::format("these columns are not the key of {}", vertex.label.text),
        fmt::format("an end is found by its key, which is on line {}", key.front().where.line));
    return false;
  }
  end.columns = std::move(ordered);
  end.referenced.clear();
  return true;
}

}  // namespace

std::string folded(std::string_view name) {
  std::string lower;
  unicode::put_lower(lower, name);
  return lower;
}

const Name* find_name(const Names& names, std::string_view name) {
  const std::string wanted = folded(name);
  const auto found = std::find_if(names.begin(), names.end(),
                                  [&](const Name& other) { return folded(other.text) == wanted; });
  return found == names.end() ? nullptr : &*found;
}

Names columns_of(const ElementTable& element) {
  Names columns = element.key;
  for (const MappedColumn& mapped : element.properties) columns.push_back(mapped.column);
  return columns;
}

Names columns_of(const EdgeTable& edge) {
  Names columns = columns_of(static_cast<const ElementTable&>(edge));
  for (const End* end : {&edge.source, &edge.target})
    columns.insert(columns.end(), end->columns.begin(), end->columns.end());
  return columns;
}

void align(TableGraph& graph, Problems& problems) {
  for (const EdgeTable& edge : graph.edges) {
    for (const End* end : {&edge.source, &edge.target}) {
      Names& key = graph.vertices[end->vertex].key;
      if (key.empty()) key = end->referenced;
    }
  }
  Speller speller(problems);
  for_each_element(graph, [&](auto& element) { speller.respell(element); });
  std::vector<EdgeTable> sound;
  for (EdgeTable& edge : graph.edges) {
    const bool has_source = align_end(edge.source, graph.vertices[edge.source.vertex], problems);
    if (align_end(edge.target, graph.vertices[edge.target.vertex], problems) && has_source)
      sound.push_back(std::move(edge));
  }
  graph.edges = std::move(sound);
}

}  // namespace reknit::manifest::rgmapping
