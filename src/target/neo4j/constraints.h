#pragma once

#include "core/schema.h"
#include "target/neo4j/bolt.h"

namespace reknit::neo4j {

// Gives each vertex type's key a uniqueness constraint, unless it has a plain index, and waits
// until all can be used. Drops those that it made for keys that were since replaced. Makes and
// drops the indexes that the manifest asks for alike.
void prepare_constraints(BoltConnection& connection, const ServerAddress& address,
                         const Schema& schema);

// Makes sure that two writers cannot each create a checkpoint.
void constrain_checkpoint(BoltConnection& connection);

}  // namespace reknit::neo4j
