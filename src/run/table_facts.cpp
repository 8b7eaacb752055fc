#include "run/table_facts.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/lists.h"
#include "core/text.h"
#include "infer/database_types.h"
#include "manifest/rgmapping/rgmapping.h"
#include "reknit/error.h"
#include "run/inputs.h"
#include "run/source_opener.h"
#include "source/file/file_source.h"

namespace reknit {
namespace {

// A name that nothing matches stays as it is, for the database to say what is wrong with it.
std::string spelling_among(const std::vector<std::string>& known, const std::string& name) {
  using manifest::rgmapping::folded;
  if (is_among(name, known)) return name;
  std::vector<std::string> alike = known;
  std::erase_if(alike, [&](const std::string& other) { return folded(other) != folded(name); });
  if (alike.size() <= 1) return alike.empty() ? name : alike.front();
  throw Error(ErrorKind::source,
              fmt::format("the database has both '{}' and '{}'", alike[0], alike[1]),
              fmt::format("spell '{}' in the mapping just as the one that is meant", name));
}

std::vector<std::string> tables_in(tables::Database& database, const std::string& schema) {
  std::vector<std::string> names;
  for (const auto& row : database.ask(database.question(tables::CatalogQuestion::tables, {schema})))
    names.push_back(row.at(0));
  return names;
}

TableName spelling_in(tables::Database& database, const TableName& table) {
  // Only PostgreSQL lists its schemas, and only those that have more than views.
  for (const std::string& schema : {spelling_among(tables::read_schemas(database), table.schema),
                                    to_lower_ascii(table.schema)}) {
    const std::vector<std::string> names = tables_in(database, schema);
    if (!names.empty()) return {schema, spelling_among(names, table.name)};
  }
  return table;
}

TableFacts facts_in_files(const std::vector<std::string>& paths, const FileOptions& options,
                          bool needs_columns) {
  TableFacts facts;
  if (!needs_columns) return facts;
  for (const std::string& path : paths) {
    for (const std::string& column : columns_in_header(path, options))
      facts.column_types.emplace_back(column, PropertyType::untyped);
  }
  return facts;
}

}  // namespace

TableFacts facts_in_catalog(tables::Database& database, const ManifestDocument& manifest,
                            const std::string& resource, const TableName& table) {
  tables::CatalogTable found = tables::read_table(database, spelling_in(database, table));
  TableFacts facts{.primary_key = found.keys.primary, .spelling = found.name};
  std::vector<std::string> names;
  names.reserve(found.columns.size());
  for (const tables::CatalogColumn& column : found.columns) names.push_back(column.name);
  // Finding a type reads rows, so it is done once for each column.
  const auto wanted = columns_to_learn(*manifest.rgmapping, resource, names, facts.primary_key);
  std::erase_if(found.columns, [&](const auto& column) { return !is_among(column.name, wanted); });
  infer::Places key;
  for (std::size_t place = 0; place < found.columns.size(); ++place) {
    if (is_among(found.columns[place].name, facts.primary_key)) key.push_back(place);
  }
  for (const infer::Column& column : infer::typed_columns(database, found, key))
    facts.column_types.emplace_back(column.name, column.type);
  for (const std::string& name : names) {
    if (!is_among(name, wanted)) facts.column_types.emplace_back(name, PropertyType::untyped);
  }
  return facts;
}

std::map<std::string, TableFacts> facts_for_run(const ManifestDocument& manifest,
                                                const RunOptions& run,
                                                const std::vector<std::size_t>& resources,
                                                Scratch& scratch) {
  std::map<std::string, TableFacts> facts;
  if (!manifest.rgmapping) return facts;
  // Opening the inputs gives the warnings.
  SourceOpener opener(manifest, run, scratch, [](const std::string&) {});
  std::map<std::string, std::unique_ptr<tables::Database>> databases;
  for (const std::size_t index : resources) {
    const Resource& resource = manifest.resources[index];
    const std::string& name = resource.name;
    const Connector& connector = manifest.connectors[index];
    std::vector<std::string> paths = files_in_place_of(run, name);
    if (const auto* file = std::get_if<FileConnector>(&connector.spec); file && paths.empty())
      paths = matching_files(*file);
    const auto* table = std::get_if<TableConnector>(&connector.spec);
    if (!paths.empty() || table == nullptr) {
      facts[name] = facts_in_files(paths, file_options_for(manifest, resource),
                                   manifest.rgmapping->resources_with_all_columns.contains(name));
    } else if (const Connection* connection = opener.find_connection(connector)) {
      std::unique_ptr<tables::Database>& database = databases[connection->url()];
      if (!database) (database = tables::open_database(*connection))->take_snapshot({});
      facts[name] = facts_in_catalog(*database, manifest, name, table->table);
    }
  }
  return facts;
}

}  // namespace reknit
