#include "run/type_filter.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/element.h"
#include "core/lists.h"
#include "reknit/error.h"

namespace reknit {

void check_vertex_types(const ManifestDocument& manifest, const RunOptions& run,
                        const std::vector<std::size_t>& resources) {
  const std::vector<std::string>& names = run.vertex_types;
  if (names.empty()) return;
  for (const std::string& name : names) {
    if (!manifest.schema.find_declared(name))
      throw UnknownName(fmt::format("the manifest has no vertex type '{}'", name));
  }
  if (run.mode != Mode::upsert) {
    throw Error(ErrorKind::manifest, "only an upsert can leave out vertex types",
                "any other run would remove them");
  }
  for (const std::size_t index : resources) {
    const Resource& resource = manifest.resources[index];
    if (resource.owns.empty() || std::count(names.begin(), names.end(), resource.owns) > 0)
      continue;
    throw Error(ErrorKind::manifest,
                fmt::format("'{}' owns {}, which the run leaves out", resource.name, resource.owns),
                "add that type, or leave out the resource too");
  }
}

CastRecord with_only_types(const CastRecord& cast, const std::vector<std::string>& names,
                           const Schema& schema) {
  const auto is_chosen = [&](std::string_view vertex) {
    return is_among(schema[VertexTypeId{type_of(vertex)}].manifest_name(), names);
  };
  CastRecord kept = cast;
  kept.claims.clear();
  for_each_claim(cast.claims, [&](const Claim& claim) {
    const EdgeEnds ends = is_edge(claim.element)
                              ? ends_of(schema, claim.element)
                              : EdgeEnds{std::string(claim.element), std::string(claim.element)};
    if (is_chosen(ends.source) && is_chosen(ends.target)) put_claim(kept.claims, claim);
  });
  return kept;
}

}  // namespace reknit
