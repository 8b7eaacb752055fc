#include "manifest/rgmapping/rgmapping.h"

#include <algorithm>

#include "manifest/rgmapping/translate.h"

namespace reknit {
namespace {

using manifest::rgmapping::Choices;
using manifest::rgmapping::folded;

ManifestDocument translated(manifest::rgmapping::TableGraph written, const Choices& choices,
                            manifest::Problems& problems) {
  ManifestDocument document = translate(choices, problems);
  RgMapping mapping{std::move(written), choices.tables()};
  const auto& graph = choices.graph();
  for_each_element(graph, [&](const auto& element) {
    if (!choices.is_settled(element)) mapping.unsettled_resources.insert(element.table.text);
    if (element.all_columns) mapping.resources_with_all_columns.insert(element.table.text);
  });
  for (const auto& vertex : graph.vertices) {
    if (!choices.has_settled_key(vertex)) mapping.provisional_types.push_back(vertex.label.text);
  }
  for (std::size_t at = 0; at < graph.edges.size(); ++at) {
    if (mapping.unsettled_resources.contains(graph.edges[at].table.text))
      mapping.provisional_types.push_back(document.schema.describe(document.schema.edges[at]));
  }
  document.rgmapping = std::make_shared<const RgMapping>(std::move(mapping));
  return document;
}

// A connector that a patch has turned to another table keeps that.
void respell_table(Connector& connector, const Choices& choices) {
  auto* table = std::get_if<TableConnector>(&connector.spec);
  const TableChoice* choice = choices.find(connector.resources.front());
  if (table == nullptr || choice == nullptr || !choice->facts.spelling) return;
  const TableName& spelling = *choice->facts.spelling;
  if (folded(spelling.schema) == folded(table->table.schema) &&
      folded(spelling.name) == folded(table->table.name)) {
    table->table = spelling;
  }
}

}  // namespace

ManifestDocument document_of(manifest::rgmapping::TableGraph written,
                             manifest::Problems& problems) {
  if (written.vertices.empty() || !written.name) problems.throw_if_any();
  align(written, problems);
  return translated(written, Choices(written, {}), problems);
}

void settle(ManifestDocument& document, const std::vector<TableChoice>& recorded,
            const std::map<std::string, TableFacts>& by_resource) {
  if (!document.rgmapping) return;
  const std::shared_ptr<const RgMapping> mapping = document.rgmapping;
  manifest::Problems problems(mapping->written.path);
  Choices choices(mapping->written, recorded);
  choices.learn(by_resource, problems);
  const ManifestDocument settled = translated(mapping->written, choices, problems);
  document.schema = settled.schema;
  std::copy(settled.resources.begin(), settled.resources.end(), document.resources.begin());
  document.rgmapping = settled.rgmapping;
  for (Connector& connector : document.connectors) respell_table(connector, choices);
}

std::vector<std::string> columns_to_learn(const RgMapping& mapping, const std::string& resource,
                                          const std::vector<std::string>& columns,
                                          const std::vector<std::string>& primary_key) {
  std::set<std::string> used;
  for (const std::string& column : primary_key) used.insert(folded(column));
  for_each_element(mapping.written, [&](const auto& element) {
    if (element.table.text != resource) return;
    for (const manifest::Name& column : columns_of(element)) used.insert(folded(column.text));
  });
  std::set<std::string> known;
  for (const TableChoice& choice : mapping.choices) {
    if (folded(choice.resource) != folded(resource)) continue;
    for (const auto& column : choice.facts.column_types) known.insert(folded(column.first));
  }
  const bool uses_all = mapping.resources_with_all_columns.contains(resource);
  std::vector<std::string> wanted;
  for (const std::string& column : columns) {
    if ((uses_all || used.contains(folded(column))) && !known.contains(folded(column)))
      wanted.push_back(column);
  }
  return wanted;
}

}  // namespace reknit
