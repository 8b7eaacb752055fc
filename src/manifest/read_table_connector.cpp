#include <fmt/core.h>

#include <algorithm>

#include "core/archive.h"
#include "core/text.h"
#include "manifest/connector_kind.h"
#include "manifest/read_filter.h"
#include "manifest/read_time_filter.h"

namespace reknit {

// These only pack, for the connector's hash.

void fields(Packer& archive, Filter& filter) {
  archive(filter.op, filter.field, filter.parts, manifest::substance_of(filter.value));
}

void fields(Packer& archive, IsoTime& time) {
  archive(time.text(), time.has_zone);
}

void fields(Packer& archive, TimeFilter& time) {
  archive(time.column, time.start, time.end, time.includes_start, time.includes_end,
          time.not_equals, time.has_cursor, time.overlap.count());
}

void fields(Packer& archive, Join& join) {
  archive(join.table.schema, join.table.name, join.alias, join.type, join.on_self, join.on_other);
}

void fields(Packer& archive, SelectItem& item) {
  archive(item.kind, item.alias, item.text, item.name);
}

namespace manifest {
namespace {

using ItemKind = SelectItem::Kind;

std::string text_or(const Name& name, std::string_view otherwise) {
  return name ? name.text : std::string(otherwise);
}

class TableReader {
 public:
  TableReader(Fields& fields, Problems& problems) : fields_(fields), problems_(problems) {}

  TableConnector read() {
    table_.table = {text_or(fields_.name("schema_name"), default_schema),
                    fields_.name("table_name").text, fields_.find("schema_name") != nullptr};
    base_alias_ = text_or(fields_.name("base_alias"), "base");
    table_.select = {{ItemKind::all_columns}};
    if (const YamlNode* view = fields_.find("view")) {
      read_view(*view);
    } else {
      read_joins(fields_);
      read_select_columns();
    }
    if (table_.table.name.empty()) fields_.require("table_name");
    if (!table_.joins.empty()) table_.base_alias = base_alias_;
    if (const YamlNode* time = fields_.find("time_filter")) {
      table_.time = read_time_filter(*time, problems_);
    }
    table_.filters = read_filters(fields_.find("filters"));
    return std::move(table_);
  }

 private:
  std::vector<Filter> read_filters(const YamlNode* node) {
    if (node == nullptr) return {};
    std::vector<Name> tested;
    Filter filter = read_filter(*node, tested, problems_);
    if (!compares_scalars(filter)) {
      problems_.error(node->where, "a table's filter compares with a list or a mapping",
                      "compare with one value, or with a flat list after IN or ANY_IN");
    }
    if (filter.op == Filter::Operator::all) return std::move(filter.parts);
    return {std::move(filter)};
  }

  static bool compares_scalars(const Filter& filter) {
    const Node& value = filter.value.node();
    const bool has_items = value.kind == NodeKind::list && (filter.op == Filter::Operator::in ||
                                                            filter.op == Filter::Operator::any_in);
    return std::all_of(filter.parts.begin(), filter.parts.end(), compares_scalars) &&
           std::none_of(
               has_items ? value.first_child() : &value, value.next(),
               [](const Node& node) { return node.kind == NodeKind::list || node.has_fields(); });
  }

  void read_joins(Fields& holder) {
    const std::vector<const YamlNode*> nodes = holder.list("joins");
    problems_.limit(nodes.size(), "joins", holder.where("joins"));
    for (const YamlNode* node : nodes) {
      Fields fields(node, Place::join,
                    "table schema_name/schema alias on_self on_other join_type select_fields",
                    problems_);
      fields.require("table on_self on_other");
      const std::string name = fields.name("table").text;
      const auto type = fields.choice<const char*>(
          "join_type",
          {{"LEFT", "LEFT"}, {"INNER", "INNER"}, {"RIGHT", "RIGHT"}, {"FULL", "FULL"}});
      const Join join{{text_or(fields.name("schema_name"), table_.table.schema), name,
                       fields.find("schema_name") != nullptr},
                      text_or(fields.name("alias"), name),
                      type.value_or("LEFT"),
                      fields.name("on_self").text,
                      fields.name("on_other").text};
      if (fields.is_sound() && (join.alias == base_alias_ || has_join(join.alias))) {
        fields.error(fields.where("alias"), fmt::format("two tables are called '{}'", join.alias),
                     "give each join its own 'alias'");
      }
      table_.joins.push_back(join);
      if (fields.find("select_fields") == nullptr) {
        table_.select.push_back({ItemKind::all_columns, join.alias});
      }
      for (const Name& column : fields.names("select_fields")) {
        table_.select.push_back(column.text == "*"
                                    ? SelectItem{ItemKind::all_columns, join.alias}
                                    : SelectItem{ItemKind::column, join.alias, column.text,
                                                 join.alias + "__" + column.text});
      }
    }
  }

