#include "cast/pipeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/bytes.h"
#include "core/functions/host_functions.h"
#include "core/values/rules.h"

namespace reknit {
namespace {

template <typename Visit>
void for_each_property(const ElementType& type, const Visit& visit) {
  for (std::size_t index = 0; index < type.properties.size(); ++index) {
    const Property& property = type.properties[index];
    if (!property.dropped) visit(static_cast<PropertyId>(index), property);
  }
}

void compile_key_rule(const KeyRule& rule, const VertexType& type, VertexProgram& program) {
  program.key_kind = rule.kind;
  if (rule.kind == KeyRule::Kind::fields || rule.kind == KeyRule::Kind::assigned) {
    program.identifying.assign(type.given_key().begin(), type.given_key().end());
  }
  if (rule.kind == KeyRule::Kind::fields) return;
  program.made_key = type.find_declared(made_key_name).value();
  for (const KeyRule::Branch& branch : rule.branches) {
    BranchProgram& compiled = program.branches.emplace_back(BranchProgram{branch.id});
    if (!branch.id.empty()) compiled.fields.emplace_back("_branch", std::nullopt);
    for (const std::string& field : branch.fields) {
      compiled.fields.emplace_back(field, type.find_declared(field));
      program.identifying.push_back(type.find_declared(field).value());
    }
    std::sort(compiled.fields.begin(), compiled.fields.end());
    for (const std::string& field : branch.required) {
      compiled.required.push_back(type.find_declared(field).value());
    }
  }
}

Lookup lookup_by(const FieldNames& names, const VertexType& type, OnAmbiguous rule = {}) {
  Lookup lookup{.is_brief = rule != OnAmbiguous::all};
  for (const std::string& name : names) lookup.fields.push_back(type.find_declared(name).value());
  return lookup;
}

void compile_lookups(const VertexStep& step, const VertexType& type, VertexProgram& program) {
  program.needs_key = step.needs_key;
  program.on_ambiguous = step.on_ambiguous;
  if (!step.find.empty())
    program.find = type.find_lookup(lookup_by(step.find, type, step.on_ambiguous));
  for (const FieldNames& names :
       program.find ? std::vector<FieldNames>{step.find} : step.found_by) {
    for (const PropertyId id : lookup_by(names, type).fields) program.lookup_fields.push_back(id);
  }
  if (step.writes_vertex() || program.lookup_fields.empty()) return;
  if (!step.needs_key) program.identifying.clear();
  for (const PropertyId id : program.lookup_fields) program.identifying.push_back(id);
}

EndProgram compile_end(const EdgeEnd& end, const VertexType& type) {
  return {end.found_by.empty() ? std::nullopt
                               : type.find_lookup(lookup_by(end.found_by, type, end.on_ambiguous)),
          end.on_ambiguous};
}

const Function* python_type(PropertyType type) {
  return find_function(python_module, type == PropertyType::integer ? "int"
                                      : type == PropertyType::real  ? "float"
                                      : type == PropertyType::text  ? "str"
                                                                    : "bool");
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
    pipeline_.resource = resource_.name;
    pipeline_.ownership = resource_.ownership;
    pipeline_.drops_trivial_fields = resource_.drops_trivial_fields;
    pipeline_.fails_fast = resource_.fails_fast;
    pipeline_.tolerates_transform_errors = resource_.tolerates_transform_errors;
    for (const auto& [field, type] : resource_.field_types) {
      pipeline_.field_types.push_back({field, type, python_type(type)});
    }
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
    for (const Transform& step : level.transforms) program.transforms.push_back(compile(step));
    std::set<std::pair<std::string, std::string>> seen;
    for (const VertexStep& step : level.vertices) {
      program.vertices.push_back(compile(step));
      if (!seen.emplace(step.type, step.role).second) program.repeats_a_vertex = true;
    }
    for (const EdgeStep& step : level.edges) add_edge(step, program.edges);
    return program;
  }

  Stance stance_of(const VertexStep& step) const {
    if (step.lookup_only) return Stance::looks_up;
    if (!step.find.empty()) return Stance::attaches;
    if (resource_.ownership != Ownership::exclusive || step.is_own) return Stance::declares;
    return owned_types_.contains(step.type) ? Stance::mentions : Stance::declares_if_valued;
  }

  VertexProgram compile(const VertexStep& step) {
    const bool owns_its_claims =
        resource_.ownership == Ownership::by_key || resource_.ownership == Ownership::by_content;
    VertexProgram program{.type = schema_.find_declared(step.type).value(),
                          .role = step.role,
                          .stance = stance_of(step),
                          .is_own = step.is_own,
                          .gives_owner_key = step.is_own,
                          .is_unowned = !owns_its_claims && !owned_types_.contains(step.type)};
    const VertexType& type = schema_[program.type];
    program.is_optional = step.identity_optional;
    program.is_foreign_key = step.is_foreign_key;
    program.property_count = static_cast<std::uint32_t>(type.properties.size());
    program.fields.resize(type.properties.size());
    program.filter = step.filter;
    program.type_field = Field(step.type_field);
    program.type_values = step.type_values;
    compile_key_rule(step.key_rule, type, program);
    compile_lookups(step, type, program);
    for_each_property(type, [&](PropertyId id, const Property& property) {
      if (type.keeps_versions() && id == type.key.back()) return;
      const std::string& name = property.manifest_name();
      const auto field = step.field_for(name);
      const bool is_mapped = std::any_of(step.from.begin(), step.from.end(),
                                         [&](const auto& pair) { return pair.first == name; });
      const bool identifies =
          std::count(program.identifying.begin(), program.identifying.end(), id) > 0;
      program.fields[index_of(id)] = Field(field.value_or(name));
      if (field) program.feeds.push_back({id, Field(*field), is_mapped, identifies});
      if (!is_mapped && name != sync_hash_name) program.result_feeds.push_back({id, Field(name)});
      if (property.rules && property.rules->is_required) program.required.push_back(id);
      if (property.is_sensitive) pipeline_.sensitive_fields.insert(field.value_or(name));
    });
    if (step.is_own) pipeline_.owner_type = program.type;
    return program;
  }

