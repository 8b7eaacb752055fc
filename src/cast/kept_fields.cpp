#include "cast/kept_fields.h"

#include <algorithm>
#include <limits>

#include "core/element.h"
#include "core/packed_nodes.h"
#include "core/properties.h"
#include "core/values/arena.h"
#include "core/values/rules.h"

namespace reknit {
namespace {

constexpr std::size_t never_large = std::numeric_limits<std::size_t>::max();
// A database moves the longest values out of a row first, and so hardly ever a usual key.
constexpr std::size_t least_large_key_bytes = 64;

std::size_t least_large_bytes(const ElementType& type, PropertyId id) {
  using enum PropertyType;
  const PropertyType held = type.property(id).type;
  if (held != text && held != untyped && held != list) return never_large;
  return type.is_key(id) ? least_large_key_bytes : 0;
}

}  // namespace

KeptFields::KeptFields(const Pipeline& pipeline, const Schema& schema, bool keeps_nested)
    : owner_type_(pipeline.owner_type),
      has_owners_(pipeline.ownership != Ownership::element),
      keeps_nested_(keeps_nested) {
  const auto need = [&](std::string_view name, std::size_t least_bytes) -> Need& {
    Need& known = needs_.try_emplace(std::string(name), Need{least_bytes}).first->second;
    known.least_bytes = std::min(known.least_bytes, least_bytes);
    return known;
  };
  for (const VertexProgram& vertex : pipeline.root.vertices) {
    const VertexType& type = schema[vertex.type];
    for (const Feed& feed : vertex.feeds) {
      Need& known = need(feed.field.name(), least_large_bytes(type, feed.property));
      const auto& rules = type.property(feed.property).rules;
      if (vertex.gives_owner_key && !type.is_key(feed.property) && !(rules && rules->is_union) &&
          vertex.filter.parts.empty() && vertex.filter.field.empty()) {
        known.claimed_as = feed.property;
      }
    }
  }
  for (const EdgeProgram& edge : pipeline.root.edges) {
    for (const auto* feeds : {&edge.key_feeds, &edge.feeds}) {
      for (const EdgeFeed& feed : *feeds)
        need(feed.field.name(), least_large_bytes(schema[edge.type], feed.property));
    }
  }
  for (const TypedField& key : pipeline.owner_fields) need(key.field.name(), never_large);

  // A claim does not show what a field was before a step worked on it.
  const auto need_as_given = [&](std::string_view name) { need(name, 0).claimed_as.reset(); };
  for (const LevelProgram& child : pipeline.root.children) need_as_given(child.key.name());
  for (const TransformProgram& transform : pipeline.root.transforms) {
    for (const Transform::Group& group : transform.step.groups) {
      std::for_each(group.inputs.begin(), group.inputs.end(), need_as_given);
      std::for_each(group.outputs.begin(), group.outputs.end(), need_as_given);
    }
  }

  const MappedFields mapped = pipeline.mapped_fields(schema, false);
  reads_any_field_ = mapped.keys.empty() && mapped.expected.empty() && mapped.optional.empty();
  for (const auto* names : {&mapped.keys, &mapped.expected, &mapped.optional}) {
    for (const std::string& name : *names) {
      const Need& known = needs_[name];
      const Field field(name);
      if (!field.first_step().empty()) {
        unclaimed_.emplace_back(Field(std::string(field.first_step())), 0);
      } else if (!known.claimed_as && known.least_bytes != never_large) {
        unclaimed_.emplace_back(field, known.least_bytes);
      }
    }
  }
}

bool KeptFields::is_large(const Node& field, std::size_t least_bytes) const {
  if (field.kind == NodeKind::list || field.has_fields()) return keeps_nested_;
  return field.kind == NodeKind::text && field.form != NodeForm::time &&
         field.text.size() >= least_bytes;
}

std::string_view KeptFields::of(const Record& record, const CastRecord& cast) {
  row_.clear();
  if (!has_owners_ || cast.has_unreadable_key) return {};
  // These have no claims to go by, and the ledger must still know that the row exists.
  const bool is_unclaimed = cast.rejection || cast.is_skipped;
  if (is_unclaimed) put_field(row_, {}, Node());
  if (is_unclaimed || reads_any_field_) {
    for (const Node& field : Children(*record.root)) {
      if (is_large(field, 0) && (reads_any_field_ || needs_.contains(field.name)))
        put_field(row_, field.name, field);
    }
    return row_;
  }
  for (const auto& [field, least_bytes] : unclaimed_) {
    const Node* node = field.in(*record.root);
    if (node != nullptr && is_large(*node, least_bytes)) put_field(row_, field.name(), *node);
  }
  return row_;
}

std::string KeptFields::restored(std::string_view kept, std::string_view owner_key,
                                 std::string_view claims) const {
  std::string row;
  const std::string own = owner_type_ ? make_element(*owner_type_, owner_key) : "";
  for_each_claim(claims, [&](const Claim& claim) {
    if (claim.element != own) return;
    for (PropertyReader property(claim.properties); property.valid(); property.next()) {
      for (const auto& [name, known] : needs_) {
        if (known.claimed_as != property.id()) continue;
        Value value;
        ByteReader in(property.value());
        read_value(in, value);
        put_field(row, name, value);
      }
    }
  });
  return row.append(kept);  // Of a name that repeats, the last counts.
}

}  // namespace reknit
