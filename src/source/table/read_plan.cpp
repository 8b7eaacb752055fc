#include "source/table/read_plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/lists.h"
#include "core/text.h"
#include "reknit/error.h"
#include "source/table/table_catalog.h"
#include "source/text/column_names.h"
#include "source/text/record_parser.h"

namespace reknit::tables {
namespace {

using Places = std::vector<std::size_t>;  // Among the columns of the connector's query.

// The connector's query becomes a common table expression whose columns are named by place, so
// that what the user's own SQL calls them, and whether two share a name, does not matter.
class Planner {
 public:
  Planner(Database& database, const TableConnector& table, const Window& window,
          const TableUse& use)
      : database_(database),
        table_(table),
        window_(window),
        use_(use),
        plan_{.select = Sql(database.dialect()), .origin = table.table.name} {
    if (table.table.schema != default_schema) plan_.origin.insert(0, table.table.schema + ".");
  }

  ReadPlan plan() {
    describe();
    choose_fields();
    const Places owner = owner_columns();
    const bool is_own_owner =
        table_.joins.empty() && !base_key_.empty() &&
        std::all_of(base_key_.begin(), base_key_.end(),
                    [&](std::size_t place) { return is_among(place, owner); });
    choose_position();
    if (selected_.empty()) selected_.push_back(0);

    const bool needs_owners = !window_.is_open() && use_.replaces_owners && !is_own_owner;
    if (needs_owners && owner.empty() && !use_.owner_fields.empty()) {
      warn(
          "the owner's key is not a plain column, so an owner that has rows on both sides of the "
          "window keeps only those inside it");
    }
    needs_owners && !owner.empty() ? write_whole_owners(owner) : write_window();
    if (use_.needs_order || !is_own_owner) write_order();
    return std::move(plan_);
  }

 private:
  // Adds the primary keys to the query, where it may lack them.
  void describe() {
    const SelectItem& first = table_.select.front();
    const bool has_base = first.kind == SelectItem::Kind::all_columns && first.alias.empty();
    const bool is_distinct = first.kind == SelectItem::Kind::sql &&
                             to_lower_ascii(trim(first.text)).starts_with("distinct");
    const auto keys_of = [&](const TableName& table, const std::string& alias, bool is_selected) {
      const std::vector<std::string> key =
          is_distinct ? std::vector<std::string>() : read_keys(database_, table).primary;
      has_all_keys_ = has_all_keys_ && !key.empty();
      for (std::size_t at = 0; at < key.size() && !is_selected; ++at) {
        added_.push_back({SelectItem::Kind::column, alias, key[at]});
      }
      return key;
    };
    const std::vector<std::string> base_key = keys_of(table_.table, {}, has_base);
    for (const Join& join : table_.joins) keys_of(join.table, join.alias, false);

    Sql query(database_.dialect());
    write_query(query, table_, window_, added_);
    columns_ = database_.describe(query);
    const std::size_t own_count = columns_.size() - added_.size();
    for (std::size_t place = 0; place < own_count; ++place) names_.push_back(columns_[place].name);

    for (std::size_t at = 0; at < base_key.size(); ++at) {
      const auto found = std::find(names_.begin(), names_.end(), base_key[at]);
      if (has_base && found == names_.end()) continue;  // MySQL leaves invisible columns out of *.
      base_key_.push_back(has_base ? found - names_.begin() : own_count + at);
    }
    if (base_key_.size() != base_key.size()) {
      base_key_.clear();
      has_all_keys_ = false;
    }
    if (has_base) order_ = base_key_;
    for (std::size_t place = own_count; place < columns_.size(); ++place) order_.push_back(place);
  }

  void choose_fields() {
    const std::vector<std::string> wanted = all_names(use_.fields);
    const ColumnMatcher matcher(wanted.empty() ? all_names({.keys = names_}) : wanted);
    const auto matches = matcher.match(names_);
    for (std::size_t at = 0; at < matches.size(); ++at) {
      const std::string& name = matcher.names()[at];
      if (matches[at].empty()) {
        report_missing(name, matcher);
        continue;
      }
      if (matches[at].size() > 1) {
        warn(
            fmt::format("{} columns are named '{}', and the last is read; name a join's columns "
                        "with `select_fields`",
                        matches[at].size(), name));
      }
      selected_.push_back(matches[at].back());
      plan_.fields.push_back(columns_[selected_.back()]);
      plan_.fields.back().name = name;
    }
  }

