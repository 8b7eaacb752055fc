#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "manifest/stages.h"

namespace reknit::manifest {
namespace {

enum class StepKind { vertex, edge, descend, router, transform };

bool has_any(const YamlNode& step, std::string_view keys) {
  return std::any_of(step.entries.begin(), step.entries.end(), [&](const YamlNode::Entry& entry) {
    return !entry.value->is_null() && has_word(keys, entry.key->text);
  });
}

class StepReader {
 public:
  StepReader(const DraftSchema& schema, const NamedTransforms& named, DraftResource& resource,
             Problems& problems)
      : schema_(schema), named_(named), resource_(resource), problems_(problems) {}

  void read_pipeline(Fields& fields, const Path& path) {
    const YamlNode* lone = fields.find("pipeline");
    const bool is_lone = lone != nullptr && lone->is_mapping();
    for (const YamlNode* step : is_lone ? std::vector{lone} : fields.list("pipeline")) {
      if (!read_step(*step, path)) resource_.is_whole = false;
      problems_.limit(
          resource_.transforms.size() + resource_.vertices.size() + resource_.written_edges.size(),
          "steps in one resource", step->where);
    }
    if (!fields.is_sound()) resource_.is_whole = false;
  }

 private:
  // These return whether the step was understood.
  bool read_step(const YamlNode& step, const Path& path) {
    const std::optional<StepKind> kind = kind_of(step);
    if (kind == StepKind::vertex)
      return read_vertex_step(unwrap(step, ""), path, schema_, resource_, problems_);
    if (kind == StepKind::edge) return read_edge_step(step, path, schema_, resource_, problems_);
    if (kind == StepKind::router)
      return read_router(unwrap(step, "vertex_router"), path, schema_, resource_, problems_);
    if (kind == StepKind::transform)
      return read_transform(unwrap(step, "transform"), path, named_, resource_, problems_);
    if (kind == StepKind::descend) return read_descend(unwrap(step, "descend"), path);
    return false;
  }

  std::optional<StepKind> kind_of(const YamlNode& step) {
    using enum StepKind;
    if (has_any(step, "type")) {
      const YamlNode only_type{.kind = step.kind, .entries = {*step.find("type")}};
      Fields fields(&only_type, Place::step, "type", problems_);
      return fields.choice<StepKind>("type", {{"vertex", vertex},
                                              {"edge", edge},
                                              {"descend", descend},
                                              {"vertex_router", router},
                                              {"transform", transform}});
    }
    if (has_any(step, "vertex")) return vertex;
    if (has_any(step, "edge create_edge")) return edge;
    if (has_any(step, "descend")) return descend;
    if (has_any(step, "vertex_router type_field")) return router;
    if (has_any(step, "transform")) return transform;
    if (refuse_first_key(Place::step, step, problems_)) return std::nullopt;
    if (has_any(step, "apply pipeline key any_key")) return descend;
    if (has_any(step, "rename call")) return transform;
    if (has_any(step,
                "source to target source_role target_role source_type_field "
                "target_type_field links")) {
      return edge;
    }
    report_kindless(step);
    return std::nullopt;
  }

  void report_kindless(const YamlNode& step) {
    const std::vector<std::string> telling =
        split("vertex edge descend apply pipeline transform rename call vertex_router", ' ');
    for (const auto& [key, value] : step.entries) {
      const std::string guess = did_you_mean(key->text, telling);
      if (guess.empty() || value->is_null()) continue;
      return problems_.error(key->where, fmt::format("unknown key '{}' in a step", key->text),
                             guess);
    }
    problems_.error(step.where, "this is not a vertex, edge, descend, router or transform step",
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

  const DraftSchema& schema_;
  const NamedTransforms& named_;
  DraftResource& resource_;
  Problems& problems_;
};

}  // namespace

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
    return entry.key->text == "type" && has_word("vertex edge descend transform vertex_router",
                                                 to_lower_ascii(entry.value->text));
  });
  return flat;
}

void read_steps(Fields& fields, const DraftSchema& schema, const NamedTransforms& named,
                DraftResource& resource, Problems& problems) {
  StepReader(schema, named, resource, problems).read_pipeline(fields, {});
  add_implied_vertices(schema, resource);
  std::stable_partition(
      resource.vertices.begin(), resource.vertices.end(),
      [](const DraftVertexStep& vertex) { return !vertex.step.type_field.empty(); });
}

}  // namespace reknit::manifest
