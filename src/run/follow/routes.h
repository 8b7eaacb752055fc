#pragma once

#include <map>
#include <string>
#include <vector>

#include "cast/pipeline.h"
#include "manifest/document.h"
#include "source/events/event.h"
#include "source/events/postgres/tables.h"
#include "source/source.h"

namespace reknit::follow {

// Which resources take the events of which tables. A resource goes by its place in the manifest.
class Routes {
 public:
  // Refuses a resource with a table connector that events cannot keep current. The manifest
  // outlives this.
  Routes(const ManifestDocument& manifest, const std::vector<std::string>& chosen, Warn warn);

  const std::vector<std::size_t>& resources() const { return chosen_; }
  // Refuses any other such resource when its first event comes.
  const std::vector<std::size_t>& of(const events::TableRef& table);

  // The ledger does not know which of them each owner came from.
  bool has_several_tables(std::size_t resource) const;

  // What to ask of a database, with the resources for each table.
  struct Wanted {
    std::vector<events::postgres::WantedTable> tables;
    std::vector<std::vector<std::size_t>> resources;
  };
  Wanted wanted_tables() const;
  void refuse_if_unfit(std::size_t resource) const;

 private:
  struct Reader {
    TableName table;
    std::size_t resource = 0;
  };

  std::vector<std::size_t> find(const events::TableRef& table) const;
  bool has_table_connector(std::size_t resource) const;

  const ManifestDocument& manifest_;
  Warn warn_;
  std::vector<std::size_t> chosen_;
  std::vector<Reader> readers_;
  std::map<std::string, std::vector<std::size_t>, std::less<>> known_;
  std::string name_;
};

bool makes_versions(const Pipeline& pipeline, const Schema& schema);
// The pipeline cut down to what tells a record's owner, so that a row's key is all that it needs.
Pipeline key_pipeline(Pipeline pipeline, const Schema& schema);
// The fields from which that works. Empty if any may count.
std::vector<std::string> key_fields_of(const Pipeline& pipeline, const Schema& schema);

}  // namespace reknit::follow
