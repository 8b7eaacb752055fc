#include "manifest/other_keys.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.h"
#include "manifest/fields.h"

namespace reknit::manifest {
namespace {

enum class Support { ignored, never };

struct OtherKeys {
  Place place;
  std::string_view keys;  // With spaces between them.
  Support support;
  std::string_view hint = "remove it";
  std::string_view default_value;
};

using enum Support;

constexpr std::string_view use_rename = "use a 'rename' step, or a vertex step's 'from'";

constexpr auto other_keys = std::to_array<OtherKeys>({
    {Place::anywhere, "description semantics provenance naming version strict_edge_types", ignored},
    {Place::manifest, "metadata", ignored},
    {Place::vertex_config, "force_types", ignored},
    {Place::edge_type, "type by", ignored},
    {Place::extra_weights, "properties identities directed type by", ignored},
    {Place::db_profile, "db_flavor default_property_values native_inverses", ignored},
    {Place::edge_spec, "indexes_mode", ignored},
    {Place::index, "name type sparse deduplicate exclude_edge_endpoints", ignored},
    {Place::ingestion_model, "edges_on_duplicate", ignored},
    {Place::bindings, "staging_proxy", ignored},
    {Place::table_connector, "database", ignored},
    {Place::api_connector, "watermark", ignored},

    {Place::vertex_type, "fields", never, "use 'properties'"},
    {Place::vertex_type, "dbname", never, "use 'vertex_storage_names' in 'db_profile'"},
    {Place::vertex_type, "indexes", never, "use 'vertex_indexes' in 'db_profile'"},
    {Place::vertex_type, "transforms", never, "put transform steps in a resource's pipeline"},
    {Place::vertex_type, "reserved", never, "use ordinary properties", "false"},
    {Place::property, "reserved", never, "use an ordinary property", "false"},
    {Place::resource, "merge_collections", never, "remove it: vertices with equal keys merge"},
    {Place::filter, "foo", never, "name the comparison with 'cmp_operator'"},
    {Place::step, "map switch", never, use_rename},
    {Place::transform_step, "map switch", never, use_rename},
    {Place::call, "map switch", never, use_rename},
    {Place::connector_kind, "rdf_class", never, "export the RDF as CSV or JSON, and read that"},
    {Place::connector_kind, "kind", never, "write pushed records to files, and read those", "file"},
    {Place::file_connector, "time_filter", never, "choose files by name with 'regex'"},
    {Place::file_connector, "row_annotations", never, "add the fields to the file"},
    {Place::file_connector, "schema_name schema filters select_columns base_alias joins database",
     never, "it is for tables: add 'table_name', or remove it"},
    {Place::file_connector,
     "method params headers timeout verify retries retry_backoff_factor retry_status_forcelist "
     "pagination parent watermark",
     never, "it is for APIs: add 'path', or remove it"},
    {Place::file_connector,
     "group_id auto_offset_reset value_encoding idle_ms max_wait_ms poll_timeout_ms "
     "include_headers",
     never, "it is for Kafka: add 'topics', or remove it"},
    {Place::table_connector, "row_annotations", never, "add the fields with 'select_columns'"},
});

const OtherKeys* find_row(Place place, std::string_view key) {
  for (const OtherKeys& row : other_keys) {
    const bool applies = row.place == place || row.place == Place::anywhere ||
                         (row.place == Place::connector_kind && place == Place::file_connector);
    if (applies && has_word(row.keys, key)) return &row;
  }
  return nullptr;
}

bool is_default(const YamlNode& value, std::string_view default_value) {
  if (!value.is_scalar()) return value.items.empty() && value.entries.empty();
  const std::optional<bool> flag = parse_flag(value.text);
  return value.text.empty() || to_lower_ascii(value.text) == default_value ||
         (flag && flag == parse_flag(default_value));
}

}  // namespace

std::string_view describe(Place place) {
  switch (place) {
    case Place::anywhere:
    case Place::manifest:
      return "the manifest";
    case Place::schema:
      return "'schema'";
    case Place::metadata:
      return "'metadata'";
    case Place::graph:
      return "'graph'";
    case Place::vertex_config:
      return "'vertex_config'";
    case Place::vertex_type:
      return "a vertex type";
    case Place::property:
      return "a property";
    case Place::edge_config:
      return "'edge_config'";
    case Place::edge_type:
      return "an edge type";
    case Place::db_profile:
      return "'db_profile'";
    case Place::edge_spec:
      return "an entry of 'edge_specs'";
    case Place::ingestion_model:
      return "'ingestion_model'";
    case Place::resource:
      return "a resource";
    case Place::sync:
      return "'sync'";
    case Place::edge_reference:
      return "a reference to an edge";
    case Place::step:
      return "a step";
    case Place::vertex_step:
      return "a vertex step";
    case Place::descend_step:
      return "a descend step";
    case Place::edge_step:
      return "an edge step";
    case Place::funnel:
      return "'identity_funnel'";
    case Place::funnel_branch:
      return "a branch";
    case Place::secondary_identity:
      return "a secondary identity";
    case Place::extra_weights:
      return "an entry of 'extra_weights'";
    case Place::filter:
      return "a filter";
    case Place::inverse:
      return "an entry of 'inverses'";
    case Place::index:
      return "an index";
    case Place::router_step:
      return "a router";
    case Place::transform_step:
      return "a transform";
    case Place::call:
      return "a call";
    case Place::guard:
      return "'when'";
    case Place::dress:
      return "'dress'";
    case Place::key_choice:
      return "'keys'";
    case Place::vertex_weight:
      return "an entry of 'vertex_weights'";
    case Place::bindings:
      return "'bindings'";
    case Place::connector_kind:
    case Place::file_connector:
      return "a file connector";
    case Place::table_connector:
      return "a table connector";
    case Place::time_filter:
      return "'time_filter'";
    case Place::join:
      return "a join";
    case Place::view:
      return "'view'";
    case Place::select_item:
      return "an item of 'select'";
    case Place::api_connector:
      return "an API connector";
    case Place::api_parent:
      return "'parent'";
    case Place::pagination:
      return "'pagination'";
    case Place::page_request:
      return "'request'";
    case Place::page_response:
      return "'response'";
    case Place::kafka_connector:
      return "a Kafka connector";
    case Place::resource_connector:
      return "an entry of 'resource_connector'";
    case Place::connector_connection:
      return "an entry of 'connector_connection'";
    case Place::rgmapping:
      return "an RGMapping";
    case Place::vertex_mappings:
      return "'vertexMappings'";
    case Place::mapped_vertex:
      return "an entry of 'vertex_types'";
    case Place::edge_mappings:
      return "'edgeMappings'";
    case Place::mapped_edge:
      return "an entry of 'edge_types'";
    case Place::type_pair:
      return "'type_pair'";
    case Place::column_mapping:
      return "a column's mapping";
    case Place::data_field:
      return "'dataField'";
  }
  return {};
}

Verdict judge_other_key(Place place, const YamlNode::Entry& entry, Problems& problems) {
  const OtherKeys* row = find_row(place, entry.key->text);
  if (row == nullptr) return Verdict::unknown;
  if (row->support == ignored || is_default(*entry.value, row->default_value)) {
    return Verdict::harmless;
  }
  problems.error(entry.key->where, fmt::format("'{}' is not supported", entry.key->text),
                 std::string(row->hint));
  return Verdict::refused;
}

bool refuse_first_key(Place place, const YamlNode& mapping, Problems& problems) {
  return std::any_of(mapping.entries.begin(), mapping.entries.end(), [&](const auto& entry) {
    return judge_other_key(place, entry, problems) == Verdict::refused;
  });
}

}  // namespace reknit::manifest
