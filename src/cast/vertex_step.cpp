#include <fmt/core.h>

#include <algorithm>

#include "cast/caster.h"
#include "core/element.h"
#include "core/limits.h"
#include "core/properties.h"

namespace reknit {
namespace {

const Field& field_of(const VertexProgram& program, PropertyId property, const Field& otherwise) {
  for (const Feed& feed : program.feeds) {
    if (feed.property == property) return feed.field;
  }
  return otherwise;
}

bool is_blank(std::string_view text) {
  return text.find_first_not_of(" \t\n\v\f\r\1") == std::string_view::npos;
}

}  // namespace

void Caster::run_vertex_step(const VertexProgram& program, const Node& object,
                             std::uint32_t parent) {
  const std::uint32_t location = location_of(program, parent);
  const Node** listed_key = nullptr;
  fed_nodes_.resize(program.feeds.size());
  for (std::size_t index = 0; index < program.feeds.size(); ++index) {
    const Feed& feed = program.feeds[index];
    const Node* node = fed_nodes_[index] = feed.field.in(object);
    if (node != nullptr && node->kind == NodeKind::list && feed.is_mapped &&
        schema_[program.type].is_key(feed.property)) {
      listed_key = &fed_nodes_[index];
    }
  }
  if (listed_key == nullptr) return add_vertex(program, location, true);

  // A list in a mapped key gives a vertex for each item. Unmapped properties join the last.
  const Node& list = **listed_key;
  const Node* last = nullptr;
  for (const Node* item = list.first_child(); item != list.next(); item = item->next()) {
    if (item->kind != NodeKind::null) last = item;
  }
  for (const Node* item = list.first_child(); item != list.next(); item = item->next()) {
    *listed_key = item;
    if (item->kind != NodeKind::null) add_vertex(program, location, item == last);
  }
}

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

void Caster::add_vertex(const VertexProgram& program, std::uint32_t location, bool takes_view) {
  if (has_given_up_) return;
  const VertexType& type = schema_[program.type];
  FoundVertex vertex{.program = &program,
                     .location = location,
                     .first_node = static_cast<std::uint32_t>(findings_.nodes.size()),
                     .offset = findings_.bytes.size()};
  findings_.nodes.resize(vertex.first_node + type.properties.size());
  for (std::size_t index = 0; index < program.feeds.size(); ++index) {
    const Feed& feed = program.feeds[index];
    if (takes_view || feed.is_mapped || type.is_key(feed.property)) {
      findings_.nodes[vertex.first_node + index_of(feed.property)] = fed_nodes_[index];
    }
  }
  if (!put_vertex_key(vertex)) {
    findings_.nodes.resize(vertex.first_node);
    findings_.bytes.resize(vertex.offset);
    return;
  }
  vertex.element_size = static_cast<std::uint32_t>(findings_.bytes.size() - vertex.offset);
  if (program.stance == Stance::declares || program.stance == Stance::declares_if_valued) {
    put_vertex_properties(vertex);
  }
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
        type.name));
  }
  findings_.vertices.push_back(vertex);
}

bool Caster::put_vertex_key(const FoundVertex& vertex) {
  static const Field no_field;
  const VertexProgram& program = *vertex.program;
  const VertexType& type = schema_[program.type];
  std::string& out = findings_.bytes;
  begin_element(out, program.type);

  std::size_t missing = 0;
  std::string_view missing_field;
  for (const PropertyId id : type.key) {
    const Property& property = type.property(id);
    const Field& field = field_of(program, id, no_field);
    const Node* node = findings_.node(vertex, id);
    const Result result = put(node, property, field, true, vertex.location, out);
    if (result == Result::invalid) {
      result_.has_unreadable_key = true;
      return false;
    }
    if (result == Result::missing) {
      ++missing;
      missing_field = field.name().empty() ? property.name : field.name();
    } else if (!limits_.holds_blank_keys && node->kind == NodeKind::text && is_blank(node->text)) {
      reject(vertex.location, field.name(), "the target cannot find a key of only white space",
             node);
      result_.has_unreadable_key = true;
      return false;
    } else if (property.type == PropertyType::untyped) {
      notices_.untyped_keys[index_of(program.type)][index_of(id)] |=
          node->kind == NodeKind::text ? CastNotices::text : CastNotices::number;
    }
  }

  const std::size_t most_bytes = std::min(limits::key_bytes, limits_.key_bytes);
  if (missing == 0 && out.size() - vertex.offset - element_prefix_size <= most_bytes) return true;

  const auto has_value = [&](const Feed& feed) {
    return !type.is_key(feed.property) && findings_.node(vertex, feed.property) != nullptr;
  };
  if (missing == 0) {
    reject(
        vertex.location, field_of(program, type.key[0], no_field).name(),
        fmt::format("the key of {} is longer than the limit of {} bytes", type.name, most_bytes));
  } else if (missing < type.key.size()) {
    reject(vertex.location, missing_field,
           fmt::format("this part of the key of {} is missing", type.name));
  } else if (program.insists_on_key &&
             std::any_of(program.feeds.begin(), program.feeds.end(), has_value)) {
    reject(vertex.location, missing_field, fmt::format("the key of {} is missing", type.name));
  } else {
    // A null reference, which matters only if the record yields nothing else.
    if (!empty_key_ || program.gives_owner_key) {
      empty_key_ = {std::string(missing_field), "the key of " + type.name + " is missing"};
    }
    return false;
  }
  result_.has_unreadable_key = true;
  return false;
}

void Caster::put_vertex_properties(FoundVertex& vertex) {
  const VertexProgram& program = *vertex.program;
  const VertexType& type = schema_[program.type];
  std::string& out = findings_.bytes;
  for (const Feed& feed : program.feeds) {
    const Node* node = findings_.node(vertex, feed.property);
    if (node == nullptr || type.is_key(feed.property)) continue;
    const std::size_t start = out.size();
    put_property(out, feed.property, {});
    const Result result =
        put(node, type.property(feed.property), feed.field, false, vertex.location, out);
    if (result != Result::value) out.resize(start);
    if (result == Result::invalid) vertex.flags |= claim::spoiled;
  }
  vertex.properties_size =
      static_cast<std::uint32_t>(out.size() - vertex.offset - vertex.element_size);

  if (program.stance == Stance::declares || vertex.properties_size > 0) {
    vertex.flags |= claim::declares | (program.is_own ? claim::own : 0);
  }
  if (program.is_unowned && vertex.properties_size > 0) unowned_type_written_ = program.type;
}

}  // namespace reknit
