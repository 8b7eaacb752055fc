#include "infer/database_survey.h"

#include <fmt/core.h>

#include <map>
#include <tuple>

#include "core/lists.h"
#include "core/text.h"
#include "infer/database_types.h"
#include "infer/foreign_keys.h"
#include "infer/yaml_spelling.h"
#include "reknit/error.h"

namespace reknit::infer {
namespace {

// Empty if one of them is not among the columns that a read gives.
Places places_of(const Words& names, const tables::CatalogTable& table) {
  const auto& columns = table.columns;
  Places places;
  for (const std::string& name : names) {
    auto found = std::find_if(columns.begin(), columns.end(),
                              [&](const auto& column) { return column.name == name; });
    // MySQL gives the columns of a foreign key as they were typed.
    if (found == columns.end()) {
      found = std::find_if(columns.begin(), columns.end(), [&](const auto& column) {
        return to_lower_ascii(column.name) == to_lower_ascii(name);
      });
    }
    if (found == columns.end()) return {};
    places.push_back(found - columns.begin());
  }
  return places;
}

class DatabaseSurveyor {
 public:
  DatabaseSurveyor(const Connection& connection, const std::string& proxy, Observer& observer)
      : database_(tables::open_database(connection)), proxy_(proxy), observer_(observer) {
    database_->take_snapshot({});
  }

  Survey survey(const Words& chosen) {
    Words schemas;
    for (const std::string& schema : chosen) {
      if (!is_among(schema, schemas)) schemas.push_back(schema);
    }
    if (schemas.empty() || database_->dialect() == tables::SqlDialect::sqlite) {
      schemas = {std::string(default_schema)};
    }
    Words others = tables::read_schemas(*database_);
    std::erase_if(others, [&](const std::string& schema) { return is_among(schema, schemas); });
    for (const std::string& schema : schemas) add_schema(schema, others);
    if (chosen.empty() && !others.empty()) {
      observer_.note(fmt::format("only the schema {} was read; --schema can name it and these: {}",
                                 default_schema, listed_briefly(others)));
    }
    if (!views_.empty()) {
      observer_.note(fmt::format("views are left out, though a connector can read them: {}",
                                 listed_briefly(views_)));
    }
    for (std::size_t at = 0; at < catalog_.size(); ++at) add_references(catalog_[at], survey_[at]);
    return std::move(survey_);
  }

 private:
  void add_schema(const std::string& schema, const Words& others) {
    const std::size_t known = catalog_.size();
    for (tables::CatalogTable& table : tables::read_catalog(*database_, schema)) {
      std::erase_if(table.columns, [](const auto& column) { return column.name.empty(); });
      if (table.is_view) {
        views_.push_back(table.name.name);
      } else if (!table.columns.empty() && !table.name.name.empty()) {
        places_[{schema, table.name.name}] = catalog_.size();
        survey_.push_back(outline(catalog_.emplace_back(std::move(table))));
      }
    }
    if (catalog_.size() > known) return;
    const tables::SqlDialect dialect = database_->dialect();
    const bool is_named = dialect == tables::SqlDialect::postgres || schema != default_schema;
    throw Error(ErrorKind::source,
                fmt::format("{} has no table that this user may read",
                            is_named ? fmt::format("the schema '{}'", schema) : "the database"),
                !others.empty() ? "name another with --schema: " + listed_briefly(others)
                : dialect == tables::SqlDialect::sqlite
                    ? "check the path"
                    : "check the database's name in the URL, and that the user may SELECT");
  }

  Table outline(const tables::CatalogTable& declared) {
    Table table{.name = declared.name.name, .key = places_of(declared.keys.primary, declared)};
    for (const Words& names : declared.keys.unique) {
      const Places key = places_of(names, declared);
      if (key.empty() || are_same(key, table.key) || is_among(key, table.other_keys)) continue;
      const auto is_nullable = [&](std::size_t at) { return declared.columns[at].is_nullable; };
      if (table.key.empty() && std::none_of(key.begin(), key.end(), is_nullable)) {
        table.key = key;
      } else {
        table.other_keys.push_back(key);
      }
    }
    table.columns = typed_columns(*database_, declared, table.key);

    table.connector.push_back(yaml_entry("table_name", table.name));
    table.qualifier = proxy_;
    if (declared.name.schema != default_schema) {
      table.qualifier = declared.name.schema;
      table.connector.push_back(yaml_entry("schema_name", declared.name.schema));
    }
    if (!proxy_.empty()) table.connector.push_back(yaml_entry("conn_proxy", proxy_));
    return table;
  }

  void add_references(tables::CatalogTable& declared, Table& table) {
    // In the order of their columns, so that the names of constraints play no part.
    const auto order = [&](const tables::ForeignKey& key) {
      return std::tuple(places_of(key.columns, declared), key.table.schema, key.table.name,
                        key.referenced);
    };
    std::vector<tables::ForeignKey>& keys = declared.keys.foreign;
    std::sort(keys.begin(), keys.end(),
              [&](const auto& left, const auto& right) { return order(left) < order(right); });

    KeyFields fields(database_->dialect(), declared);
    for (std::size_t at = 0; at < keys.size(); ++at) {
      if (at > 0 && order(keys[at]) == order(keys[at - 1])) continue;
      const std::string obstacle = add_reference(declared, keys[at], fields, table);
      if (obstacle.empty()) continue;
      warn_of(table,
              fmt::format("the foreign key ({}) makes no edge, since {}",
                          joined(keys[at].columns, ", "), obstacle),
              observer_);
    }
    for (std::string& line : fields.view()) table.connector.push_back(std::move(line));
  }

  // Returns why it cannot be an edge, or nothing.
  std::string add_reference(const tables::CatalogTable& declared, const tables::ForeignKey& key,
                            KeyFields& fields, Table& table) {
    const auto found = places_.find({key.table.schema, key.table.name});
    if (found == places_.end()) {
      return key.table.schema == declared.name.schema
                 ? fmt::format("this user may not read {}", key.table.name)
                 : fmt::format("{1} is in the schema {0}; add --schema {0}", key.table.schema,
                               key.table.name);
    }
    const Table& other = survey_[found->second];
    if (other.key.empty()) return fmt::format("{} has no key that is never null", other.name);
    Reference reference{.columns = places_of(key.columns, declared), .table = found->second};
    const Places referenced = places_of(key.referenced, catalog_[found->second]);
    const auto is_referenced = [&](const Places& unique) { return has_all(referenced, unique); };
    if (reference.columns.size() != referenced.size() ||
        (!is_referenced(other.key) &&
         std::none_of(other.other_keys.begin(), other.other_keys.end(), is_referenced))) {
      return fmt::format("it does not name a unique key of {}", other.name);
    }
    fields.fill(reference, catalog_[found->second], referenced, other.key);
    table.references.push_back(std::move(reference));
    return {};
  }

  std::unique_ptr<tables::Database> database_;
  const std::string& proxy_;
  Observer& observer_;
  std::vector<tables::CatalogTable> catalog_;  // One for each table of the survey.
  Survey survey_;
  std::map<std::pair<std::string, std::string>, std::size_t> places_;  // By schema and name.
  Words views_;
};

}  // namespace

Survey survey_database(const Connection& connection, const std::string& proxy,
                       const std::vector<std::string>& schemas, Observer& observer) {
  return DatabaseSurveyor(connection, proxy, observer).survey(schemas);
}

}  // namespace reknit::infer
