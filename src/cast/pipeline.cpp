#include "cast/pipeline.h"

#include <algorithm>
#include <set>

#include "core/bytes.h"

namespace reknit {
namespace {

template <typename Visit>
void for_each_property(const ElementType& type, const Visit& visit) {
  for (std::size_t index = 0; index < type.properties.size(); ++index) {
    const Property& property = type.properties[index];
    if (!property.dropped) visit(static_cast<PropertyId>(index), property);
  }
}

class Compiler {
 public:
  Compiler(const Resource& resource, const std::vector<Resource>& all, const Schema& schema)
      : resource_(resource), schema_(schema) {
    for (const Resource& other : all) {
      if (other.ownership == Ownership::exclusive) owned_types_.insert(other.owns);
    }
  }

  Pipeline compile() {
    pipeline_.ownership = resource_.ownership;
    pipeline_.root = compile(resource_.root);
    if (resource_.ownership == Ownership::element) mark_leading_vertex();
    if (!pipeline_.owner_type) {
      for (const std::string& field : resource_.key_fields) {
        pipeline_.owner_fields.push_back(typed(field));
      }
    }
    if (!resource_.order_by.empty()) pipeline_.order_by = typed(resource_.order_by);
    return std::move(pipeline_);
  }

 private:
  LevelProgram compile(const Level& level) {
    LevelProgram program{.key = Field(level.key), .any_key = level.any_key};
    for (const Level& child : level.children) program.children.push_back(compile(child));
    for (const VertexStep& step : level.vertices) program.vertices.push_back(compile(step));
    for (const EdgeStep& step : level.edges) program.edges.push_back(compile(step));
    return program;
  }

  Stance stance_of(const VertexStep& step) const {
    if (step.lookup_only) return Stance::looks_up;
    if (resource_.ownership != Ownership::exclusive || step.is_own) return Stance::declares;
    return owned_types_.contains(step.type) ? Stance::mentions : Stance::declares_if_valued;
  }

  VertexProgram compile(const VertexStep& step) {
    const bool owns_its_claims =
        resource_.ownership == Ownership::by_key || resource_.ownership == Ownership::by_content;
    VertexProgram program{.type = schema_.find_vertex(step.type).value(),
                          .role = step.role,
                          .stance = stance_of(step),
                          .is_own = step.is_own,
                          .gives_owner_key = step.is_own,
                          .is_unowned = !owns_its_claims && !owned_types_.contains(step.type)};
    for_each_property(schema_[program.type], [&](PropertyId id, const Property& property) {
      const auto field = step.field_for(property.name);
      const bool is_mapped = std::any_of(step.from.begin(), step.from.end(), [&](const auto& pair) {
        return pair.first == property.name;
      });
      if (field) program.feeds.push_back({id, Field(*field), is_mapped});
    });
    if (step.is_own) pipeline_.owner_type = program.type;
    return program;
  }

  EdgeProgram compile(const EdgeStep& step) const {
    const EdgeTypeId id =
        schema_.find_edge(step.source.type, step.relation, step.target.type).value();
    const EdgeType& type = schema_[id];
    EdgeProgram program{
        .type = id, .source_type = type.source, .target_type = type.target, .step = step};
    const auto feed_for = [&](PropertyId property) {
      const std::string& name = type.property(property).name;
      return EdgeFeed{property, Field(name), schema_[type.source].find_property(name),
                      schema_[type.target].find_property(name), name == step.owner_field};
    };
    for (const PropertyId property : type.key) program.key_feeds.push_back(feed_for(property));
    for_each_property(type, [&](PropertyId property, const Property&) {
      if (!type.is_key(property)) program.feeds.push_back(feed_for(property));
    });
    return program;
  }

  // With no `sync` block to say so, a record is taken to be about its first top-level vertex.
  void mark_leading_vertex() {
    std::vector<VertexProgram*> declaring;
    for (VertexProgram& program : pipeline_.root.vertices) {
      if (program.stance == Stance::declares) declaring.push_back(&program);
    }
    if (declaring.empty()) return;
    declaring.front()->insists_on_key = true;
    declaring.front()->is_own = declaring.size() == 1;
  }

  TypedField typed(const std::string& field) const {
    for (const VertexProgram& vertex : pipeline_.root.vertices) {
      for (const Feed& feed : vertex.feeds) {
        if (feed.field.name() == field) {
          return {Field(field), schema_[vertex.type].property(feed.property)};
        }
      }
    }
    for (const EdgeProgram& edge : pipeline_.root.edges) {
      if (const auto id = schema_[edge.type].find_property(field)) {
        return {Field(field), schema_[edge.type].property(*id)};
      }
    }
    return {Field(field), Property{.name = field}};
  }

  const Resource& resource_;
  const Schema& schema_;
  std::set<std::string> owned_types_;
  Pipeline pipeline_;
};

// Lists each field once, where it matters most.
class FieldLists {
 public:
  enum Need { key, expected, optional };

  void add(const Field& field, Need need) {
    needs_.emplace_back(need, field.name());
    if (!field.first_step().empty()) needs_.emplace_back(optional, field.first_step());
  }

  MappedFields take() {
    std::stable_sort(needs_.begin(), needs_.end(),
                     [](const auto& left, const auto& right) { return left.first < right.first; });
    MappedFields fields;
    std::set<std::string> seen;
    for (const auto& [need, name] : needs_) {
      auto& list = need == key ? fields.keys : need == expected ? fields.expected : fields.optional;
      if (seen.insert(name).second) list.push_back(name);
    }
    return fields;
  }

 private:
  std::vector<std::pair<Need, std::string>> needs_;
};

}  // namespace

std::string Pipeline::owner_signature(const Schema& schema) const {
  std::string signature(1, static_cast<char>(ownership));
  if (owner_type) put_sized(signature, schema[*owner_type].name);
  for (const TypedField& key : owner_fields) {
    put_sized(signature, key.field.name());
    put_sized(signature, type_name(key.property.type));
  }
  return signature;
}

MappedFields Pipeline::mapped_fields(const Schema& schema, bool is_patch) const {
  FieldLists lists;
  for (const TypedField& key : owner_fields) lists.add(key.field, FieldLists::key);
  if (order_by) lists.add(order_by->field, FieldLists::expected);
  for (const VertexProgram& vertex : root.vertices) {
    const bool needs_key = !is_patch || vertex.gives_owner_key || vertex.insists_on_key;
    for (const Feed& feed : vertex.feeds) {
      const bool is_key = schema[vertex.type].is_key(feed.property);
      const bool is_expected = is_key || feed.is_mapped || vertex.stance == Stance::declares;
      lists.add(feed.field, is_key && needs_key ? FieldLists::key
                            : is_expected       ? FieldLists::expected
                                                : FieldLists::optional);
    }
  }
  for_each_level(root, [&](const LevelProgram& level) {
    for (const EdgeProgram& edge : level.edges) {
      for (const auto* feeds : {&edge.key_feeds, &edge.feeds}) {
        for (const EdgeFeed& feed : *feeds) {
          const bool has_other_source = feed.on_source || feed.on_target || feed.holds_owner_key;
          lists.add(feed.field, has_other_source ? FieldLists::optional : FieldLists::expected);
        }
      }
    }
  });
  for (const LevelProgram& child : root.children) {
    if (child.any_key) return {};
    lists.add(child.key, FieldLists::expected);
  }
  return lists.take();
}

Pipeline compile(const Resource& resource, const std::vector<Resource>& all_resources,
                 const Schema& schema) {
  return Compiler(resource, all_resources, schema).compile();
}

}  // namespace reknit