  void report_missing(const std::string& name, const ColumnMatcher& matcher) const {
    const auto head =
        std::find(matcher.names().begin(), matcher.names().end(), name.substr(0, name.find('.')));
    const bool is_path_into_column = head != matcher.names().end() &&
                                     !matcher.match(names_)[head - matcher.names().begin()].empty();
    if (is_path_into_column) return;
    const std::string guess = did_you_mean(name, names_);
    if (is_among(name, use_.fields.keys)) {
      throw Error(
          ErrorKind::source, fmt::format("{}: no column for the key '{}'", plan_.origin, name),
          guess.empty()
              ? fmt::format("the nearest is '{}'; map it with `from`", nearest(name, names_))
              : guess);
    }
    if (is_among(name, use_.fields.expected)) {
      warn(fmt::format("no column '{}', so it has no value in any row{}{}", name,
                       guess.empty() ? "" : "; ", guess));
    }
  }

  // Empty unless each of the owner's fields is a column as it stands.
  Places owner_columns() const {
    Places places;
    for (const std::string& name : use_.owner_fields) {
      const auto field = std::find_if(plan_.fields.begin(), plan_.fields.end(),
                                      [&](const Column& column) { return column.name == name; });
      if (field == plan_.fields.end() || !is_among(name, use_.fields.keys)) return {};
      places.push_back(selected_[field - plan_.fields.begin()]);
    }
    return places;
  }

  // A key finds the row again, which its number in this read does not.
  void choose_position() {
    if (use_.hides_keys || base_key_.size() != 1) return;
    const Column& key = columns_[base_key_[0]];
    if (key.type != ColumnType::integer || key.is_array) return;
    if (!is_among(base_key_[0], selected_)) selected_.push_back(base_key_[0]);
    plan_.key_cell =
        std::find(selected_.begin(), selected_.end(), base_key_[0]) - selected_.begin();
    plan_.origin += fmt::format("[{}]", key.name);
  }

  static std::string listed(const Places& places, std::string_view between = ", ") {
    std::string list;
    for (const std::size_t place : places) {
      list += fmt::format("{}c{}", list.empty() ? "" : between, place);
    }
    return list;
  }

  void write_expression(std::string_view name, const Window& window) {
    Places all(columns_.size());
    for (std::size_t place = 0; place < all.size(); ++place) all[place] = place;
    write_query(plan_.select << name << "(" << listed(all) << ") AS (", table_, window, added_);
    plan_.select << ")";
  }

  void write_window() {
    write_expression("WITH reknit_rows", window_);
    plan_.select << " SELECT " << listed(selected_) << " FROM reknit_rows";
  }

  // A row with no key has no owner, and is read so that it is counted as invalid.
  void write_whole_owners(const Places& owner) {
    write_expression("WITH reknit_rows", {});
    write_expression(", reknit_window", window_);
    plan_.select << fmt::format(
        " SELECT {0} FROM (SELECT * FROM reknit_rows WHERE ({1}) IN (SELECT {1} FROM reknit_window)"
        " UNION ALL SELECT * FROM reknit_window WHERE {2} IS NULL) reknit_owners",
        listed(selected_), listed(owner), listed(owner, " IS NULL OR "));
  }

  // With no primary key, the values themselves give the rows one order.
  void write_order() {
    std::string order = listed(order_);
    for (std::size_t at = 0; at < selected_.size() && !has_all_keys_; ++at) {
      const Column& column = columns_[selected_[at]];
      // PostgreSQL has no order for json, points and the like.
      const bool needs_cast = database_.dialect() == SqlDialect::postgres &&
                              (column.type == ColumnType::json || column.type == ColumnType::text);
      order += fmt::format("{}c{}{}", order.empty() ? "" : ", ", selected_[at],
                           needs_cast ? "::text" : "");
    }
    plan_.select << " ORDER BY " << order;
  }

  void warn(const std::string& message) const {
    use_.warn(fmt::format("{}: {}", table_.table.name, message));
  }

  Database& database_;
  const TableConnector& table_;
  const Window& window_;
  const TableUse& use_;
  ReadPlan plan_;

  std::vector<SelectItem> added_;
  std::vector<Column> columns_;     // The connector's own, and then those added.
  std::vector<std::string> names_;  // Of its own.
  Places base_key_;
  Places order_;
  Places selected_;
  bool has_all_keys_ = true;
};

}  // namespace

ReadPlan plan_read(Database& database, const TableConnector& table, const Window& window,
                   const TableUse& use) {
  return Planner(database, table, window, use).plan();
}

}  // namespace reknit::tables
