#include "source/table/query.h"

#include <fmt/core.h>

#include <functional>
#include <utility>

#include "reknit/error.h"

namespace reknit::tables {
namespace {

using Operator = Filter::Operator;

Value value_of(const Node& node) {
  switch (node.kind) {
    case NodeKind::boolean:
      return {.kind = ValueKind::boolean, .integer = node.integer};
    case NodeKind::integer:
      return {.kind = ValueKind::integer, .integer = node.integer};
    case NodeKind::real:
      return {.kind = ValueKind::real, .real = node.real};
    case NodeKind::text:
    case NodeKind::huge_number:
      return {.kind = ValueKind::text, .text = std::string(node.text)};
    default:
      return {};
  }
}

std::vector<Value> items_of(const Node& node) {
  std::vector<Value> items;
  for (const Node* item = node.kind == NodeKind::list ? node.first_child() : &node;
       item != node.next(); item = item->next()) {
    items.push_back(value_of(*item));
  }
  return items;
}

std::string_view sign_of(Operator comparison) {
  switch (comparison) {
    case Operator::unequal:
      return " != ";
    case Operator::greater:
      return " > ";
    case Operator::at_least:
      return " >= ";
    case Operator::less:
      return " < ";
    case Operator::at_most:
      return " <= ";
    default:
      return " = ";
  }
}

class QueryWriter {
 public:
  QueryWriter(Sql& sql, const TableConnector& table) : sql_(sql), table_(table) {}

  void select(const std::vector<SelectItem>& more) {
    std::string_view separator = "SELECT ";
    for (const auto* items : {&table_.select, &more}) {
      for (const SelectItem& item : *items) {
        sql_ << std::exchange(separator, ", ");
        if (item.kind != SelectItem::Kind::sql) qualifier(item.alias);
        if (item.kind == SelectItem::Kind::column) {
          sql_.name(item.text);
        } else {
          sql_ << (item.kind == SelectItem::Kind::sql ? std::string_view(item.text) : "*");
        }
        if (!item.name.empty()) (sql_ << " AS ").name(item.name);
      }
    }
  }

  void from() {
    (sql_ << " FROM ").table(table_.table);
    if (!table_.base_alias.empty()) (sql_ << " ").alias(table_.base_alias);
    for (const Join& join : table_.joins) {
      (sql_ << " " << join.type << " JOIN ").table(join.table) << " ";
      sql_.alias(join.alias) << " ON ";
      column(join.on_self) << " = ";
      qualifier(join.alias).name(join.on_other);
    }
  }

  void where(const Window& window) {
    for (const Filter& filter : table_.view_filters) next_condition().condition(filter);
    for (const Bound& bound : window.declared) next_condition().condition(bound);
    if (window.not_equals != nullptr) next_condition().condition(*window.not_equals);
    for (const Filter& filter : table_.filters) next_condition().condition(filter);
    for (const Bound& bound : window.of_run) next_condition().condition(bound);
  }

  QueryWriter& next_condition() {
    sql_ << std::exchange(conjunction_, " AND ");
    return *this;
  }

  // `reference` is a column of the base table, or `alias.column`.
  Sql& column(std::string_view reference) {
    const auto has = [&](const std::string& alias) {
      return !alias.empty() && reference.starts_with(alias + ".");
    };
    for (const Join& join : table_.joins) {
      if (has(join.alias))
        return qualifier(join.alias).name(reference.substr(join.alias.size() + 1));
    }
    if (has(table_.base_alias)) reference.remove_prefix(table_.base_alias.size() + 1);
    return qualifier({}).name(reference);
  }

  // SQLite keeps a time as text in several spellings, or as Unix seconds. Those compare rightly.
  void moment(const std::function<void()>& write) {
    if (sql_.dialect() != SqlDialect::sqlite) return write();
    sql_ << "CASE typeof(";
    write();
    sql_ << ") WHEN 'text' THEN round((julianday(";
    write();
    sql_ << ") - 2440587.5) * 86400, 3) ELSE ";
    write();
    sql_ << " END";
  }

 private:
  Sql& qualifier(const std::string& alias) {
    const std::string& word = alias.empty() ? table_.base_alias : alias;
    return word.empty() ? sql_ : sql_.alias(word) << ".";
  }

  void condition(const Bound& bound) {
    Value value = bound.value;
    // A session that runs the query is in UTC, but a reader's may not be.
    if (bound.has_zone && sql_.dialect() == SqlDialect::shown) value.text += "+00:00";
    if (bound.admits_null) sql_ << "(";
    moment([&] { column(bound.column); });
    sql_ << " " << bound.comparison << " ";
    moment([&] { sql_.value(value); });
    if (!bound.admits_null) return;
    sql_ << " OR ";
    moment([&] { column(bound.column); });
    sql_ << " IS NULL)";
  }