  void add_edge(const EdgeStep& step, std::vector<EdgeProgram>& edges) {
    const EdgeTypeId id =
        schema_
            .find_declared(schema_.find_declared(step.source.type).value(), step.relation,
                           schema_.find_declared(step.target.type).value())
            .value();
    if (step.part == EdgePart::inverse) edges.back().has_inverse = true;
    if (step.part != EdgePart::first) {
      ++std::find_if(edges.rbegin(), edges.rend(), [](const EdgeProgram& edge) {
          return edge.step.part == EdgePart::first;
        })->run_size;
    }
    const bool mirrors_id = step.part == EdgePart::inverse && schema_[edges.back().type].id;
    edges.push_back(reknit::compile(step, id, schema_));
    edges.back().mirrors_id = mirrors_id;
    edges.back().undeclared_relation =
        fmt::format("'{}' skipped an edge from {} to {} whose relation is not declared",
                    resource_.name, step.source.type, step.target.type);
    for (const Property& property : schema_[id].properties) {
      if (property.is_sensitive) pipeline_.sensitive_fields.insert(property.manifest_name());
    }
  }

  TransformProgram compile(const Transform& step) const {
    TransformProgram program{step, find_function(step.module, step.function)};
    if (program.function == nullptr && !step.module.empty())
      program.function = host_function(step.module, step.function);
    for (const Transform::Group& group : step.groups) {
      program.inputs.emplace_back(group.inputs.begin(), group.inputs.end());
    }
    if (step.when) program.when_field = Field(step.when->field);
    const bool has_input = !step.groups.empty() && !step.groups[0].inputs.empty();
    program.failure =
        fmt::format("the transform {} of '{}' failed{}", step.function, resource_.name,
                    has_input ? " on '" + step.groups[0].inputs[0] + "'" : "");
    return program;
  }

  // With no `sync` block to say so, a record is taken to be about its first top-level vertex.
  void mark_leading_vertex() {
    std::vector<VertexProgram*> declaring;
    for (VertexProgram& program : pipeline_.root.vertices) {
      const bool reads_key = !pipeline_.root.transforms.empty() ||
                             program.key_kind != KeyRule::Kind::fields ||
                             std::any_of(program.feeds.begin(), program.feeds.end(),
                                         [](const Feed& feed) { return feed.identifies; });
      if (program.gives_values() && reads_key && !program.is_routed())
        declaring.push_back(&program);
    }
    if (declaring.empty()) return;
    declaring.front()->insists_on_key = !declaring.front()->is_optional;
    declaring.front()->is_own = declaring.size() == 1 && !declaring.front()->find;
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
      for (const auto* feeds : {&edge.key_feeds, &edge.feeds}) {
        for (const EdgeFeed& feed : *feeds) {
          if (feed.field.name() == field)
            return {Field(field), schema_[edge.type].property(feed.property)};
        }
      }
    }
    return {Field(field), Property{.name = field}};
  }

  const Resource& resource_;
  const Schema& schema_;
  std::set<std::string> owned_types_;
  Pipeline pipeline_;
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

EdgeProgram compile(const EdgeStep& step, EdgeTypeId id, const Schema& schema) {
  const EdgeType& type = schema[id];
  EdgeProgram program{.type = id,
                      .source_type = type.source,
                      .target_type = type.target,
                      .step = step,
                      .source = compile_end(step.source, schema[type.source]),
                      .target = compile_end(step.target, schema[type.target])};
  // An inverse takes its values just as the edge that it mirrors does.
  const bool is_inverse = step.part == EdgePart::inverse;
  const auto feed_named = [&](const std::string& name) {
    return EdgeFeed{{},
                    Field(name),
                    schema[is_inverse ? type.target : type.source].find_declared(name),
                    schema[is_inverse ? type.source : type.target].find_declared(name),
                    name == step.owner_field};
  };
  const auto feed_for = [&](PropertyId property) {
    for (const auto& [name, field] : step.from) {
      if (name == type.property(property).manifest_name()) return EdgeFeed{property, Field(field)};
    }
    EdgeFeed feed = feed_named(type.property(property).manifest_name());
    feed.property = property;
    for (const VertexWeight& weight : step.weights) {
      const VertexTypeId giver = schema.find_declared(weight.type).value();
      for (const auto& [from, to] : weight.properties) {
        if (to != feed.field.name()) continue;
        feed.weight = {giver, schema[giver].find_declared(from).value(), weight.filter,
                       weight.is_stored};
      }
    }
    return feed;
  };
  for (const PropertyId property : type.key) program.key_feeds.push_back(feed_for(property));
  for_each_property(type, [&](PropertyId property, const Property&) {
    if (!type.is_key(property)) program.feeds.push_back(feed_for(property));
  });
  if (step.relation_rule) program.relation_feed = feed_named(step.relation_rule->field);
  return program;
}

Pipeline compile(const Resource& resource, const std::vector<Resource>& all_resources,
                 const Schema& schema) {
  return Compiler(resource, all_resources, schema).compile();
}

}  // namespace reknit
