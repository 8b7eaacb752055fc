#include <fmt/core.h>

#include <algorithm>

#include "manifest/read_filter.h"
#include "manifest/stages.h"

namespace reknit::manifest {
namespace {

class EdgeStepReader {
 public:
  EdgeStepReader(const Path& path, const DraftSchema& schema, DraftResource& resource,
                 Problems& problems)
      : path_(path), schema_(schema), resource_(resource), problems_(problems) {}

  bool read(const YamlNode& written) {
    const YamlNode node = unwrap(written, "edge create_edge");
    Fields fields(written.is_mapping() ? &node : &written, Place::edge_step,
                  "source/from target/to source_role/source_type_field "
                  "target_role/target_type_field relation relation_field relation_map "
                  "relation_map_only relation_from_key match match_source match_target "
                  "exclude_source exclude_target properties vertex_weights emit_inverse pairing "
                  "on_missing_endpoint source_match target_match on_ambiguous links",
                  problems_);
    const std::vector<const YamlNode*> links = fields.list("links");
    if (!links.empty()) return read_links(fields, links);
    if (fields.find("links") != nullptr && !fields.is_sound()) return false;

    WrittenEdgeStep step{.path = path_, .where = node.where};
    const std::vector<Name> match = fields.names("match");
    const bool has_source = read_end(fields, "source", match, step.source);
    const bool has_target = read_end(fields, "target", match, step.target);
    step.relation = fields.name("relation");
    read_relation_rule(fields, step);
    const bool is_understood = has_source && has_target && fields.is_sound();
    step.properties = read_properties(fields, false, problems_);
    for (const YamlNode* weight : fields.list("vertex_weights")) read_weight(*weight, step);
    if (fields.flag("emit_inverse", false)) step.emit_inverse = fields.where("emit_inverse");
    step.pairs_all = fields.choice<bool>("pairing", {{"all", true}}).value_or(false);
    step.on_missing_endpoint = read_endpoint_rule(fields);
    step.on_ambiguous = read_ambiguity_rule(fields, "on_ambiguous");
    if (is_understood) resource_.written_edges.push_back(std::move(step));
    return is_understood;
  }

  void read_extra_weights(const YamlNode& written) {
    const YamlNode node = unwrap(written, "edge");
    Fields fields(written.is_mapping() ? &node : &written, Place::extra_weights,
                  "source target relation vertex_weights", problems_);
    fields.require("source target");
    WrittenEdgeStep step{.source = {schema_.resolve(fields.name("source"), problems_)},
                         .target = {schema_.resolve(fields.name("target"), problems_)},
                         .relation = fields.name("relation"),
                         .where = node.where};
    for (const YamlNode* weight : fields.list("vertex_weights")) read_weight(*weight, step);
    if (step.source.type && step.target.type) resource_.extra_weights.push_back(std::move(step));
  }

 private:
  bool read_links(Fields& fields, const std::vector<const YamlNode*>& links) {
    for (const auto& [key, entry] : fields.entries()) {
      if (key == "links" || (entry.value->is_list() && entry.value->items.empty())) continue;
      fields.error(entry.key->where,
                   fmt::format("'{}' cannot stand beside 'links'", entry.key->text),
                   "move it into each link");
    }
    bool is_understood = fields.is_sound();
    for (const YamlNode* link : links) is_understood = read(*link) && is_understood;
    return is_understood;
  }

  bool read_end(Fields& fields, const std::string& side, const std::vector<Name>& match,
                WrittenEnd& end) {
    if (fields.find(side + "_role") == nullptr) fields.require(side);
    const Name type = fields.name(side);
    end = {schema_.resolve(type, problems_), fields.name(side + "_role"),
           fields.names("match_" + side), fields.names("exclude_" + side),
           fields.find(side + "_match")};
    end.match.insert(end.match.end(), match.begin(), match.end());
    return end.type || (!type && end.role);
  }

  void read_relation_rule(Fields& fields, WrittenEdgeStep& step) {
    const Name field = fields.name("relation_field");
    const bool is_from_key = fields.flag("relation_from_key", false);
    RelationRule rule{.field = field.text, .map_only = fields.flag("relation_map_only", false)};
    for (const auto& [value, relation] : fields.pairs("relation_map")) {
      rule.map.emplace_back(value.text, relation.text);
      step.mapped_relations.push_back(relation);
    }
    if (field && is_from_key) {
      fields.error(field.where, "an edge step has both 'relation_field' and 'relation_from_key'",
                   "keep one");
    } else if (rule.map_only && rule.map.empty()) {
      fields.error(fields.where("relation_map_only"), "'relation_map_only' needs 'relation_map'",
                   "add {value: RELATION}, or remove it");
    } else if (!field && !is_from_key && !rule.map.empty()) {
      fields.error(fields.where("relation_map"), "'relation_map' has nothing to map",
                   "add 'relation_field' or 'relation_from_key'");
    } else if (field && step.relation && !step.has_role()) {
      problems_.warn(field.where, "'relation_field' is not read, since 'relation' overrides it",
                     "keep one");
    } else if (field || is_from_key) {
      step.relation_rule = std::move(rule);
    }
  }

