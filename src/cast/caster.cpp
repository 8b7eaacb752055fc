#include "cast/caster.h"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "cast/fit.h"
#include "core/element.h"
#include "core/hash.h"
#include "core/limits.h"
#include "core/value.h"

namespace reknit {
namespace {

// A reject keeps enough of a value to recognise it.
constexpr std::size_t kept_value_bytes = 1000;

std::string shortened(std::string text) {
  if (text.size() <= kept_value_bytes) return text;
  std::size_t size = kept_value_bytes;
  while ((text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size) + "…";
}

// Where no property gives a field a type, 7 and "7" are still one owner, and 9 precedes 10.
Node as_number_if_plain(const Node& node, const Property& property) {
  if (node.kind != NodeKind::text || property.type != PropertyType::untyped) return node;
  Node number{.kind = NodeKind::integer};
  std::from_chars(node.text.data(), node.text.data() + node.text.size(), number.integer);
  return std::to_string(number.integer) == node.text ? number : node;
}

}  // namespace

void CastNotices::merge(const CastNotices& other) {
  untyped_keys.resize(other.untyped_keys.size());
  for (std::size_t type = 0; type < untyped_keys.size(); ++type) {
    untyped_keys[type].resize(other.untyped_keys[type].size());
    for (std::size_t property = 0; property < untyped_keys[type].size(); ++property) {
      untyped_keys[type][property] |= other.untyped_keys[type][property];
    }
  }
  for (const auto& [key, count] : other.skipped_scalars) skipped_scalars[key] += count;
}

std::vector<std::string> CastNotices::warnings(const Schema& schema) const {
  std::vector<std::string> messages;
  for (std::size_t type = 0; type < untyped_keys.size(); ++type) {
    for (std::size_t property = 0; property < untyped_keys[type].size(); ++property) {
      if (untyped_keys[type][property] != (text | number)) continue;
      messages.push_back(fmt::format(
          "the key '{}' of {} came both as numbers and as text, so 7 and \"7\" are two vertices; "
          "declare its type as INT or STRING",
          schema.vertices[type].properties[property].name, schema.vertices[type].name));
    }
  }
  for (const auto& [key, count] : skipped_scalars) {
    messages.push_back(fmt::format(
        "{} elements under '{}' are plain values, from which a descend makes nothing; to use them "
        "as keys, name '{}' in the `from` of a vertex step",
        count, key, key));
  }
  return messages;
}

Caster::Caster(Pipeline pipeline, const Schema& schema, const TargetLimits& limits)
    : pipeline_(std::move(pipeline)), schema_(schema), limits_(limits) {
  for (const VertexType& type : schema.vertices) {
    notices_.untyped_keys.emplace_back(type.properties.size());
  }
}

const CastRecord& Caster::cast(const Record& record) {
  decimal_ = record.decimal;
  findings_.clear();
  edges_.clear();
  own_vertex_.reset();
  empty_key_.reset();
  has_given_up_ = false;
  unowned_type_written_.reset();
  result_.owner_key.clear();
  result_.order.clear();
  result_.rejection.reset();
  result_.has_unreadable_key = false;

  findings_.locations.emplace_back();
  run_level(pipeline_.root, *record.root, 0);
  for (const PendingEdge& edge : edges_) {
    if (!has_given_up_) add_edge(edge);
  }
  claim_vertices();
  claims_.pack(result_.claims);

  if (result_.claims.empty() && empty_key_ && !result_.rejection) {
    result_.rejection = empty_key_;
    result_.has_unreadable_key = true;
  }
  find_order(*record.root);
  find_owner(*record.root);
  return result_;
}

void Caster::run_level(const LevelProgram& level, const Node& object, std::uint32_t location) {
  if (!level.vertices.empty()) findings_.locations[location].view = &object;
  for (const LevelProgram& child : level.children) {
    if (child.any_key) {
      for (const Node* field = object.first_child(); field != object.next();
           field = field->next()) {
        descend(child, *field, field->name, location);
      }
    } else if (const Node* value = child.key.in(object)) {
      descend(child, *value, child.key.name(), location);
    }
  }
  for (const VertexProgram& vertex : level.vertices) run_vertex_step(vertex, object, location);
  findings_.locations[location].end = static_cast<std::uint32_t>(findings_.locations.size());
  for (const EdgeProgram& edge : level.edges) run_edge_step(edge, location);
}

void Caster::descend(const LevelProgram& level, const Node& value, std::string_view key,
                     std::uint32_t parent) {
  std::vector<Location>& locations = findings_.locations;
  const auto list_begin = static_cast<std::uint32_t>(locations.size());
  std::uint32_t index = 0;
  for (const Node* item = value.kind == NodeKind::list ? value.first_child() : &value;
       item != value.next(); item = item->next(), ++index) {
    if (item->has_fields()) {
      run_level(level, *item, add_location(parent, key, index));
    } else if (item->kind != NodeKind::null && !level.any_key) {
      ++notices_.skipped_scalars[level.key.name()];
    }
  }
  for (std::uint32_t place = list_begin; place < locations.size(); place = locations[place].end) {
    locations[place].list_begin = list_begin;
    locations[place].list_end = static_cast<std::uint32_t>(locations.size());
  }
}

std::uint32_t Caster::add_location(std::uint32_t parent, std::string_view name,
                                   std::uint32_t index) {
  const auto place = static_cast<std::uint32_t>(findings_.locations.size());
  findings_.locations.push_back(
      {.parent = parent,
       .depth = findings_.locations[parent].depth + 1,
       .end = place + 1,
       .list_begin = place,
       .list_end = place + 1,
       .first_vertex = static_cast<std::uint32_t>(findings_.vertices.size()),
       .name = name,
       .index = index});
  return place;
}

void Caster::claim_vertices() {
  for (FoundVertex& vertex : findings_.vertices) {
    // A mention with no edge to say otherwise is created.
    if (vertex.flags == 0 && vertex.program->stance != Stance::looks_up) {
      vertex.flags = claim::creates;
    }
    if (vertex.flags != 0) {
      claims_.add(findings_.element(vertex), vertex.flags, findings_.properties(vertex));
    }
  }
}

void Caster::find_owner(const Node& root) {
  if (pipeline_.ownership == Ownership::element) return;
  std::string& key = result_.owner_key;
  bool is_readable = true;
  if (pipeline_.ownership == Ownership::by_content) {
    key = bytes_of(digest_of(result_.claims, hash_of(result_.order)));
    is_readable = !result_.rejection;
  } else if (own_vertex_) {
    key = key_of(findings_.element(findings_.vertices[*own_vertex_]));
  } else if (pipeline_.owner_type) {
    const VertexType& type = schema_[*pipeline_.owner_type];
    reject(0, empty_key_ ? empty_key_->field : type.property(type.key[0]).name,
           fmt::format("the key of the record's own {} is missing", type.name));
    is_readable = false;
  }
  for (const auto& [field, property] : pipeline_.owner_fields) {
    const Node* node = field.in(root);
    const Node plain = node != nullptr ? as_number_if_plain(*node, property) : Node();
    const bool is_scalar = plain.kind != NodeKind::null && plain.size == 1;
    const Result result = put(is_scalar ? &plain : node, property, field, true, 0, key);
    if (result == Result::missing) reject(0, field.name(), "this field of sync.key is missing");
    is_readable = is_readable && result == Result::value;
  }
  result_.has_unreadable_key = !is_readable;
}

void Caster::find_order(const Node& root) {
  const Node* node = pipeline_.order_by ? pipeline_.order_by->field.in(root) : nullptr;
  if (node == nullptr) return;
  const auto& [field, property] = *pipeline_.order_by;
  if (property.type == PropertyType::untyped && node->size == 1) {
    // Whole numbers and fractions sort among one another only if they are packed alike: as a
    // float, with the exact integer after it.
    constexpr std::array<PropertyType, 2> types = {PropertyType::real, PropertyType::integer};
    for (const PropertyType type : types) {
      if (convert_value(*node, {.type = type}, decimal_, result_.order).result != Result::value) {
        put_null(result_.order);
      }
    }
    if (kind_of(result_.order) != ValueKind::null) return;
    result_.order.clear();
  }
  put(node, property, field, false, 0, result_.order);
}

Caster::Result Caster::put(const Node* node, const Property& property, const Field& field,
                           bool is_key, std::uint32_t location, std::string& out) {
  if (node == nullptr) return Result::missing;
  const std::size_t start = out.size();
  Conversion conversion = is_key ? convert_key(*node, property, decimal_, out)
                                 : convert_value(*node, property, decimal_, out);
  if (conversion.result == Result::value) {
    conversion.problem = why_unfit(std::string_view(out).substr(start), limits_);
    if (conversion.problem.empty()) return Result::value;
    out.resize(start);
  } else if (conversion.result == Result::missing) {
    return Result::missing;
  }
  reject(location, field.name(), conversion.problem, node);
  return Result::invalid;
}

// A record is rejected for its first fault. The cast goes on, to learn what else it names.
void Caster::reject(std::uint32_t location, std::string_view field, std::string_view reason,
                    const Node* node) {
  if (result_.rejection) return;
  std::string path(field);
  for (; location != 0; location = findings_.locations[location].parent) {
    const Location& place = findings_.locations[location];
    if (!place.is_role) path.insert(0, fmt::format("{}.{}.", place.name, place.index));
  }
  result_.rejection = {shortened(path), std::string(reason),
                       node != nullptr ? shortened(to_text(*node)) : std::string()};
}

void Caster::give_up(std::string_view reason) {
  reject(0, {}, reason);
  has_given_up_ = true;
  result_.has_unreadable_key = true;
}

bool Caster::is_too_large(std::size_t element_bytes, std::uint32_t location) {
  if (findings_.bytes.size() + claims_.size_bytes() > limits::claim_bytes_per_record) {
    give_up(fmt::format("its vertices and edges take more than the limit of {} MiB",
                        limits::claim_bytes_per_record >> 20));
  }
  if (element_bytes <= limits_.value_bytes) return false;
  reject(location, {},
         fmt::format("the target takes at most {} bytes in a vertex or edge", limits_.value_bytes));
  return true;
}

}  // namespace reknit