  bool has_join(const std::string& alias) const {
    return std::any_of(table_.joins.begin(), table_.joins.end(),
                       [&](const Join& join) { return join.alias == alias; });
  }

  void read_select_columns() {
    const std::vector<Name> columns = fields_.names("select_columns");
    if (!columns.empty()) table_.select.clear();
    for (const Name& column : columns) table_.select.push_back({ItemKind::sql, {}, column.text});
  }

  void read_view(const YamlNode& node) {
    for (const char* key : {"joins", "select_columns"}) {
      if (const YamlNode* own = fields_.find(key); own != nullptr && !own->items.empty()) {
        fields_.error(own->where, fmt::format("'{}' cannot be used with 'view'", key),
                      "a view has its own 'joins' and 'select'");
      }
    }
    table_.base_alias = base_alias_;
    const YamlNode::Entry* kind = node.find("kind");
    if (kind != nullptr && kind->value->text == "type_lookup") return read_type_lookup(node);

    Fields fields(&node, Place::view, "kind from joins where select", problems_);
    fields.choice<bool>("kind", {{"select", true}, {"type_lookup", false}});
    table_.table.name = text_or(fields.name("from"), table_.table.name);
    read_joins(fields);
    table_.view_filters = read_filters(fields.find("where"));
    const std::vector<const YamlNode*> items = fields.list("select");
    problems_.limit(items.size(), "items to select", fields.where("select"));
    if (!items.empty()) table_.select.clear();
    for (const YamlNode* item : items) {
      table_.select.push_back(item->is_mapping() ? read_item(*item)
                                                 : item_for(fields.name_in("select", *item).text));
    }
  }

  static SelectItem item_for(const std::string& text) {
    if (text == "all_base") return {ItemKind::all_columns};
    return {is_plain_name(text) ? ItemKind::column : ItemKind::sql, {}, text};
  }

  SelectItem read_item(const YamlNode& node) {
    Fields fields(&node, Place::select_item, "base from_join column expr as/alias", problems_);
    const Name base = fields.name("base");
    const Name join = fields.name("from_join");
    const Name sql = fields.name("expr");
    const Name column = fields.name("column");
    if (join) fields.require("column");
    const int forms = (base ? 1 : 0) + (sql ? 1 : 0) + (column ? 1 : 0);
    if (fields.is_sound() && forms != 1) {
      fields.error(node.where, "an item of 'select' must name one column or expression",
                   "write {base: COLUMN}, {from_join: ALIAS, column: COLUMN} or {expr: SQL}");
    } else if (join && !has_join(join.text)) {
      std::vector<std::string> aliases;
      aliases.reserve(table_.joins.size());
      for (const Join& known : table_.joins) aliases.push_back(known.alias);
      problems_.unknown(join, "join", aliases);
    }
    return {sql ? ItemKind::sql : ItemKind::column, join.text, base.text + sql.text + column.text,
            fields.name("as").text};
  }

  void read_type_lookup(const YamlNode& node) {
    Fields fields(&node, Place::view,
                  "kind table identity type_column source target relation source_table "
                  "source_identity source_type_column target_table target_identity "
                  "target_type_column",
                  problems_);
    fields.require("source target");
    table_.select.clear();
    for (const std::string side : {"source", "target"}) {
      const auto setting = [&](const std::string& key) {
        if (const Name own = fields.name(fmt::format("{}_{}", side, key))) return own.text;
        fields.require(key);
        return fields.name(key).text;
      };
      const std::string alias = side.substr(0, 1);
      const std::string key = fields.name(side).text;
      table_.joins.push_back(
          {{table_.table.schema, setting("table")}, alias, "INNER", key, setting("identity")});
      table_.select.push_back({ItemKind::column, {}, key, side + "_id"});
      table_.select.push_back({ItemKind::column, alias, setting("type_column"), side + "_type"});
    }
    if (const Name relation = fields.name("relation")) {
      table_.select.push_back({ItemKind::column, {}, relation.text, "relation"});
    }
  }

  Fields& fields_;
  Problems& problems_;
  TableConnector table_;
  std::string base_alias_;
};

ConnectorReading read_table_connector(Fields& fields, const ConnectorContext& context) {
  TableConnector table = TableReader(fields, context.problems).read();
  std::string substance = pack(table.table.schema, table.table.name, table.base_alias, table.joins,
                               table.select, table.view_filters, table.time, table.filters);
  return {std::move(table), std::move(substance)};
}

}  // namespace

const ConnectorKind table_kind = {
    .name = "table",
    .place = Place::table_connector,
    .marks = "table_name table view",
    .keys =
        "table_name/table schema_name/schema filters time_filter select_columns base_alias joins "
        "view",
    .read = read_table_connector};

}  // namespace manifest
}  // namespace reknit
