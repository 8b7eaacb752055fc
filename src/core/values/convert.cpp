#include "core/values/convert.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include "core/json.h"
#include "core/value.h"
#include "core/values/moment.h"
#include "core/values/rules.h"
#include "core/values/spelling.h"

namespace reknit {
namespace {

constexpr Conversion converted;
constexpr Conversion missing{Conversion::Result::missing};

constexpr Conversion invalid(Flaw flaw) {
  return {Conversion::Result::invalid, flaw};
}

// From here on, several whole numbers share one double.
constexpr double inexact_from = 0x1p53;
constexpr Flaw inexact =
    "too large to be exact with a point or an exponent; write it in digits alone";

bool is_whole(double value) {
  return std::trunc(value) == value;
}

void put_json(std::string& out, const Node& node);

// Of fields with one name, the last counts.
void put_json_fields(std::string& out, const Node& node) {
  std::vector<const Node*> fields;
  for (const Node* field = node.first_child(); field != node.next(); field = field->next()) {
    fields.push_back(field);
  }
  std::sort(fields.begin(), fields.end(), [](const Node* left, const Node* right) {
    return left->name != right->name ? left->name < right->name : left < right;
  });
  JsonObject object(out);
  for (std::size_t at = 0; at < fields.size(); ++at) {
    if (at + 1 < fields.size() && fields[at + 1]->name == fields[at]->name) continue;
    put_json(object.field(fields[at]->name), *fields[at]);
  }
  object.close();
}

void put_json(std::string& out, const Node& node) {
  switch (node.kind) {
    case NodeKind::null:
      out.append("null");
      break;
    case NodeKind::boolean:
      out.append(node.integer != 0 ? "true" : "false");
      break;
    case NodeKind::integer:
      out.append(std::to_string(node.integer));
      break;
    case NodeKind::real:
      put_json_real(out, node.real);
      break;
    case NodeKind::huge_number:
      out.append(node.text);
      break;
    case NodeKind::text:
      put_json_text(out, node.text);
      break;
    case NodeKind::list:
      out.push_back('[');
      for (const Node* item = node.first_child(); item != node.next(); item = item->next()) {
        if (item != node.first_child()) out.push_back(',');
        put_json(out, *item);
      }
      out.push_back(']');
      break;
    case NodeKind::object:
    case NodeKind::row:
      put_json_fields(out, node);
      break;
  }
}

Flaw integer_of(const Node& node, char decimal, std::int64_t& value) {
  switch (node.kind) {
    case NodeKind::integer:
      value = node.integer;
      return {};
    case NodeKind::real:
      if (node.form == NodeForm::decimal) return read_integer(node.text, '.', value);
      if (!is_whole(node.real)) return "not a whole number; declare it DOUBLE to keep fractions";
      if (std::abs(node.real) >= inexact_from) return inexact;
      value = static_cast<std::int64_t>(node.real);
      return {};
    case NodeKind::huge_number:
      return read_integer(node.text, '.', value);
    case NodeKind::text:
      return read_integer(node.text, decimal, value);
    default:
      return "a boolean is not a number; declare it BOOL";
  }
}

Conversion as_integer(const Node& node, bool is_signed, char decimal, std::string& out) {
  std::int64_t value = 0;
  const Flaw flaw = integer_of(node, decimal, value);
  if (!flaw.empty()) return invalid(flaw);
  if (value < 0 && !is_signed) return invalid("a UINT cannot be negative; declare it INT");
  put_integer(out, value);
  return converted;
}

Flaw real_of(const Node& node, char decimal, double& value) {
  switch (node.kind) {
    case NodeKind::integer:
      value = static_cast<double>(node.integer);
      return {};
    case NodeKind::real:
      value = node.real;
      return {};
    case NodeKind::huge_number:
      return read_real(node.text, '.', value);
    case NodeKind::text:
      return read_real(node.text, decimal, value);
    default:
      return "a boolean is not a number; declare it BOOL";
  }
}

Conversion as_real(const Node& node, char decimal, std::string& out) {
  double value = 0;
  const Flaw flaw = real_of(node, decimal, value);
  if (!flaw.empty()) return invalid(flaw);
  put_real(out, value);
  return converted;
}

Conversion as_boolean(const Node& node, std::string& out) {
  bool value = node.kind == NodeKind::boolean && node.integer != 0;
  if (node.kind != NodeKind::boolean) {
    const Flaw flaw = node.kind == NodeKind::text ? read_boolean(node.text, value)
                                                  : read_boolean(to_text(node), value);
    if (!flaw.empty()) return invalid(flaw);
  }
  put_boolean(out, value);
  return converted;
}

bool is_whole_second(std::string_view iso) {
  if (iso.ends_with('Z')) iso.remove_suffix(1);
  return iso.size() == std::size("2026-01-08T06:00:00") - 1 && iso[10] == 'T' && iso[13] == ':' &&
         iso[16] == ':' && !iso.starts_with("0000");
}

Conversion as_time(const Node& node, const Property& property, std::string& out) {
  // A format tells how text is spelled, and a column of times has no spelling.
  const bool has_format = property.rules && node.form != NodeForm::time;
  const std::string_view format = has_format ? property.rules->date_format : std::string_view();
  if (node.kind != NodeKind::text && format.empty()) {
    return invalid(
        "a number does not tell its unit; if it counts from 1970, give the property a `unit`: "
        "days, s, ms, us or ns");
  }
  // A database's time to the second has been checked, and is spelled as it is stored.
  if (node.form == NodeForm::time && is_whole_second(node.text)) {
    put_time(out, node.text);
    return converted;
  }
  Moment moment;
  Flaw flaw = format.empty()                ? read_moment(node.text, moment)
              : node.kind == NodeKind::text ? read_moment_as(node.text, format, moment)
                                            : read_moment_as(to_text(node), format, moment);
  if (flaw.empty()) flaw = put_moment(out, moment);
  return flaw.empty() ? converted : invalid(flaw);
}

Conversion as_uuid(const Node& node, std::string& out) {
  if (node.kind != NodeKind::text) return invalid("a UUID must be text");
  UuidText uuid;
  const Flaw flaw = read_uuid(node.text, uuid);
  if (!flaw.empty()) return invalid(flaw);
  put_text(out, {uuid.data(), uuid.size()});
  return converted;
}

void put_digits(std::string& out, std::int64_t value) {
  std::array<char, 20> digits;
  const char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
  put_text(out, {digits.data(), static_cast<std::size_t>(end - digits.data())});
}

Conversion as_text(const Node& node, std::string& out) {
  if (node.kind == NodeKind::text || node.form == NodeForm::decimal ||
      node.form == NodeForm::json) {
    put_text(out, node.text);
  } else if (node.kind == NodeKind::integer) {
    put_digits(out, node.integer);
  } else if (node.kind == NodeKind::real && is_whole(node.real) && std::abs(node.real) < 0x1p63) {
    put_digits(out, static_cast<std::int64_t>(node.real));
  } else {
    put_text(out, to_text(node));
  }
  return converted;
}

Conversion convert(const Node& node, PropertyType type, const Property& property, char decimal,
                   std::string& out);

// Converts the nodes from `first` up to `end`.
Conversion as_items(const Node* first, const Node* end, PropertyType type, const Property& property,
                    char decimal, std::string& out) {
  const std::size_t start = out.size();
  begin_list(out);
  for (const Node* item = first; item != end; item = item->next()) {
    const Conversion conversion = convert(*item, type, property, decimal, out);
    if (conversion.result == Conversion::Result::missing) put_null(out);
    if (conversion.result == Conversion::Result::invalid) {
      out.resize(start);
      return conversion;
    }
  }
  end_list(out);
  return converted;
}

Conversion as_list(const Node& node, const Property& property, char decimal, std::string& out) {
  if (node.has_fields()) return invalid("an object is not a list; declare it STRING to keep it");
  if (node.kind == NodeKind::text) {
    const std::string_view text = without_padding(node.text);
    if (text.empty()) return missing;
    if (text.starts_with('[')) {
      return invalid("a list written as text is not read; declare it STRING, or load it as JSON");
    }
  }
  const Node* const first = node.kind == NodeKind::list ? node.first_child() : &node;
  return as_items(first, node.next(), property.item_type, property, decimal, out);
}

Conversion as_given(const Node& node, const Property& property, std::string& out) {
  switch (node.kind) {
    case NodeKind::boolean:
      put_boolean(out, node.integer != 0);
      return converted;
    case NodeKind::integer:
      put_integer(out, node.integer);
      return converted;
    case NodeKind::real:
      put_real(out, node.real);
      return converted;
    case NodeKind::huge_number:
      return invalid("the number does not fit 64 bits; declare it STRING to keep its digits");
    case NodeKind::list:
      return as_items(node.first_child(), node.next(), PropertyType::untyped, property, 0, out);
    default:
      return node.form == NodeForm::time ? as_time(node, property, out) : as_text(node, out);
  }
}

// For the types that hold one value, which padding does not change.
Conversion as_scalar(Node node, PropertyType type, const Property& property, char decimal,
                     std::string& out) {
  if (node.kind == NodeKind::list || node.has_fields()) {
    return invalid("a list or an object where one value belongs; declare it LIST or STRING");
  }
  if (node.kind == NodeKind::text) {
    node.text = without_padding(node.text);
    if (node.text.empty()) return missing;
    if (type == PropertyType::real && node.form == NodeForm::encoded && node.text.ends_with('=')) {
      return invalid(
          "it looks like a decimal in base64, and the event has no schema; give the property its "
          "`scale`");
    }
  }
  switch (type) {
    case PropertyType::real:
      return as_real(node, decimal, out);
    case PropertyType::boolean:
      return as_boolean(node, out);
    case PropertyType::datetime:
      return as_time(node, property, out);
    case PropertyType::uuid:
      return as_uuid(node, out);
    default:
      return as_integer(node, type == PropertyType::integer, decimal, out);
  }
}

bool has_encoding(const Property& property) {
  return property.rules && property.rules->encoding.kind != Encoding::Kind::none;
}

Conversion convert_decoded(const Node& node, PropertyType type, const Property& property,
                           char decimal, std::string& out) {
  if (node.kind == NodeKind::null) return missing;
  if (node.form == NodeForm::json && node.text == "null" && type != PropertyType::text &&
      type != PropertyType::untyped) {
    return missing;
  }
  if (node.kind == NodeKind::real && !std::isfinite(node.real)) {
    return invalid("NaN and infinity are not numbers; write null for a missing value");
  }
  switch (type) {
    case PropertyType::text:
      return as_text(node, out);
    case PropertyType::untyped:
      return as_given(node, property, out);
    case PropertyType::list:
      return as_list(node, property, decimal, out);
    default:
      return as_scalar(node, type, property, decimal, out);
  }
}

// `type` is that of the property, or that of its items.
Conversion convert(const Node& node, PropertyType type, const Property& property, char decimal,
                   std::string& out) {
  if (!has_encoding(property) || type == PropertyType::list)
    return convert_decoded(node, type, property, decimal, out);
  std::string text;
  const std::optional<Node> plain = decoded(node, property.rules->encoding, text);
  return convert_decoded(plain ? *plain : node, type, property, decimal, out);
}

}  // namespace

Conversion convert_value(const Node& node, const Property& property, char decimal,
                         std::string& out) {
  return convert(node, property.type, property, decimal, out);
}

Conversion convert_key(const Node& node, const Property& property, char decimal, std::string& out) {
  if (node.kind == NodeKind::text && node.text.empty()) return missing;
  if (has_encoding(property)) {
    std::string text;
    if (const std::optional<Node> plain = decoded(node, property.rules->encoding, text))
      return convert_key(*plain, {.type = property.type}, decimal, out);
  }
  const bool is_untyped = property.type == PropertyType::untyped;
  const bool is_text = property.type == PropertyType::text;
  if ((is_untyped && node.form == NodeForm::time) || (is_text && node.form == NodeForm::decimal)) {
    return as_text(node, out);
  }
  if (node.kind == NodeKind::real && std::isfinite(node.real) && is_whole(node.real)) {
    if (is_untyped) return as_integer(node, true, decimal, out);
    if (is_text && std::abs(node.real) >= inexact_from) {
      return invalid(inexact);
    }
  }
  if (is_untyped &&
      (node.kind == NodeKind::boolean || node.kind == NodeKind::list || node.has_fields())) {
    return invalid("a key with no declared type must be text or a number");
  }
  return convert_value(node, property, decimal, out);
}

std::string to_text(const Node& node) {
  if (node.kind == NodeKind::text) return std::string(node.text);
  std::string text;
  put_json(text, node);
  return text;
}

}  // namespace reknit
