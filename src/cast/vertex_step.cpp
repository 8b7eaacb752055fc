#include <fmt/core.h>

#include <algorithm>

#include "cast/caster.h"
#include "core/element.h"
#include "core/limits.h"
#include "core/lists.h"
#include "core/lookup.h"
#include "core/properties.h"
#include "core/values/rules.h"

namespace reknit {
namespace {

bool is_blank(std::string_view text) {
  return text.find_first_not_of(" \t\n\v\f\r\1") == std::string_view::npos;
}

}  // namespace

std::uint32_t Caster::location_of(const VertexProgram& program, std::uint32_t parent) {
  if (program.role.empty()) return parent;
  // The roles of a level are its last locations.
  std::vector<Location>& locations = findings_.locations;
  for (auto place = static_cast<std::uint32_t>(locations.size() - 1);
       locations[place].is_role && locations[place].parent == parent; --place) {
    if (locations[place].name == program.role) return place;
  }
  const std::uint32_t place = add_location(parent, program.role, 0);
  locations[place].is_role = true;
  return place;
}

void Caster::add_vertex(const Fragment& fragment) {
  if (has_given_up_) return;
  const VertexProgram& program = *fragment.program;
  const std::uint32_t location = fragment.location;
  if (program.key_kind != KeyRule::Kind::fields &&
      (program.needs_key || (program.gives_values() && !program.find)))
    make_key(fragment);
  FoundVertex vertex{.program = &program,
                     .location = location,
                     .first_node = fragment.first_node,
                     .offset = findings_.bytes.size()};
  if (!name_vertex(vertex)) {
    findings_.bytes.resize(vertex.offset);
    return;
  }
  vertex.element_size = static_cast<std::uint32_t>(findings_.bytes.size() - vertex.offset);
  const bool is_reference =
      vertex.is_keyless || (!program.find && is_lookup(findings_.element(vertex)));
  if (program.gives_values() && !is_reference) put_vertex_properties(vertex);
  if (is_too_large(findings_.bytes.size() - vertex.offset, location))
    vertex.flags |= claim::spoiled;

  if (program.gives_owner_key && !own_vertex_) {
    own_vertex_ = static_cast<std::uint32_t>(findings_.vertices.size());
  } else if (program.gives_owner_key &&
             findings_.element(vertex) != findings_.element(findings_.vertices[*own_vertex_])) {
    own_vertex_.reset();
    return give_up(fmt::format(
        "it has several {} vertices of its own; use `records_path` to make each a record, or "
        "`sync: {{key: [...]}}`",
        schema_[program.type].manifest_name()));
  }
  findings_.vertices.push_back(vertex);
}

bool Caster::has_values(const VertexProgram& program, std::uint32_t first_node) const {
  for (std::uint32_t index = 0; index < program.property_count; ++index) {
    if (findings_.nodes[first_node + index] != nullptr &&
        !schema_[program.type].is_key(static_cast<PropertyId>(index))) {
      return true;
    }
  }
  return false;
}

bool Caster::put_vertex_key(const FoundVertex& vertex) {
  const VertexProgram& program = *vertex.program;
  const VertexType& type = schema_[program.type];
  std::string& out = findings_.bytes;
  begin_element(out, program.type);

  std::size_t missing = 0;
  std::string_view missing_field;
  for (const PropertyId id : type.given_key()) {
    const Property& property = type.property(id);
    const Field& field = field_of(program, id);
    const Node* node = findings_.node(vertex, id);
    const Result result = put(node, property, field, true, vertex.location, out);
    if (result == Result::invalid) {
      result_.has_unreadable_key = true;
      return false;
    }
    if (result == Result::missing) {
      ++missing;
      missing_field = field.name();
    } else if (!limits_.holds_blank_keys && node->kind == NodeKind::text && is_blank(node->text)) {
      reject(vertex.location, field.name(), "the target cannot find a key of only white space",
             node);
      result_.has_unreadable_key = true;
      return false;
    } else if (property.type == PropertyType::untyped) {
      const auto kind = node->kind == NodeKind::text ? CastNotices::text : CastNotices::number;
      std::uint8_t& in_block = key_kinds_in_block_[index_of(program.type)][index_of(id)];
      if ((in_block & kind) == 0) is_noticed_ = true;
      in_block |= kind;
      notices_.untyped_keys[index_of(program.type)][index_of(id)] |= kind;
    }
  }

  const std::size_t most_bytes = std::min(limits::key_bytes, limits_.key_bytes);
  if (missing == 0 && out.size() - vertex.offset - element_prefix_size <= most_bytes) return true;

  if (missing > 0 && program.is_foreign_key) return false;
  if (missing == 0) {
    reject(vertex.location, field_of(program, type.key[0]).name(),
           fmt::format("the key of {} is longer than the limit of {} bytes", type.manifest_name(),
                       most_bytes));
  } else if (missing < type.given_key().size()) {
    reject(vertex.location, missing_field,
           fmt::format("this part of the key of {} is missing", type.manifest_name()));
  } else if (program.insists_on_key && has_values(program, vertex.first_node)) {
    reject(vertex.location, missing_field,
           fmt::format("the key of {} is missing", type.manifest_name()));
  } else {
    note_null_reference(program, missing_field);
    return false;
  }
  result_.has_unreadable_key = true;
  return false;
}

// It matters only if the record yields nothing else.
void Caster::note_null_reference(const VertexProgram& program, std::string_view field) {
  if (program.is_optional && program.gives_owner_key) may_lack_owner_ = true;
  if ((!empty_key_ && !program.is_optional) || program.gives_owner_key) {
    empty_key_ = {std::string(field),
                  "the key of " + schema_[program.type].manifest_name() + " is missing"};
  }
}

void Caster::put_vertex_properties(FoundVertex& vertex) {
  const VertexProgram& program = *vertex.program;
  const VertexType& type = schema_[program.type];
  std::string& out = findings_.bytes;
  for (std::uint32_t index = 0; index < program.property_count; ++index) {
    const auto id = static_cast<PropertyId>(index);
    const Node* node = findings_.node(vertex, id);
    if (node == nullptr || type.is_key(id)) continue;
    if (program.find && (is_among(id, program.lookup_fields) || is_among(id, type.version_key)))
      continue;
    const std::size_t start = out.size();
    put_property(out, id, {});
    const Result result =
        put(node, type.property(id), field_of(program, id), false, vertex.location, out);
    if (result != Result::value) out.resize(start);
    if (result == Result::invalid) vertex.flags |= claim::spoiled;
  }
  vertex.properties_size =
      static_cast<std::uint32_t>(out.size() - vertex.offset - vertex.element_size);

  if (program.find) {
    vertex.flags |= claim::attached | claim::awaits |
                    claim::flags_for(claim::End::source, program.on_ambiguous);
    return;
  }
  if (type.update_strategy == UpdateStrategy::unique)
    vertex.flags |= vertex.properties_size > 0 ? claim::unique : 0;
  if (program.stance == Stance::declares || vertex.properties_size > 0) {
    vertex.flags |= claim::declares | (program.is_own ? claim::own : 0);
  }
  if (program.is_unowned && vertex.properties_size > 0) unowned_type_written_ = program.type;
  if (!program.required.empty()) check_required(vertex);
}

// A vertex of which a record gives nothing but the key is a reference, unless it is the record's
// own.
void Caster::check_required(FoundVertex& vertex) {
  const VertexProgram& program = *vertex.program;
  if (vertex.properties_size == 0 && !program.is_own && !program.insists_on_key) return;
  const VertexType& type = schema_[program.type];
  PropertyReader given(findings_.properties(vertex));
  for (const PropertyId id : program.required) {
    while (given.valid() && given.id() < id) given.next();
    if (type.is_key(id) || (given.valid() && given.id() == id)) continue;
    reject(vertex.location, field_of(program, id).name(), lacks_required);
    vertex.flags |= claim::spoiled;
  }
}

}  // namespace reknit
