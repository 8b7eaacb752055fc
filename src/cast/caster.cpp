#include "cast/caster.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>

#include "cast/fit.h"
#include "core/claim_digest.h"
#include "core/element.h"
#include "core/hash.h"
#include "core/limits.h"
#include "core/lookup.h"
#include "core/text.h"
#include "core/value.h"
#include "core/values/rules.h"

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

// A field that was renamed still goes by the name that its source gave it.
const Node* source_field(const Field& field, const View& root) {
  return root.overlays.empty() || field.find(root) != nullptr ? field.in(root)
                                                              : field.in(*root.object);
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
  for (const auto& [message, more] : other.incidents) {
    Incident& incident = incidents[message];
    const std::uint64_t count = incident.count + more.count;
    if (incident.count == 0 ||
        std::tie(more.block, more.line) < std::tie(incident.block, incident.line)) {
      incident = more;
    }
    incident.count = count;
  }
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
  for (const auto& [message, incident] : incidents) {
    messages.push_back(fmt::format("{} in {}, first at {}:{}", message,
                                   counted(incident.count, "record"), incident.origin,
                                   incident.line));
  }
  return messages;
}

Caster::Caster(Pipeline pipeline, Schema& schema, Relations& relations, const TargetLimits& limits)
    : pipeline_(std::move(pipeline)), schema_(schema), relations_(relations), limits_(limits) {
  for (const VertexType& type : schema.vertices) {
    notices_.untyped_keys.emplace_back(type.properties.size());
  }
  key_kinds_in_block_ = notices_.untyped_keys;
}

void Caster::begin_block(std::uint64_t number, std::string_view origin) {
  block_ = number;
  origin_ = origin;
  for (std::vector<std::uint8_t>& kinds : key_kinds_in_block_) std::ranges::fill(kinds, 0);
}

const CastRecord& Caster::cast(const Record& record) {
  decimal_ = record.decimal;
  line_ = record.line;
  ++record_number_;
  arena_.clear();
  incidents_.clear();
  record_hash_.reset();
  is_all_spoiled_ = may_lack_owner_ = result_.is_skipped = result_.has_blank_version = false;
  versions_.clear();
  findings_.clear();
  edges_.clear();
  joined_.clear();
  own_vertex_.reset();
  empty_key_.reset();
  has_given_up_ = is_noticed_ = false;
  unowned_type_written_.reset();
  result_.owner_key.clear();
  result_.order.clear();
  result_.rejection.reset();
  result_.has_unreadable_key = false;

  findings_.locations.emplace_back();
  run_level(pipeline_.root, prepare(record), 0);
  for (const PendingEdge& edge : edges_) {
    if (!has_given_up_) add_edges(edge);
  }
  claim_vertices();
  claims_.pack(result_.claims);

  if (result_.claims.empty() && empty_key_ && !result_.rejection && !may_lack_owner_) {
    result_.rejection = empty_key_;
    result_.has_unreadable_key = true;
  }
  find_order(findings_.view(0));
  find_owner(findings_.view(0));
  return result_;
}

void Caster::run_level(const LevelProgram& level, const Node& object, std::uint32_t location) {
  findings_.locations[location].object = &object;
  findings_.locations[location].feeds_edges = !level.vertices.empty();
  for (const LevelProgram& child : level.children) {
    if (!object.has_fields()) break;
    if (child.any_key) {
      for (const Node* field = object.first_child(); field != object.next();
           field = field->next()) {
        descend(child, *field, field->name, location);
      }
    } else if (const Node* value = child.key.in(object)) {
      descend(child, *value, child.key.name(), location);
    }
  }
  if (!level.transforms.empty()) run_transforms(level, location);
  if (!level.vertices.empty()) run_vertex_steps(level, location);
  findings_.locations[location].end = static_cast<std::uint32_t>(findings_.locations.size());
  for (const EdgeProgram& edge : level.edges) {
    if (edge.step.part == EdgePart::first) run_edge_step(edge, location);
  }
}

