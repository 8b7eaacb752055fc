#include "manifest/rgmapping/choices.h"

#include <fmt/core.h>

#include <algorithm>

namespace reknit::manifest::rgmapping {
namespace {

PropertyType type_in(const TableFacts& facts, const std::string& column) {
  const std::string wanted = folded(column);
  PropertyType found = PropertyType::untyped;
  for (const auto& [name, type] : facts.column_types) {
    if (name == column) return type;
    if (folded(name) == wanted) found = type;
  }
  return found;
}

}  // namespace

Choices::Choices(const TableGraph& written, std::vector<TableChoice> tables)
    : written_(written), tables_(std::move(tables)) {
  for (std::size_t place = 0; place < tables_.size(); ++place) {
    const std::string table = folded(tables_[place].resource);
    places_.emplace(table, place);
    for (const auto& [column, type] : tables_[place].facts.column_types)
      types_.emplace(std::pair(table, folded(column)), type);
  }
  for_each_element(written, [&](const auto& element) {
    for (const Name& column : columns_of(element))
      spellings_.emplace(std::pair(folded(element.table.text), folded(column.text)), column.text);
  });
  complete();
}

const TableChoice* Choices::find(const std::string& table) const {
  const auto place = places_.find(folded(table));
  return place == places_.end() ? nullptr : &tables_[place->second];
}

TableChoice& Choices::choice_for(const std::string& table) {
  const auto [place, is_new] = places_.emplace(folded(table), tables_.size());
  return is_new ? tables_.emplace_back(TableChoice{table}) : tables_[place->second];
}

Name Choices::spelled(const Name& table, const std::string& column, Position where) const {
  const auto found = spellings_.find({folded(table.text), folded(column)});
  return {found == spellings_.end() ? column : found->second, where};
}

Names Choices::primary_key(const Name& table) const {
  Names key;
  if (const TableChoice* choice = find(table.text)) {
    for (const std::string& column : choice->facts.primary_key)
      key.push_back(spelled(table, column, table.where));
  }
  return key;
}

std::optional<PropertyType> Choices::type_of(const Name& table, const Name& column) const {
  const auto found = types_.find({folded(table.text), folded(column.text)});
  return found == types_.end() ? std::nullopt : std::optional(found->second);
}

void Choices::record(const std::string& table, const std::string& column, PropertyType type) {
  if (types_.emplace(std::pair(folded(table), folded(column)), type).second)
    choice_for(table).facts.column_types.emplace_back(column, type);
}

void Choices::complete(ElementTable& element) const {
  const TableChoice* choice = find(element.table.text);
  if (!element.all_columns || choice == nullptr || !choice->has_all_columns) return;
  for (const auto& [column, type] : choice->facts.column_types) {
    if (find_name(element.except, column) != nullptr) continue;
    const Name name = spelled(element.table, column, *element.all_columns);
    element.properties.push_back({name, name});
  }
}

void Choices::complete() {
  graph_ = written_;
  for_each_element(graph_, [&](ElementTable& element) { complete(element); });
  for (ElementTable& vertex : graph_.vertices) {
    if (vertex.key.empty()) vertex.key = primary_key(vertex.table);
  }
  for (const EdgeTable& edge : graph_.edges) {
    for (const End* end : {&edge.source, &edge.target}) {
      Names& key = graph_.vertices[end->vertex].key;
      if (key.empty()) key = end->columns;
    }
  }
  for (ElementTable& vertex : graph_.vertices) {
    if (vertex.key.empty()) vertex.key = {{"id", vertex.table.where}};
  }
}

bool Choices::knows_key(const ElementTable& vertex) const {
  return !written_.vertices[&vertex - graph_.vertices.data()].key.empty() ||
         !primary_key(vertex.table).empty();
}

bool Choices::has_types(const Name& table, const Names& columns) const {
  return std::all_of(columns.begin(), columns.end(),
                     [&](const Name& column) { return type_of(table, column).has_value(); });
}

bool Choices::has_settled_key(const ElementTable& vertex) const {
  return knows_key(vertex) && has_types(vertex.table, vertex.key);
}

bool Choices::is_settled(const ElementTable& vertex) const {
  const TableChoice* choice = find(vertex.table.text);
  return choice != nullptr && choice->is_met && (!vertex.all_columns || choice->has_all_columns) &&
         knows_key(vertex) && has_types(vertex.table, columns_of(vertex));
}

bool Choices::is_settled(const EdgeTable& edge) const {
  const TableChoice* choice = find(edge.table.text);
  return choice != nullptr && choice->is_met && (!edge.all_columns || choice->has_all_columns) &&
         has_types(edge.table, columns_of(edge)) &&
         has_settled_key(graph_.vertices[edge.source.vertex]) &&
         has_settled_key(graph_.vertices[edge.target.vertex]);
}

void Choices::meet(const std::string& table, const TableFacts& facts) {
  TableChoice& choice = choice_for(table);
  if (facts.spelling) choice.facts.spelling = facts.spelling;
  if (std::exchange(choice.is_met, true)) return;
  choice.facts.primary_key = facts.primary_key;
  for (const std::string& column : facts.primary_key) record(table, column, type_in(facts, column));
}

void Choices::check(const std::map<std::string, const TableFacts*>& met, Problems& problems) const {
  const auto check_key = [&](const ElementTable& vertex) {
    if (knows_key(vertex)) return;
    problems.error(
        vertex.table.where,
        fmt::format("'{}' has no KEY, and no primary key is known for it", vertex.table.text),
        "add KEY (columns) after the table's name");
  };
  for (const ElementTable& vertex : graph_.vertices) {
    if (met.contains(folded(vertex.table.text))) check_key(vertex);
  }
  for (const EdgeTable& edge : graph_.edges) {
    if (!met.contains(folded(edge.table.text))) continue;
    check_key(graph_.vertices[edge.source.vertex]);
    check_key(graph_.vertices[edge.target.vertex]);
  }
  for_each_element(graph_, [&](const ElementTable& element) {
    if (!element.all_columns || !met.contains(folded(element.table.text)) ||
        find(element.table.text)->has_all_columns) {
      return;
    }
    problems.error(*element.all_columns,
                   fmt::format("{} takes all columns of '{}', and this source does not list them",
                               element.label.text, element.table.text),
                   "write PROPERTIES (columns) or NO PROPERTIES; or first load from the database, "
                   "or from CSV with a header");
  });
  problems.throw_if_any();
}

void Choices::learn(const std::map<std::string, TableFacts>& by_resource, Problems& problems) {
  std::map<std::string, const TableFacts*> met;
  for (const auto& [table, facts] : by_resource) {
    met.emplace(folded(table), &facts);
    meet(table, facts);
  }
  const auto for_each_met = [&](const TableGraph& graph, const auto& visit) {
    for_each_element(graph, [&](const auto& element) {
      const auto facts = met.find(folded(element.table.text));
      if (facts != met.end()) visit(element, *facts->second);
    });
  };
  for_each_met(written_, [&](const ElementTable& element, const TableFacts& facts) {
    if (!element.all_columns || facts.column_types.empty()) return;
    choice_for(element.table.text).has_all_columns = true;
    for (const auto& [column, type] : facts.column_types) record(element.table.text, column, type);
  });
  complete();
  check(met, problems);

  for_each_met(graph_, [&](const auto& element, const TableFacts& facts) {
    for (const Name& column : columns_of(element))
      record(element.table.text, column.text, type_in(facts, column.text));
  });
  // An edge that waits holds its end's key, so the first table to use a key decides its type.
  for (const EdgeTable& edge : graph_.edges) {
    if (!met.contains(folded(edge.table.text))) continue;
    for (const End* end : {&edge.source, &edge.target}) {
      const ElementTable& vertex = graph_.vertices[end->vertex];
      for (std::size_t at = 0; at < std::min(vertex.key.size(), end->columns.size()); ++at) {
        record(vertex.table.text, vertex.key[at].text,
               type_of(edge.table, end->columns[at]).value());
      }
    }
  }
  complete();
}

}  // namespace reknit::manifest::rgmapping