  void condition(const Filter& filter) {
    switch (filter.op) {
      case Operator::all:
      case Operator::any:
        return joined(filter.parts, filter.op, [&](const Filter& part) { condition(part); });
      case Operator::negation:
        return negation(filter.parts.at(0));
      case Operator::implication:
        sql_ << "(";
        negation(filter.parts.at(0));
        sql_ << " OR ";
        condition(filter.parts.at(1));
        sql_ << ")";
        return;
      case Operator::is_null:
      case Operator::is_not_null:
        column(filter.field) << (filter.op == Operator::is_null ? " IS NULL" : " IS NOT NULL");
        return;
      case Operator::in:
        return among(filter.field, items_of(filter.value.node()));
      case Operator::any_in:
        return joined(items_of(filter.value.node()), Operator::any,
                      [&](const Value& item) { holds(filter.field, item); });
      default:
        (column(filter.field) << sign_of(filter.op)).value(value_of(filter.value.node()));
    }
  }

  template <typename Part, typename Write>
  void joined(const std::vector<Part>& parts, Operator by, const Write& write) {
    if (parts.empty()) sql_ << (by == Operator::all ? "1 = 1" : "1 = 0");
    if (parts.size() > 1) sql_ << "(";
    for (const Part& part : parts) {
      if (&part != &parts.front()) sql_ << (by == Operator::all ? " AND " : " OR ");
      write(part);
    }
    if (parts.size() > 1) sql_ << ")";
  }

  // To a filter, a comparison with null is false, and so its negation is true. SQL's NOT is null.
  void negation(const Filter& filter) {
    sql_ << "(";
    condition(filter);
    sql_ << ") IS NOT TRUE";
  }

  void among(const std::string& field, const std::vector<Value>& items) {
    column(field) << " IN (";
    for (const Value& item : items) (&item == &items.front() ? sql_ : sql_ << ", ").value(item);
    sql_ << (items.empty() ? "NULL)" : ")");
  }

  // The column is an array in PostgreSQL, and JSON in the others.
  void holds(const std::string& field, const Value& item) {
    if (sql_.dialect() == SqlDialect::mysql) {
      sql_ << "JSON_CONTAINS(";
      column(field) << ", JSON_ARRAY(";
      sql_.value(item) << "))";
    } else if (sql_.dialect() == SqlDialect::sqlite) {
      // The inner SELECT keeps json_each's own columns from hiding one of the same name.
      sql_.value(item) << " IN (SELECT value FROM (SELECT ";
      column(field) << " AS items), json_each(items))";
    } else {
      sql_.value(item) << " = ANY(";
      column(field) << ")";
    }
  }

  Sql& sql_;
  const TableConnector& table_;
  std::string_view conjunction_ = " WHERE ";
};

std::optional<IsoTime> read_limit(const std::string& text, std::string_view flag) {
  const std::optional<IsoTime> time = read_iso_time(text);
  if (time || text.empty()) return time;
  throw Error(ErrorKind::manifest, fmt::format("{} must be a date, or a date and a time", flag),
              std::string(iso_time_hint));
}

}  // namespace

Bound bound_at(const std::string& column, std::string_view comparison, const IsoTime& time) {
  return {column, comparison, {.kind = ValueKind::time, .text = time.text()}, time.has_zone};
}

void check_range(const TimeRange& range) {
  const std::optional<IsoTime> after = read_limit(range.after, "--after");
  const std::optional<IsoTime> before = read_limit(range.before, "--before");
  if (after && before && after->at > before->at) {
    throw Error(ErrorKind::manifest, "--after is later than --before, so no row would be read",
                "swap them");
  }
}

Window window_of(const TableConnector& table, const TimeRange& range) {
  const TimeFilter& time = table.time;
  Window window{.not_equals = time.not_equals ? &*time.not_equals : nullptr};
  if (time.start) {
    window.declared.push_back(bound_at(time.column, time.includes_start ? ">=" : ">", *time.start));
  }
  if (time.end) {
    window.declared.push_back(bound_at(time.column, time.includes_end ? "<=" : "<", *time.end));
  }
  check_range(range);
  const std::string& column = time.column.empty() ? range.column : time.column;
  if (column.empty()) return window;
  if (const auto after = read_iso_time(range.after)) {
    window.of_run.push_back(bound_at(column, ">=", *after));
  }
  if (const auto before = read_iso_time(range.before)) {
    window.of_run.push_back(bound_at(column, "<", *before));
  }
  return window;
}

void write_query(Sql& sql, const TableConnector& table, const Window& window,
                 const std::vector<SelectItem>& more) {
  QueryWriter writer(sql, table);
  writer.select(more);
  writer.from();
  writer.where(window);
}

void write_latest(Sql& sql, const TableConnector& table, const Window& window) {
  QueryWriter writer(sql, table);
  const auto column = [&] { writer.column(table.time.column); };
  sql << "SELECT ";
  column();
  writer.from();
  writer.where(window);
  writer.next_condition().moment(column);
  sql << " IS NOT NULL ORDER BY ";
  writer.moment(column);
  sql << " DESC LIMIT 1";
}

std::string shown_query(const TableConnector& table, const TimeRange& range) {
  Sql sql(SqlDialect::shown);
  write_query(sql, table, window_of(table, range));
  return sql.text();
}

}  // namespace reknit::tables
