#pragma once

#include "target/cypher/dialect.h"

namespace reknit::neo4j {

extern const cypher::Dialect dialect;

}  // namespace reknit::neo4j
