#pragma once

#include <map>
#include <memory>
#include <optional>

#include "cast/pipeline.h"
#include "core/connection.h"
#include "manifest/document.h"
#include "reknit/options.h"
#include "source/source.h"
#include "source/table/table_source.h"

namespace reknit {

class Scratch;

// What the connector reads, for people to see.
std::string query_of(const Connector& connector, const TimeRange& range);

// Opens the connectors of one run. Each kind has an overload of open_kind(), needs_of() and
// query_for().
class SourceOpener {
 public:
  // What the records are read for.
  struct Use {
    const Resource& resource;
    const Pipeline& pipeline;
    const MappedFields& fields;
  };

  SourceOpener(const ManifestDocument& manifest, const RunOptions& run, Scratch& scratch,
               Warn warn);

  bool is_chosen(const Connector& connector) const;
  // Comes before open(), and connects to nothing. Throws a `manifest` error if the connector needs
  // a connection and has none, unless the run would rather skip it. Then, and if it needs none,
  // gives null.
  const Connection* find_connection(const Connector& connector);
  std::unique_ptr<Source> open(const Connector& connector, const Use& use);

 private:
  std::unique_ptr<Source> open_kind(const FileConnector& file, const Connector& connector,
                                    const Use& use);
  std::unique_ptr<Source> open_kind(const TableConnector& table, const Connector& connector,
                                    const Use& use);
  std::unique_ptr<Source> open_kind(const ApiConnector& api, const Connector& connector,
                                    const Use& use);
  std::unique_ptr<Source> open_kind(const KafkaConnector& kafka, const Connector& connector,
                                    const Use& use);
  bool may_resume(const Resource& resource) const;

  const ManifestDocument& manifest_;
  const RunOptions& run_;
  Scratch& scratch_;
  Warn warn_;
  // For each connector that needs one. Nothing if it is skipped.
  std::map<const Connector*, std::optional<Connection>> connections_;
  tables::Databases databases_;
};

}  // namespace reknit
