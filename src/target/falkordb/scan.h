#pragma once

#include "target/cypher/scan_shape.h"
#include "target/falkordb/graph_client.h"

namespace reknit::falkordb {

// Visits the elements a page at a time, since FalkorDB cannot stream a reply.
void scan_pages(GraphClient& client, const cypher::ScanShape& shape, const ElementVisitor& visit);

}  // namespace reknit::falkordb
