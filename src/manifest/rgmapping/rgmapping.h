#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/table_facts.h"
#include "manifest/document.h"
#include "manifest/rgmapping/table_graph.h"

namespace reknit {

// The mapping behind a manifest, and how far its tables are settled.
struct RgMapping {
  manifest::rgmapping::TableGraph written;
  std::vector<TableChoice> choices;
  std::set<std::string> unsettled_resources;
  // Types whose identity may yet change, as Schema names and describes them.
  std::vector<std::string> provisional_types;
  std::set<std::string> resources_with_all_columns;
};

// The manifest of a mapping whose tables are not yet known.
ManifestDocument document_of(manifest::rgmapping::TableGraph written, manifest::Problems& problems);

// Makes the manifest what a ledger's choices say, with those that follow from further facts. Its
// resources and connectors keep their places in memory. If it throws, it has changed nothing. A
// manifest that is no RGMapping stays as it is.
void settle(ManifestDocument& document, const std::vector<TableChoice>& recorded,
            const std::map<std::string, TableFacts>& by_resource = {});

// Those of a table's columns whose types settle() would take.
std::vector<std::string> columns_to_learn(const RgMapping& mapping, const std::string& resource,
                                          const std::vector<std::string>& columns,
                                          const std::vector<std::string>& primary_key);

}  // namespace reknit
