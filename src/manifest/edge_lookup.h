#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "manifest/draft.h"

// Finds edge types by their ends and relation. The results are places in DraftSchema::edges.
namespace reknit::manifest {

void report_undeclared(const DraftSchema& schema, const EdgeReference& reference,
                       Problems& problems);
// The edge types that a reference names: all between its ends, if it has no relation.
// Reports a reference that names none.
std::vector<std::size_t> find_edges(const DraftSchema& schema, const EdgeReference& reference,
                                    Problems& problems);
std::optional<std::size_t> template_between(const DraftSchema& schema, VertexTypeId source,
                                            VertexTypeId target);
// The edge type of that relation, made from the pair's template if need be. Reports nothing.
std::optional<std::size_t> find_or_make_edge(DraftSchema& schema, const EdgeReference& wanted,
                                             Problems& problems);
// Adds an edge type with what the model declares.
std::size_t make_edge(DraftSchema& schema, DraftEdgeType model, const EdgeReference& wanted,
                      Problems& problems);
// The one among these edge types. Reports that a relation is needed if there are several.
std::optional<std::size_t> only_edge(const DraftSchema& schema,
                                     const std::vector<std::size_t>& edges, Position where,
                                     Problems& problems);

}  // namespace reknit::manifest
