#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "manifest/stages.h"

namespace reknit::manifest {
namespace {

enum class StepKind { vertex, edge, descend };

bool has_any(const YamlNode& step, std::string_view keys) {
  return std::any_of(step.entries.begin(), step.entries.end(), [&](const YamlNode::Entry& entry) {
    return !entry.value->is_null() && has_word(keys, entry.key->text);
  });
}

// A step's keys may stand inside one that names its kind, as in `edge: {from: A, to: B}`.
YamlNode unwrap(const YamlNode& step, std::string_view wrappers) {
  YamlNode flat{.kind = step.kind, .where = step.where};
  for (const YamlNode::Entry& entry : step.entries) {
    const YamlNode& value = *entry.value;
    if (has_word(wrappers, entry.key->text) && (value.is_mapping() || value.is_null())) {
      flat.entries.insert(flat.entries.end(), value.entries.begin(), value.entries.end());
    } else {
      flat.entries.push_back(entry);
    }
  }
  std::erase_if(flat.entries, [](const YamlNode::Entry& entry) {
    return entry.key->text == "type" &&
           has_word("vertex edge descend", to_lower_ascii(entry.value->text));
  });
  return flat;
}

class StepReader {
 public:
  StepReader(const DraftSchema& schema, DraftResource& resource, Problems& problems)
      : schema_(schema), resource_(resource), problems_(problems) {}

  void read_pipeline(Fields& fields, const Path& path) {
    const YamlNode* lone = fields.find("pipeline");
    const bool is_lone = lone != nullptr && lone->is_mapping();
    for (const YamlNode* step : is_lone ? std::vector{lone} : fields.list("pipeline")) {
      if (!read_step(*step, path)) resource_.is_whole = false;
      problems_.limit(resource_.vertices.size() + resource_.written_edges.size(),
                      "steps in one resource", step->where);
    }
    if (!fields.is_sound()) resource_.is_whole = false;
  }

 private:
  // These return whether the step was understood.
  bool read_step(const YamlNode& step, const Path& path) {
    const std::optional<StepKind> kind = kind_of(step);
    if (kind == StepKind::vertex) return read_vertex(unwrap(step, ""), path);
    if (kind == StepKind::edge) return read_edge(step, path);
    if (kind == StepKind::descend) return read_descend(unwrap(step, "descend"), path);
    return false;
  }

  std::optional<StepKind> kind_of(const YamlNode& step) {
    using enum StepKind;
    if (has_any(step, "type")) {
      const YamlNode only_type{.kind = step.kind, .entries = {*step.find("type")}};
      Fields fields(&only_type, Place::step, "type", problems_);
      if (fields.refuse_value("type", "transform vertex_router", "use vertex steps with 'from'")) {
        return std::nullopt;
      }
      return fields.choice<StepKind>("type",
                                     {{"vertex", vertex}, {"edge", edge}, {"descend", descend}});
    }
    if (has_any(step, "vertex")) return vertex;
    if (has_any(step, "edge create_edge")) return edge;
    if (has_any(step, "descend")) return descend;
    if (refuse_first_key(Place::step, step, problems_)) return std::nullopt;
    if (has_any(step, "apply pipeline key any_key")) return descend;
    if (has_any(step,
                "source to target source_role target_role source_type_field "
                "target_type_field links")) {
      return edge;
    }
    report_kindless(step);
    return std::nullopt;
  }

  void report_kindless(const YamlNode& step) {
    const std::vector<std::string> telling = split("vertex edge descend apply pipeline", ' ');
    for (const auto& [key, value] : step.entries) {
      const std::string guess = did_you_mean(key->text, telling);
      if (guess.empty() || value->is_null()) continue;
      return problems_.error(key->where, fmt::format("unknown key '{}' in a step", key->text),
                             guess);
    }
    problems_.error(step.where, "this is not a vertex, edge or descend step",
                    "write {vertex: A}, {from: A, to: B} or {key: field, apply: [steps]}");
  }

  bool read_descend(const YamlNode& node, Path path) {
    Fields fields(&node, Place::descend_step, "key any_key pipeline/apply", problems_);
    fields.require("pipeline");
    const bool has_key = static_cast<bool>(fields.name("key"));
    const bool any_key = fields.flag("any_key", false);
    if (has_key && any_key) {
      fields.error(fields.where("any_key"), "a descend step has both 'key' and 'any_key'",
                   "keep one");
    }
    if (has_key || any_key) path.push_back(has_key ? fields.find("key")->text : std::string_view());
    read_pipeline(fields, path);
    return fields.is_sound();
  }

