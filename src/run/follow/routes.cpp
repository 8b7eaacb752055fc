#include "run/follow/routes.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/text.h"
#include "reknit/error.h"
#include "run/inputs.h"
#include "source/text/record_parser.h"

namespace reknit::follow {
namespace {

bool is_alike(std::string_view left, std::string_view right) {
  return to_lower_ascii(left) == to_lower_ascii(right);
}

// Keeps those that pass, if any does.
template <typename Item, typename Test>
void prefer(std::vector<Item>& items, const Test& passes) {
  if (std::any_of(items.begin(), items.end(), passes))
    std::erase_if(items, [&](const Item& item) { return !passes(item); });
}

// Empty if an event's row is all that the connector would read of it.
std::string_view what_events_lack(const TableConnector& table) {
  const auto is_plain = [](const SelectItem& item) {
    return item.kind != SelectItem::Kind::sql && (item.name.empty() || item.name == item.text);
  };
  if (!table.joins.empty()) return "joins";
  if (!std::all_of(table.select.begin(), table.select.end(), is_plain))
    return "computed or renamed columns";
  const TimeFilter& time = table.time;
  const bool is_filtered = !table.filters.empty() || !table.view_filters.empty() || time.start ||
                           time.end || time.not_equals;
  return is_filtered ? "filters" : "";
}

// Whether a row's key finds all that it wrote, although no `sync` block says so.
bool needs_no_owner(const Pipeline& pipeline, const Schema& schema) {
  std::size_t steps = 0;
  std::size_t declared = 0;
  std::size_t versions = 0;
  for_each_level(pipeline.root, [&](const LevelProgram& level) {
    steps += level.vertices.size() + level.edges.size();
    for (const VertexProgram& vertex : level.vertices) {
      const VertexType& type = schema[vertex.type];
      const auto is_value = [&](const reknit::Feed& feed) { return !type.is_key(feed.property); };
      if (type.keeps_versions()) ++versions;
      if (!type.keeps_versions() && vertex.gives_values() &&
          std::any_of(vertex.feeds.begin(), vertex.feeds.end(), is_value)) {
        ++declared;
      }
    }
  });
  const std::vector<VertexProgram>& top = pipeline.root.vertices;
  return versions > 0 ? declared == 0
                      : steps == 1 && top.size() == 1 && top[0].stance == Stance::declares;
}

}  // namespace

bool makes_versions(const Pipeline& pipeline, const Schema& schema) {
  bool makes = false;
  for_each_level(pipeline.root, [&](const LevelProgram& level) {
    for (const VertexProgram& vertex : level.vertices)
      makes = makes || (vertex.gives_values() && schema[vertex.type].keeps_versions());
  });
  return makes;
}

Pipeline key_pipeline(Pipeline pipeline, const Schema& schema) {
  if (pipeline.ownership == Ownership::by_content) return pipeline;
  pipeline.order_by.reset();
  pipeline.fails_fast = false;
  pipeline.tolerates_transform_errors = true;
  const bool is_own_owner = pipeline.ownership == Ownership::element;
  for_each_level(pipeline.root, [&](LevelProgram& level) {
    level.edges.clear();
    std::erase_if(level.vertices,
                  [&](const auto& vertex) { return !vertex.gives_owner_key && !is_own_owner; });
    for (VertexProgram& vertex : level.vertices) {
      vertex.filter = {};
      vertex.required.clear();
      std::erase_if(vertex.feeds, [&](const reknit::Feed& feed) {
        return !feed.identifies && !schema[vertex.type].is_key(feed.property);
      });
    }
  });
  return pipeline;
}

Routes::Routes(const ManifestDocument& manifest, const std::vector<std::string>& chosen, Warn warn)
    : manifest_(manifest), warn_(std::move(warn)) {
  // Like files that are named for the run, events need no connectors.
  chosen_ = choose_resources(manifest, {.resources = chosen, .input_dir = "events"});
  for (const std::size_t resource : chosen_) {
    for (const Connector& connector : manifest.connectors) {
      const auto* table = std::get_if<TableConnector>(&connector.spec);
      if (table == nullptr || !connector.feeds(manifest.resources[resource].name)) continue;
      if (const std::string_view lack = what_events_lack(*table); !lack.empty()) {
        throw Error(ErrorKind::manifest,
                    fmt::format("the connector '{}' has {}, and events bring only whole rows",
                                connector.label(), lack),
                    "do that work with transforms and vertex `filters`, or choose other resources "
                    "with --resource");
      }
      refuse_if_unfit(resource);
      readers_.push_back({table->table, resource});
    }
  }
  if (chosen_.size() == 1) refuse_if_unfit(chosen_.front());
}

void Routes::refuse_if_unfit(std::size_t resource) const {
  const Resource& given = manifest_.resources[resource];
  if (given.ownership != Ownership::element ||
      needs_no_owner(compile(given, manifest_.resources, manifest_.schema), manifest_.schema)) {
    return;
  }
  throw Error(
      ErrorKind::manifest,
      fmt::format("'{}' has no `sync` block, so an event cannot tell what its row wrote before",
                  given.name),
      "give it `sync: {key: [...]}` with the columns of the table's primary key");
}

bool Routes::has_table_connector(std::size_t resource) const {
  return std::any_of(readers_.begin(), readers_.end(),
                     [&](const Reader& reader) { return reader.resource == resource; });
}

bool Routes::has_several_tables(std::size_t resource) const {
  std::set<std::pair<std::string, std::string>> tables;
  for (const Reader& reader : readers_) {
    if (reader.resource == resource) tables.emplace(reader.table.schema, reader.table.name);
  }
  return tables.size() > 1;
}

const std::vector<std::size_t>& Routes::of(const events::TableRef& table) {
  constexpr std::size_t most_known = 100'000;
  name_.assign(table.schema).append(1, '\0').append(table.database).append(1, '\0');
  name_.append(table.name);
  if (const auto found = known_.find(name_); found != known_.end()) return found->second;
  if (known_.size() == most_known) known_.clear();
  const std::vector<std::size_t> resources = find(table);
  for (const std::size_t resource : resources) refuse_if_unfit(resource);
  return known_[name_] = resources;
}

std::vector<std::size_t> Routes::find(const events::TableRef& table) const {
  if (table.name.empty()) return chosen_.size() == 1 ? chosen_ : std::vector<std::size_t>();
  std::vector<Reader> named = readers_;
  std::erase_if(named, [&](const Reader& one) { return !is_alike(one.table.name, table.name); });
  prefer(named, [&](const Reader& one) { return one.table.name == table.name; });
  if (named.empty()) {
    std::vector<std::size_t> resources = chosen_;
    const auto name_of = [&](std::size_t place) { return manifest_.resources[place].name; };
    std::erase_if(resources, [&](auto place) { return !is_alike(name_of(place), table.name); });
    prefer(resources, [&](auto place) { return name_of(place) == table.name; });
    return resources;
  }

  // What a connector calls a schema, MySQL calls a database.
  const std::string& home = table.schema.empty() ? table.database : table.schema;
  const auto is_at_home = [&](const Reader& one) { return is_alike(one.table.schema, home); };
  if (!table.schema.empty() && std::none_of(named.begin(), named.end(), is_at_home)) {
    warn_(
        fmt::format("the events of {0}.{1} are ignored, since the manifest reads {2}.{1}; to "
                    "follow them, name that schema: `schema_name: {0}`, or {0}.{1} in an RGMapping",
                    table.schema, table.name, named.front().table.schema));
    return {};
  }
  prefer(named, is_at_home);
  std::vector<std::size_t> resources;
  for (const Reader& reader : named) {
    if (resources.empty() || resources.back() != reader.resource)
      resources.push_back(reader.resource);
  }
  return resources;
}

Routes::Wanted Routes::wanted_tables() const {
  std::vector<Reader> readers = readers_;
  for (const std::size_t resource : chosen_) {
    if (!has_table_connector(resource))
      readers.push_back({{.name = manifest_.resources[resource].name}, resource});
  }
  Wanted wanted;
  std::vector<bool> reads_all;
  for (const Reader& reader : readers) {
    const auto found = std::find_if(wanted.tables.begin(), wanted.tables.end(), [&](auto& other) {
      return other.name.schema == reader.table.schema && other.name.name == reader.table.name;
    });
    const auto place = static_cast<std::size_t>(found - wanted.tables.begin());
    if (found == wanted.tables.end()) {
      wanted.tables.push_back({reader.table, !has_table_connector(reader.resource)});
      wanted.resources.emplace_back();
      reads_all.push_back(false);
    } else if (!has_table_connector(reader.resource)) {
      continue;
    }
    wanted.resources[place].push_back(reader.resource);

    const Schema& schema = manifest_.schema;
    const Pipeline pipeline =
        compile(manifest_.resources[reader.resource], manifest_.resources, schema);
    events::postgres::WantedTable& table = wanted.tables[place];
    const std::vector<std::string> fields = all_names(pipeline.mapped_fields(schema, false));
    table.fields.insert(table.fields.end(), fields.begin(), fields.end());
    if (fields.empty()) reads_all[place] = true;
    if (reads_all[place]) table.fields.clear();
    if (pipeline.ownership == Ownership::element && makes_versions(pipeline, schema)) continue;
    table.keys.push_back(key_fields_of(pipeline, schema));
    table.shares_resource = table.shares_resource || has_several_tables(reader.resource);
  }
  return wanted;
}

std::vector<std::string> key_fields_of(const Pipeline& pipeline, const Schema& schema) {
  Pipeline cut = key_pipeline(pipeline, schema);
  cut.field_types.clear();
  if (cut.ownership == Ownership::by_content) return all_names(cut.mapped_fields(schema, false));
  std::erase_if(cut.root.children, [](const LevelProgram& child) {
    bool has_steps = false;
    for_each_level(child, [&](const auto& level) { has_steps |= !level.vertices.empty(); });
    return !has_steps;
  });
  // Of the transforms, only those count whose results lead to the key.
  std::vector<TransformProgram> transforms = std::exchange(cut.root.transforms, {});
  std::reverse(transforms.begin(), transforms.end());
  for (TransformProgram& step : transforms) {
    const std::vector<std::string> needed = all_names(cut.mapped_fields(schema, false));
    const auto writes_needed = [&](const Transform::Group& group) {
      return group.outputs.empty() ||
             std::find_first_of(group.outputs.begin(), group.outputs.end(), needed.begin(),
                                needed.end()) != group.outputs.end();
    };
    const auto& groups = step.step.groups;
    if (groups.empty() || std::any_of(groups.begin(), groups.end(), writes_needed)) {
      std::erase_if(step.inputs, [&, at = std::size_t{0}](const auto&) mutable {
        const std::size_t group = at++;
        return group < groups.size() && !writes_needed(groups[group]);
      });
      cut.root.transforms.insert(cut.root.transforms.begin(), std::move(step));
    }
  }
  return all_names(cut.mapped_fields(schema, false));
}

}  // namespace reknit::follow
