#pragma once

#include <string>

#include "manifest/document.h"
#include "reknit/error.h"

namespace reknit::testing {

// A manifest of four lines: its name, vertex types, edge types and resources; then any bindings.
struct Parts {
  std::string vertices =
      "{name: Order, properties: [total], identity: [id]}, "
      "{name: Item, properties: [label], identity: [sku]}, {name: Shop, identity: [shop]}";
  std::string edges = "{source: Order, target: Item, relation: HAS}";
  std::string steps = "{vertex: Order}";  // Of the resource 'orders'.
  std::string resource;                   // Its other keys.
  std::string more_resources;
  std::string connectors;

  std::string text() const {
    return "schema: {metadata: {name: shop}, graph: {\n"
           "  vertex_config: {vertices: [" +
           vertices + "]},\n  edge_config: {edges: [" + edges +
           "]}}}\ningestion_model: {resources: [{name: orders, pipeline: [" + steps + "], " +
           resource + "}, " + more_resources + "]}\nbindings: {connectors: [" + connectors + "]}\n";
  }
};

inline ManifestDocument parse(const Parts& parts) {
  return parse_manifest(parts.text(), "m.yaml");
}

// Empty if the manifest is accepted.
inline std::string errors_in(const std::string& text) {
  try {
    parse_manifest(text, "m.yaml");
    return {};
  } catch (const Error& error) {
    return error.kind() == ErrorKind::manifest ? error.what() : "an error of another kind";
  }
}

}  // namespace reknit::testing
