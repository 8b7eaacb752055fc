#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/table_facts.h"
#include "manifest/document.h"
#include "reknit/options.h"
#include "source/table/database.h"

namespace reknit {

class Scratch;

// What a database's catalog says of the table that feeds a resource of an RGMapping. It finds the
// table in any case. The database has taken its snapshot.
TableFacts facts_in_catalog(tables::Database& database, const ManifestDocument& manifest,
                            const std::string& resource, const TableName& table);

// What the sources of a run can tell of its resources. Empty unless the manifest is an RGMapping.
std::map<std::string, TableFacts> facts_for_run(const ManifestDocument& manifest,
                                                const RunOptions& run,
                                                const std::vector<std::size_t>& resources,
                                                Scratch& scratch);

}  // namespace reknit
