#include <fmt/core.h>

#include <utility>

#include "core/values/convert.h"
#include "core/values/moment.h"
#include "core/values/rules.h"
#include "manifest/read_filter.h"
#include "manifest/stages.h"

namespace reknit::manifest {
namespace {

using enum PropertyType;

PropertyType read_type(Fields& fields, std::string_view key) {
  return fields
      .choice<PropertyType>(key, {{"INT", integer},
                                  {"UINT", unsigned_integer},
                                  {"FLOAT", real},
                                  {"DOUBLE", real},
                                  {"BOOL", boolean},
                                  {"STRING", text},
                                  {"DATETIME", datetime},
                                  {"UUID", uuid},
                                  {"LIST", list}})
      .value_or(untyped);
}

class RuleReader {
 public:
  // Rules are about single values, so those of a list are about its items.
  RuleReader(Fields& fields, const Property& property)
      : fields_(fields), type_(property.type == list ? property.item_type : property.type) {
    rules_.is_union = fields.choice<bool>("merge", {{"union", true}}).value_or(false);
    if (rules_.is_union && property.type != list) {
      fields.error(fields.where("merge"), "only a LIST has 'merge: union'",
                   "declare it, as in 'type: LIST, item_type: STRING'");
    }
  }

  std::shared_ptr<const ValueRules> read() {
    rules_.is_required = fields_.flag("required", false);
    read_format();
    read_encoding();
    rules_.least = read_bound("min");
    rules_.most = read_bound("max");
    if (!rules_.least.empty() && !rules_.most.empty() &&
        !rules_.check(rules_.least, scratch_).empty()) {
      fields_.error(fields_.where("min"), "'min' is above 'max'", "swap them");
    }
    for (const YamlNode* choice : fields_.list("enum")) read_choice(*choice);
    if (const Name pattern = fields_.name("pattern")) {
      const std::string flaw = rules_.set_pattern(pattern.text);
      if (!flaw.empty()) {
        fields_.error(pattern.where, "'pattern' is not a regular expression: " + flaw,
                      "write it in RE2's syntax, in single quotes");
      }
    }
    const bool has_any =
        rules_.is_required || rules_.is_union || rules_.encoding.kind != Encoding::Kind::none ||
        !rules_.choices.empty() ||
        !(rules_.least + rules_.most + rules_.pattern + rules_.date_format).empty();
    return has_any ? std::make_shared<const ValueRules>(std::move(rules_)) : nullptr;
  }

 private:
  void read_format() {
    const Name format = fields_.name("format");
    if (!format) return;
    const Flaw flaw = check_moment_format(format.text);
    if (type_ != datetime) {
      fields_.error(format.where, "only a DATETIME has 'format'",
                    "add 'type: DATETIME', or check text with 'pattern'");
    } else if (!flaw.empty()) {
      fields_.error(format.where, fmt::format("'format' cannot be '{}': {}", format.text, flaw),
                    "write one such as '%d/%m/%Y' or '%Y%m%d %H:%M:%S'");
    } else {
      rules_.date_format = format.text;
    }
  }

  void read_encoding() {
    using enum Encoding::Kind;
    Encoding& encoding = rules_.encoding;
    encoding.kind = fields_
                        .choice<Encoding::Kind>("unit", {{"days", days},
                                                         {"s", seconds},
                                                         {"ms", milliseconds},
                                                         {"us", microseconds},
                                                         {"ns", nanoseconds},
                                                         {"bytes", bytes},
                                                         {"seconds", seconds},
                                                         {"milliseconds", milliseconds},
                                                         {"microseconds", microseconds},
                                                         {"nanoseconds", nanoseconds}})
                        .value_or(none);
    const bool is_textual = type_ == text || type_ == untyped;
    if (encoding.kind != none && !is_textual && (type_ != datetime || encoding.kind == bytes)) {
      fields_.error(fields_.where("unit"), fmt::format("a {} has no such 'unit'", type_name(type_)),
                    "declare a time DATETIME, and bytes STRING");
    } else if (encoding.kind != none && !rules_.date_format.empty()) {
      fields_.error(fields_.where("unit"), "a property has 'unit' or 'format', not both",
                    "use 'unit' for a count from 1970, and 'format' for a written date");
    }

    const YamlNode* scale = fields_.find("scale");
    if (scale == nullptr) return;
    const Node places = decimal_node(scale->text);
    if (!is_decimal_scale(places)) {
      fields_.error(scale->where, "'scale' must be a whole number of decimal places",
                    "for numeric(10,2), write 'scale: 2'");
    } else if (encoding.kind != none || type_ == datetime || type_ == boolean || type_ == uuid) {
      fields_.error(scale->where, "only a decimal has 'scale'",
                    "declare it FLOAT, INT or STRING, with no 'unit'");
    } else {
      encoding = {decimal, static_cast<int>(places.integer)};
    }
  }