void Caster::descend(const LevelProgram& level, const Node& value, std::string_view key,
                     std::uint32_t parent) {
  std::vector<Location>& locations = findings_.locations;
  const auto list_begin = static_cast<std::uint32_t>(locations.size());
  std::uint32_t index = 0;
  for (const Node* item = value.kind == NodeKind::list ? value.first_child() : &value;
       item != value.next(); item = item->next(), ++index) {
    if (item->has_fields() || (item->kind != NodeKind::null && !level.transforms.empty())) {
      run_level(level, *item, add_location(parent, key, index));
    } else if (item->kind != NodeKind::null && !level.any_key) {
      ++notices_.skipped_scalars[level.key.name()];
      is_noticed_ = true;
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
    if (vertex.is_keyless) continue;
    // A mention with no edge to say otherwise is created.
    if (vertex.flags == 0 && vertex.program->stance != Stance::looks_up && !vertex.is_end &&
        !is_lookup(findings_.element(vertex))) {
      vertex.flags = claim::creates;
    }
    if (vertex.flags != 0) {
      claims_.add(findings_.element(vertex), vertex.flags | (is_all_spoiled_ ? claim::spoiled : 0),
                  findings_.properties(vertex));
    }
  }
}

void Caster::find_owner(const View& root) {
  if (pipeline_.ownership == Ownership::element) return;
  std::string& key = result_.owner_key;
  bool is_readable = true;
  if (pipeline_.ownership == Ownership::by_content) {
    key = bytes_of(content_of_claims(schema_, result_.claims, hash_of(result_.order)));
    is_readable = !result_.rejection;
  } else if (own_vertex_) {
    key = key_of(findings_.element(findings_.vertices[*own_vertex_]));
  } else if (may_lack_owner_ && !result_.rejection) {
    result_.claims.clear();
    result_.is_skipped = true;
  } else if (pipeline_.owner_type) {
    const VertexType& type = schema_[*pipeline_.owner_type];
    reject(0, empty_key_ ? empty_key_->field : type.property(type.key[0]).manifest_name(),
           fmt::format("the key of the record's own {} is missing", type.manifest_name()));
    is_readable = false;
  }
  for (const auto& [field, property] : pipeline_.owner_fields) {
    const Node* node = source_field(field, root);
    const Node plain = node != nullptr ? as_number_if_plain(*node, property) : Node();
    const bool is_scalar = plain.kind != NodeKind::null && plain.size == 1;
    const Result result = put(is_scalar ? &plain : node, property, field, true, 0, key);
    if (result == Result::missing) reject(0, field.name(), "this field of sync.key is missing");
    is_readable = is_readable && result == Result::value;
  }
  result_.has_unreadable_key = !is_readable;
}

void Caster::find_order(const View& root) {
  const Node* node = pipeline_.order_by ? source_field(pipeline_.order_by->field, root) : nullptr;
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
    if (property.rules && property.rules->is_union) {
      out.replace(start, out.size(), set_of_items({std::string_view(out).substr(start)}));
    }
    conversion.problem = why_unfit(std::string_view(out).substr(start), limits_);
    if (property.rules && conversion.problem.empty()) {
      conversion.problem = property.rules->check(std::string_view(out).substr(start), value_);
    }
    if (conversion.problem.empty()) return Result::value;
    out.resize(start);
  } else if (conversion.result == Result::missing) {
    return Result::missing;
  }
  reject(location, field.name(), conversion.problem, property.is_sensitive ? nullptr : node);
  return Result::invalid;
}

// A record is rejected for its first fault. The cast goes on, to learn what else it names.
void Caster::reject(std::uint32_t location, std::string_view field, std::string_view reason,
                    const Node* node) {
  if (result_.rejection) return;
  if (pipeline_.sensitive_fields.contains(field)) node = nullptr;
  std::string path(field);
  for (; location != 0; location = findings_.locations[location].parent) {
    const Location& place = findings_.locations[location];
    if (!place.is_role) path.insert(0, fmt::format("{}.{}.", place.name, place.index));
  }
  result_.rejection = {shortened(path), std::string(reason),
                       node != nullptr ? shortened(to_text(*node)) : std::string()};
}

// For a fault that no one vertex or edge is to blame for, so any of them may lack something.
void Caster::spoil(std::uint32_t location, std::string_view field, std::string_view reason,
                   const Node* node) {
  // Which property the value was meant for is not known.
  reject(location, field, reason, pipeline_.sensitive_fields.empty() ? node : nullptr);
  is_all_spoiled_ = true;
  // What is lacking may be a key, unless the owner's turns up all the same.
  result_.has_unreadable_key = true;
}

void Caster::notice(const std::string& incident) {
  if (std::any_of(incidents_.begin(), incidents_.end(),
                  [&](const auto* seen) { return *seen == incident; })) {
    return;
  }
  incidents_.push_back(&incident);
  CastNotices::Incident& known = notices_.incidents[incident];
  if (known.count++ == 0) known = {1, block_, line_, origin_};
}

// The value as the property would hold it, until the next call. Null if it does not convert.
const Value* Caster::converted(const Node& node, const Property& property) {
  packed_.clear();
  const Result result = convert_value(node, property, decimal_, packed_).result;
  if (result == Result::invalid) return nullptr;
  if (result == Result::missing) put_null(packed_);
  ByteReader in(packed_);
  read_value(in, value_);
  return &value_;
}

// A value that names a type or a relation.
std::string_view Caster::name_in(const Node& node) {
  if (node.kind == NodeKind::boolean) return node.integer != 0 ? "true" : "false";
  return without_padding(python_text(node, arena_));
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
