#include "source/table/sql.h"

#include <fmt/core.h>

#include "core/json.h"
#include "core/text.h"

namespace reknit::tables {
namespace {

std::string in_quotes(std::string_view text, char quote) {
  std::string out(1, quote);
  for (const char letter : text) out.append(letter == quote ? 2 : 1, letter);
  return out + quote;
}

}  // namespace

Sql& Sql::operator<<(std::string_view sql) {
  text_.append(sql);
  return *this;
}

Sql& Sql::name(std::string_view identifier) {
  // SQLite would take a misspelled name in double quotes for a string.
  const bool takes_backticks = dialect_ == SqlDialect::mysql || dialect_ == SqlDialect::sqlite;
  return *this << in_quotes(identifier, takes_backticks ? '`' : '"');
}

Sql& Sql::alias(std::string_view word) {
  if (!is_plain_name(word)) return name(word);
  if (dialect_ == SqlDialect::shown) return *this << word;
  return name(dialect_ == SqlDialect::postgres ? to_lower_ascii(word) : word);
}

Sql& Sql::table(const TableName& table) {
  const bool has_default_schema = dialect_ == SqlDialect::shown || dialect_ == SqlDialect::postgres;
  if (has_default_schema || table.schema != default_schema) name(table.schema) << ".";
  return name(table.name);
}

Sql& Sql::value(Value value) {
  if (value.kind == ValueKind::null) return *this << "NULL";
  if (dialect_ == SqlDialect::shown) {
    const bool is_text = value.kind == ValueKind::text || value.kind == ValueKind::time;
    return *this << (is_text ? in_quotes(value.text, '\'') : spell(value));
  }
  parameters_.push_back(std::move(value));
  return *this << (dialect_ == SqlDialect::postgres ? fmt::format("${}", parameters_.size()) : "?");
}

std::string spell(const Value& value) {
  std::string text = value.text;
  if (value.kind == ValueKind::boolean) text = value.integer != 0 ? "TRUE" : "FALSE";
  if (value.kind == ValueKind::integer) text = std::to_string(value.integer);
  if (value.kind == ValueKind::real) put_json_real(text, value.real);
  return text;
}

}  // namespace reknit::tables