  // The properties that it gives join those of the step, with the types that they have there.
  void read_weight(const YamlNode& node, WrittenEdgeStep& step) {
    Fields fields(&node, Place::vertex_weight, "name fields map filter keep_vertex_name",
                  problems_);
    fields.require("name");
    const Name name = fields.name("name");
    const std::optional<VertexTypeId> id = schema_.resolve(name, problems_);
    if (!id || !schema_.vertices[index_of(*id)].is_whole) return;
    const VertexType& type = schema_.vertices[index_of(*id)].type;
    const bool is_prefixed = fields.flag("keep_vertex_name", true);

    std::vector<std::pair<Name, Name>> taken;
    for (const Name& field : fields.names("fields")) {
      taken.push_back(
          {field, {is_prefixed ? name.text + "@" + field.text : field.text, field.where}});
    }
    for (const auto& pair : fields.pairs("map")) taken.push_back(pair);
    if (taken.empty()) {
      for (const PropertyId key : type.key) {
        const std::string& field = type.property(key).name;
        taken.push_back({{field, name.where}, {name.text + "." + field, name.where}});
      }
    }

    std::vector<Name> tested;
    VertexWeight weight{.type = name.text, .filter = read_weight_filter(fields, tested)};
    for (const Name& field : tested) check_property(type, field);
    for (const auto& [from, to] : taken) {
      if (to.text == sync_hash_name) refuse_sync_hash(to, "be a property of an edge", problems_);
      if (!check_property(type, from)) continue;
      const Property& given = type.property(type.find_property(from.text).value());
      weight.properties.emplace_back(from.text, to.text);
      step.weight_properties.push_back({copy_for_edge(given, to.text), to.where});
    }
    step.weights.push_back(std::move(weight));
    step.weight_types.push_back(name);
  }

  // As a vertex's filter, or else as a mapping of properties to the values that they must have.
  Filter read_weight_filter(Fields& fields, std::vector<Name>& tested) {
    const YamlNode* node = fields.find("filter");
    if (node == nullptr) return {};
    const auto is_pair = [](const YamlNode::Entry& entry) {
      return entry.value->is_scalar() && !has_word("cmp_operator operator", entry.key->text);
    };
    if (!node->is_mapping() || !std::all_of(node->entries.begin(), node->entries.end(), is_pair)) {
      return read_filter(*node, tested, problems_);
    }
    Filter filter;
    for (const auto& [key, value] : node->entries) {
      tested.push_back(key->name());
      filter.parts.push_back({Filter::Operator::equal, key->text, read_literal(*value)});
    }
    return filter;
  }

  bool check_property(const VertexType& type, const Name& name) {
    if (type.find_property(name.text)) return true;
    problems_.warn(name.where, fmt::format("{} has no property '{}'", type.name, name.text),
                   suggest(name.text, property_names(type)));
    return false;
  }

  const Path& path_;
  const DraftSchema& schema_;
  DraftResource& resource_;
  Problems& problems_;
};

}  // namespace

bool read_edge_step(const YamlNode& node, const Path& path, const DraftSchema& schema,
                    DraftResource& resource, Problems& problems) {
  return EdgeStepReader(path, schema, resource, problems).read(node);
}

void read_extra_weights(const YamlNode& node, const DraftSchema& schema, DraftResource& resource,
                        Problems& problems) {
  EdgeStepReader({}, schema, resource, problems).read_extra_weights(node);
}

void check_weight_types(const WrittenEdgeStep& step, const DraftResource& resource,
                        Problems& problems) {
  for (const Name& type : step.weight_types) {
    const auto gives_it = [&](const DraftVertexStep& vertex) {
      return vertex.step.type == type.text;
    };
    if (!resource.is_whole ||
        std::any_of(resource.vertices.begin(), resource.vertices.end(), gives_it))
      continue;
    problems.warn(type.where, fmt::format("no vertex step of this resource gives {}", type.text),
                  fmt::format("add {{vertex: {}}}", type.text));
  }
}

}  // namespace reknit::manifest