  std::string read_bound(std::string_view key) {
    const YamlNode* bound = fields_.find(key);
    if (bound == nullptr) return {};
    if (type_ == integer || type_ == unsigned_integer || type_ == real || type_ == datetime) {
      return packed(key, *bound);
    }
    fields_.error(bound->where, fmt::format("'{}' needs a type that has an order", key),
                  "declare it INT, UINT, FLOAT or DATETIME");
    return {};
  }

  void read_choice(const YamlNode& choice) {
    rules_.choices.insert(packed("enum", choice));
    // With no type to settle it, 7 stands for the number in JSON and for the text in CSV.
    std::string other;
    if (type_ == untyped && convert_value(read_literal(choice).node(), {}, '.', other).result ==
                                Conversion::Result::value) {
      rules_.choices.insert(other);
    }
  }

  // A date may be in the property's format, or in any that needs none.
  std::string packed(std::string_view key, const YamlNode& value) {
    if (!value.is_scalar()) {
      fields_.error(value.where, fmt::format("'{}' takes plain values", key),
                    "write a number, a date or text");
      return {};
    }
    const Node node{.kind = NodeKind::text, .text = value.text};
    Property property{
        .type = type_,
        .rules = std::make_shared<const ValueRules>(ValueRules{.date_format = rules_.date_format})};
    std::string bytes;
    Conversion conversion = convert_value(node, property, '.', bytes);
    property.rules.reset();
    if (bytes.empty()) conversion = convert_value(node, property, '.', bytes);
    if (bytes.empty()) {
      fields_.error(value.where,
                    fmt::format("'{}' has a value that is no {}", key, type_name(type_)),
                    conversion.problem.empty() ? "write a value" : std::string(conversion.problem));
    }
    return bytes;
  }

  Fields& fields_;
  PropertyType type_;
  ValueRules rules_;
  Value scratch_;
};

DraftProperty read_property(const YamlNode& node, Problems& problems) {
  Fields fields(
      &node, Place::property,
      "name type item_type required min max enum pattern format sensitive merge scale unit",
      problems);
  fields.require("name");
  const Name name = fields.name("name");
  Property property{name.text, read_type(fields, "type"), read_type(fields, "item_type")};
  const bool is_list = property.type == list;
  if (property.item_type == list) {
    fields.error(fields.where("item_type"), "a list cannot hold lists",
                 "declare a STRING, which keeps nested values as JSON");
  } else if (fields.is_sound() && is_list != (property.item_type != untyped)) {
    fields.error(fields.where("item_type"),
                 is_list ? "a LIST needs 'item_type'" : "only a LIST has 'item_type'",
                 "write both, as in 'type: LIST, item_type: STRING'");
  }
  if (fields.is_sound()) property.rules = RuleReader(fields, property).read();
  property.is_sensitive = fields.flag("sensitive", false);
  return {property, name.where};
}

}  // namespace

std::vector<DraftProperty> read_properties(Fields& fields, bool is_vertex_type,
                                           Problems& problems) {
  const std::vector<const YamlNode*> nodes = fields.list("properties");
  problems.limit(nodes.size(), "properties in one type", fields.where("properties"));
  std::vector<DraftProperty> properties;
  std::map<std::string, Position> seen;
  for (const YamlNode* node : nodes) {
    DraftProperty read =
        node->is_mapping() ? read_property(*node, problems)
                           : DraftProperty{{fields.name_in("properties", *node).text}, node->where};
    const Name name{read.property.name, read.where};
    if (const auto [first, is_new] = seen.emplace(name.text, name.where); name && !is_new) {
      problems.repeated(name, "the property", first->second);
      continue;
    }
    if (name.text == sync_hash_name) {
      const PropertyType written = std::exchange(read.property.type, PropertyType::text);
      if (!is_vertex_type) {
        refuse_sync_hash(name, "be a property of an edge", problems);
      } else if (written != PropertyType::text && written != PropertyType::untyped) {
        refuse_sync_hash(name, "be anything but a STRING", problems);
      }
    }
    properties.push_back(std::move(read));
  }
  return properties;
}

}  // namespace reknit::manifest
