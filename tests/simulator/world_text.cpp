// A world as a manifest, and its records as JSON.

#include <fmt/core.h>

#include <array>
#include <set>

#include "world.h"

namespace reknit::simulator {
namespace {

void add_listed(std::string& list, const std::string& item) {
  list.append(list.empty() ? "" : ", ").append(item);
}

std::string edge_names(const World& world, int edge) {
  return fmt::format("source: V{}, target: V{}, relation: e{}", world.edges[edge].source,
                     world.edges[edge].target, edge);
}

std::string vertex_text(const World& world, int vertex) {
  const VertexKind& kind = world.vertices[vertex];
  std::string properties =
      fmt::format("{{name: id, type: {}}}, w{}", kind.has_text_key ? "STRING" : "INT", vertex);
  if (kind.has_number) properties += fmt::format(", {{name: n{}, type: INT}}", vertex);
  if (world.is_owned(vertex)) properties += ", {name: sync_hash, type: STRING}";
  return fmt::format("{{name: V{}, identity: [id], properties: [{}]{}}}", vertex, properties,
                     kind.is_unique ? ", update_strategy: unique" : "");
}

std::string edge_text(const World& world, int edge) {
  std::string text =
      fmt::format("{{{}, properties: [{{name: m{}, type: INT}}", edge_names(world, edge), edge);
  if (world.edges[edge].has_word) text += fmt::format(", t{}", edge);
  if (world.edges[edge].has_identity)
    text += fmt::format(", p{0}], identities: [[source, target, p{0}]", edge);
  return text + "]}";
}

std::string steps_of_tie(const World& world, const Mapping& mapping, const Tie& tie) {
  std::string edge = fmt::format("{}, match_{}: e{}", edge_names(world, tie.edge),
                                 tie.is_outgoing ? "target" : "source", tie.edge);
  for (const Tie& loop : mapping.ties) {
    if (loop.is_mapped && loop.far_vertex == mapping.vertex)
      edge += fmt::format(", exclude_{}: e{}", tie.is_outgoing ? "source" : "target", loop.edge);
  }
  if (tie.on_missing != OnMissing::by_default) {
    edge += ", on_missing_endpoint: ";
    edge += std::array{"", "create", "defer", "reject"}.at(static_cast<int>(tie.on_missing));
  }
  return fmt::format(",\n      {{key: e{}, apply: [{{vertex: V{}{}}}]}}, {{edge: {{{}}}}}",
                     tie.edge, tie.far_vertex,
                     tie.far_end == FarEnd::looked_up ? ", lookup_only: true" : "", edge);
}

std::string resource_text(const World& world, const Mapping& mapping) {
  std::string steps = fmt::format("{{vertex: V{}}}", mapping.vertex);
  std::string owned_edges;
  for (const Tie& tie : mapping.ties) {
    if (!tie.is_mapped) continue;
    steps += steps_of_tie(world, mapping, tie);
    add_listed(owned_edges, "{" + edge_names(world, tie.edge) + "}");
  }
  std::string owning;
  if (mapping.owning == Owning::by_id) owning = ", sync: {key: [id]}";
  if (mapping.owning == Owning::by_batch) owning = ", sync: {key: [batch]}";
  if (mapping.owning == Owning::exclusive)
    owning = fmt::format(", sync: {{owns: V{}, edges: [{}]}}", mapping.vertex, owned_edges);
  return fmt::format("  - {{name: {}, infer_edges: false{}{}, pipeline: [{}]}}\n", mapping.name,
                     owning, mapping.is_ordered ? ", order_by: stamp" : "", steps);
}

void add_field(std::string& object, char letter, int type, const std::string& json) {
  if (!json.empty()) object += fmt::format(R"(,"{}{}":{})", letter, type, json);
}

std::string item_json(const World& world, const Tie& tie, const Item& item) {
  std::string object = R"({"id":)" + world.key_json(tie.far_vertex, item.id);
  if (tie.far_end == FarEnd::with_values) {
    add_field(object, 'n', tie.far_vertex, item.of_vertex.number);
    add_field(object, 'w', tie.far_vertex, item.of_vertex.word);
  }
  add_field(object, 'm', tie.edge, item.of_edge.number);
  add_field(object, 't', tie.edge, item.of_edge.word);
  add_field(object, 'p', tie.edge, item.identity);
  return object + "}";
}

}  // namespace

std::string World::key_json(int vertex, int id) const {
  return vertices[vertex].has_text_key ? fmt::format(R"("k{}")", id) : std::to_string(id);
}

std::string World::manifest_text() const {
  std::string resources;
  std::set<int> used_edges;
  for (const Mapping& mapping : mappings) {
    if (!mapping.is_mapped) continue;
    resources += resource_text(*this, mapping);
    for (const Tie& tie : mapping.ties) {
      if (tie.is_mapped) used_edges.insert(tie.edge);
    }
  }
  std::string vertex_list;
  for (int vertex = 0; vertex < std::ssize(vertices); ++vertex) {
    if (has_vertex(vertex)) add_listed(vertex_list, "\n      " + vertex_text(*this, vertex));
  }
  std::string edge_list;
  for (const int edge : used_edges) add_listed(edge_list, "\n      " + edge_text(*this, edge));
  return fmt::format(
      "schema:\n  metadata: {{name: drawn}}\n  graph:\n    vertex_config: {{vertices: [{}]}}\n"
      "    edge_config: {{edges: [{}]}}\ningestion_model:\n  resources:\n{}",
      vertex_list, edge_list, resources);
}

std::string record_json(const World& world, const Mapping& mapping, const SourceRecord& record) {
  if (record.is_unreadable) return R"({"id":)";
  std::string object =
      fmt::format(R"({{"id":{},"batch":"b{}","stamp":{})",
                  world.key_json(mapping.vertex, record.key.id), record.key.batch, record.stamp);
  add_field(object, 'n', mapping.vertex, record.fields.number);
  add_field(object, 'w', mapping.vertex, record.fields.word);
  for (const Tie& tie : mapping.ties) {
    std::string items;
    for (const Item& item : record.items) {
      if (item.edge == tie.edge) add_listed(items, item_json(world, tie, item));
    }
    add_field(object, 'e', tie.edge, "[" + items + "]");
  }
  return object + "}";
}

}  // namespace reknit::simulator
