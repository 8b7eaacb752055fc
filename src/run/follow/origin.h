#pragma once

#include <string>

#include "core/connection.h"
#include "manifest/document.h"
#include "reknit/follow.h"
#include "run/follow/routes.h"
#include "run/follow/stream_table.h"
#include "run/place.h"

// Where the events come from.
namespace reknit::follow {

enum class OriginKind { file, kafka, postgres };

// Throws a `manifest` error for a URL of another kind.
OriginKind kind_of_origin(const std::string& events);
// The URL, with the settings of the default connection.
Connection connection_to(const FollowOptions& options);
// That of PostgreSQL's slot and publication, or of Kafka's group.
std::string slot_name(const FollowOptions& options, const Bookmark& bookmark,
                      const ManifestDocument& manifest, const Place& place);

// A load of the followed tables as they are in an exported snapshot.
struct SnapshotLoad {
  SnapshotLoad(ManifestDocument given, const FollowOptions& options, const Routes::Wanted& wanted,
               const events::postgres::Survey& survey, const std::string& snapshot);

  ManifestDocument manifest;
  RunOptions run;
};

}  // namespace reknit::follow
