#pragma once

#include <string_view>

#include "manifest/problems.h"
#include "manifest/yaml.h"

// The keys of the manifest format that Reknit knows and does not act on.
namespace reknit::manifest {

// A kind of mapping in a manifest.
enum class Place {
  anywhere,
  manifest,
  schema,
  metadata,
  graph,
  vertex_config,
  vertex_type,
  property,
  edge_config,
  edge_type,
  db_profile,
  edge_spec,
  ingestion_model,
  resource,
  sync,
  edge_reference,
  step,
  vertex_step,
  descend_step,
  edge_step,
  funnel,
  funnel_branch,
  filter,
  inverse,
  index,
  router_step,
  transform_step,
  call,
  guard,
  dress,
  key_choice,
  vertex_weight,
  extra_weights,
  secondary_identity,
  bindings,
  connector_kind,  // The keys that make a connector something other than a file connector.
  file_connector,
  table_connector,
  time_filter,
  join,
  view,
  select_item,
  api_connector,
  api_parent,
  pagination,
  page_request,
  page_response,
  kafka_connector,
  resource_connector,
  connector_connection,
  rgmapping,
  vertex_mappings,
  mapped_vertex,
  edge_mappings,
  mapped_edge,
  type_pair,
  column_mapping,
  data_field,
};

// As in "a vertex type".
std::string_view describe(Place place);

enum class Verdict { unknown, harmless, refused };

// A key is harmless if it means nothing to Reknit, or if its value is empty or the default.
// A refused key is reported.
Verdict judge_other_key(Place place, const YamlNode::Entry& entry, Problems& problems);

// Reports the first key that is refused in this place, if the mapping has one.
bool refuse_first_key(Place place, const YamlNode& mapping, Problems& problems);

}  // namespace reknit::manifest