  bool read_vertex(const YamlNode& node, const Path& path) {
    Fields fields(&node, Place::vertex_step,
                  "vertex from keep_fields extraction_scope role lookup_only", problems_);
    fields.require("vertex");
    const Name name = fields.name("vertex");
    const std::optional<VertexTypeId> id = schema_.resolve(name, problems_);
    const DraftVertexType* type = id ? &schema_.vertices[index_of(*id)] : nullptr;
    VertexStep step{.type = name.text, .role = fields.name("role").text};
    step.lookup_only = fields.flag("lookup_only", false);
    step.mapped_only =
        fields.choice<bool>("extraction_scope", {{"full", false}, {"mapped_only", true}})
            .value_or(false);
    read_from(fields, type, step);
    if (fields.find("keep_fields") != nullptr) {
      const std::vector<Name> kept = fields.names("keep_fields");
      step.keep_fields = texts_of(kept);
      for (const Name& field : kept) {
        if (type == nullptr || type->type.find_property(field.text)) continue;
        problems_.warn(
            field.where,
            fmt::format("'{}' is not a property of {}, so it is not kept", field.text, name.text),
            "declare it, or remove it from 'keep_fields'");
      }
    }
    if (id) resource_.vertices.push_back({std::move(step), *id, path, node.where});
    return id && fields.is_sound();
  }

  void read_from(Fields& fields, const DraftVertexType* type, VertexStep& step) {
    const YamlNode* from = fields.find("from");
    if (from == nullptr) return;
    if (!from->is_mapping()) {
      fields.error(from->where, "'from' must be a mapping", "write 'from: {property: field}'");
    }
    for (const auto& [property, field] : from->entries) {
      step.from.emplace_back(property->text, fields.name_in("from", *field).text);
      if (property->text == sync_hash_name) {
        refuse_sync_hash(property->name(), "be set from a record", problems_);
      } else if (type != nullptr && type->is_whole && !type->type.find_property(property->text)) {
        const bool is_reversed = type->type.find_property(field->text).has_value();
        problems_.error(
            property->where, fmt::format("{} has no property '{}'", step.type, property->text),
            is_reversed && did_you_mean(property->text, property_names(type->type)).empty()
                ? fmt::format("the property comes first: {{{}: {}}}", field->text, property->text)
                : suggest(property->text, property_names(type->type)));
      }
    }
  }

  bool read_edge(const YamlNode& written, const Path& path) {
    const YamlNode node = unwrap(written, "edge create_edge");
    Fields fields(written.is_mapping() ? &node : &written, Place::edge_step,
                  "source/from target/to source_role/source_type_field "
                  "target_role/target_type_field relation match match_source match_target "
                  "exclude_source exclude_target properties pairing on_missing_endpoint links",
                  problems_);
    const std::vector<const YamlNode*> links = fields.list("links");
    if (!links.empty()) return read_links(fields, links, path);
    if (fields.find("links") != nullptr && !fields.is_sound()) return false;

    WrittenEdgeStep step{.path = path, .where = node.where};
    const std::vector<Name> match = fields.names("match");
    const bool has_source = read_end(fields, "source", match, step.source);
    const bool has_target = read_end(fields, "target", match, step.target);
    step.relation = fields.name("relation");
    const bool is_understood = has_source && has_target && fields.is_sound();
    step.properties = read_properties(fields, false, problems_);
    step.pairs_all = fields.choice<bool>("pairing", {{"all", true}}).value_or(false);
    step.on_missing_endpoint = read_endpoint_rule(fields);
    if (is_understood) resource_.written_edges.push_back(std::move(step));
    return is_understood;
  }

  bool read_links(Fields& fields, const std::vector<const YamlNode*>& links, const Path& path) {
    for (const auto& [key, entry] : fields.entries()) {
      if (key == "links" || (entry.value->is_list() && entry.value->items.empty())) continue;
      fields.error(entry.key->where,
                   fmt::format("'{}' cannot stand beside 'links'", entry.key->text),
                   "move it into each link");
    }
    bool is_understood = fields.is_sound();
    for (const YamlNode* link : links) is_understood = read_edge(*link, path) && is_understood;
    return is_understood;
  }

  bool read_end(Fields& fields, const std::string& side, const std::vector<Name>& match,
                WrittenEnd& end) {
    if (fields.find(side + "_role") == nullptr) fields.require(side);
    const Name type = fields.name(side);
    end = {schema_.resolve(type, problems_), fields.name(side + "_role"),
           fields.names("match_" + side), fields.names("exclude_" + side)};
    end.match.insert(end.match.end(), match.begin(), match.end());
    return end.type || (!type && end.role);
  }

  const DraftSchema& schema_;
  DraftResource& resource_;
  Problems& problems_;
};

}  // namespace

void read_steps(Fields& fields, const DraftSchema& schema, DraftResource& resource,
                Problems& problems) {
  StepReader(schema, resource, problems).read_pipeline(fields, {});
}

}  // namespace reknit::manifest
