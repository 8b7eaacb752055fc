#include "infer/foreign_keys.h"

#include <fmt/core.h>

#include "infer/yaml_spelling.h"

namespace reknit::infer {

KeyFields::KeyFields(tables::SqlDialect dialect, const tables::CatalogTable& table)
    : dialect_(dialect), table_(table) {
  for (const tables::CatalogColumn& column : table.columns) fields_.take(column.name);
}

// The database may take 'a' for 'A' or 'a ', and 1.0 for 1.00. In the graph they are two keys.
bool KeyFields::may_be_spelled_otherwise(const tables::CatalogColumn& own,
                                         const tables::CatalogColumn& other) const {
  const bool differs = own.declared_type != other.declared_type;
  if (other.type == tables::ColumnType::decimal) {
    return differs || other.declared_type.find('(') == std::string::npos;
  }
  if (other.type != tables::ColumnType::text) return false;
  const bool is_padded =
      own.declared_type.starts_with("character(") || other.declared_type.starts_with("character(");
  return dialect_ == tables::SqlDialect::mysql || other.declared_type.ends_with("citext") ||
         (differs && is_padded);
}

void KeyFields::fill(Reference& reference, const tables::CatalogTable& other,
                     const Places& referenced, const Places& key) {
  const Places& columns = reference.columns;
  bool holds_key = are_same(referenced, key);
  for (std::size_t at = 0; at < columns.size(); ++at) {
    const tables::CatalogColumn& own = table_.columns[columns[at]];
    holds_key = holds_key && !may_be_spelled_otherwise(own, other.columns[referenced[at]]);
    reference.may_be_null = reference.may_be_null || own.is_nullable;
  }
  // A key that is partly null names no row, and its other parts would be lost with the edge.
  const bool may_be_partial = reference.may_be_null && columns.size() > 1;
  reference.replaces_columns = !may_be_partial;
  if (!holds_key) {
    reference.remark = "The connector's view finds the key of the row that this one refers to.";
    if (columns.size() == 1) return join(reference, other, referenced[0], key);
  } else if (may_be_partial) {
    reference.remark = "The connector's view makes the whole key null where a part of it is.";
  }

  for (const std::size_t part : key) {
    const std::string& name = other.columns[part].name;
    tables::Sql sql(dialect_);
    const auto own = [&](std::size_t at) -> tables::Sql& {
      return (sql << "base.").name(table_.columns[columns[at]].name);
    };
    if (holds_key) {
      const std::size_t at =
          std::find(referenced.begin(), referenced.end(), part) - referenced.begin();
      if (!may_be_partial) {
        reference.fields.push_back(table_.columns[columns[at]].name);
        continue;
      }
      for (std::size_t each = 0; each < columns.size(); ++each) {
        sql << (each == 0 ? "CASE WHEN " : " AND ");
        own(each) << " IS NOT NULL";
      }
      sql << " THEN ";
      own(at) << " END";
    } else {
      ((sql << "(SELECT other.").name(name) << " FROM ").table(other.name) << " other";
      for (std::size_t each = 0; each < columns.size(); ++each) {
        sql << (each == 0 ? " WHERE other." : " AND other.");
        sql.name(other.columns[referenced[each]].name) << " = ";
        own(each);
      }
      sql << ")";
    }
    reference.fields.push_back(add_field(name, yaml_entry("expr", sql.text())));
  }
}

void KeyFields::join(Reference& reference, const tables::CatalogTable& other,
                     std::size_t referenced, const Places& key) {
  const std::string alias = fmt::format("ref{}", joins_.size() + 1);
  const std::string& own = table_.columns[reference.columns[0]].name;
  Words entries = {yaml_entry("table", other.name.name), yaml_entry("alias", alias),
                   yaml_entry("on_self", own.find('.') == std::string::npos ? own : "base." + own),
                   yaml_entry("on_other", other.columns[referenced].name)};
  if (other.name.schema != table_.name.schema) {
    entries.insert(entries.begin() + 1, yaml_entry("schema_name", other.name.schema));
  }
  joins_.push_back(joined(entries, ", "));
  for (const std::size_t part : key) {
    const std::string& name = other.columns[part].name;
    reference.fields.push_back(
        add_field(name, fmt::format("from_join: {}, {}", alias, yaml_entry("column", name))));
  }
}

std::string KeyFields::add_field(const std::string& name, const std::string& how) {
  // PostgreSQL would cut a long name short.
  constexpr std::size_t longest_bytes = 48;
  std::string field = fields_.take(name.size() <= longest_bytes ? "ref_" + name : "ref");
  selected_.push_back(fmt::format("{}, {}", how, yaml_entry("as", field)));
  return field;
}

std::vector<std::string> KeyFields::view() const {
  if (selected_.empty()) return {};
  Words lines = {"view:"};
  if (!joins_.empty()) lines.emplace_back("  joins:");
  for (const std::string& entries : joins_) lines.push_back(fmt::format("    - {{{}}}", entries));
  lines.insert(lines.end(), {"  select:", "    - all_base"});
  for (const std::string& item : selected_) lines.push_back(fmt::format("    - {{{}}}", item));
  return lines;
}

}  // namespace reknit::infer
