#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/table_facts.h"
#include "manifest/rgmapping/table_graph.h"

// What a mapping leaves to its tables: their primary keys, their columns and the types of those.
namespace reknit::manifest::rgmapping {

class Choices {
 public:
  Choices(const TableGraph& written, std::vector<TableChoice> tables);

  // Takes in what is not yet settled. Throws if a table's facts lack what the mapping asks of them.
  void learn(const std::map<std::string, TableFacts>& by_resource, Problems& problems);

  // The mapping with each vertex's key, and with `ALL COLUMNS` written out. A key that is not yet
  // known has stand-ins.
  const TableGraph& graph() const { return graph_; }
  const std::vector<TableChoice>& tables() const { return tables_; }
  const TableChoice* find(const std::string& table) const;
  // Empty if it has none, or has not been met.
  Names primary_key(const Name& table) const;
  // Nothing until it is settled.
  std::optional<PropertyType> type_of(const Name& table, const Name& column) const;

  // Whether nothing that is learned later can change it. These take parts of graph().
  bool has_settled_key(const ElementTable& vertex) const;
  bool is_settled(const ElementTable& vertex) const;
  bool is_settled(const EdgeTable& edge) const;

 private:
  TableChoice& choice_for(const std::string& table);
  void complete();
  void complete(ElementTable& element) const;
  void meet(const std::string& table, const TableFacts& facts);
  void check(const std::map<std::string, const TableFacts*>& met, Problems& problems) const;
  void record(const std::string& table, const std::string& column, PropertyType type);
  bool knows_key(const ElementTable& vertex) const;
  bool has_types(const Name& table, const Names& columns) const;
  Name spelled(const Name& table, const std::string& column, Position where) const;

  const TableGraph& written_;
  TableGraph graph_;
  std::vector<TableChoice> tables_;
  // By folded names.
  std::map<std::string, std::size_t> places_;
  std::map<std::pair<std::string, std::string>, PropertyType> types_;
  std::map<std::pair<std::string, std::string>, std::string> spellings_;  // The mapping's.
};

}  // namespace reknit::manifest::rgmapping
