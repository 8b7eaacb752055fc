#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cast/convert.h"
#include "cast/findings.h"
#include "cast/pairing.h"
#include "cast/pipeline.h"
#include "core/chunk.h"
#include "core/claim.h"

namespace reknit {

// What casting noticed across records.
struct CastNotices {
  enum KeyKind : std::uint8_t { text = 1, number = 2 };

  // For each vertex type and property: the kinds of value met in it, if it is an untyped key.
  std::vector<std::vector<std::uint8_t>> untyped_keys;
  // For each descend's key: how many of its elements were not objects, and so gave nothing.
  std::map<std::string, std::uint64_t> skipped_scalars;

  void merge(const CastNotices& other);
  std::vector<std::string> warnings(const Schema& schema) const;
};

// Runs one resource's pipeline on records. Each thread needs its own.
class Caster {
 public:
  Caster(Pipeline pipeline, const Schema& schema, const TargetLimits& limits);
  Caster(const Caster&) = delete;
  Caster& operator=(const Caster&) = delete;

  // The result lasts until the next call.
  [[nodiscard]] const CastRecord& cast(const Record& record);

  // A type that no resource owns and to which the last record gave a property, if any.
  std::optional<VertexTypeId> unowned_type_written() const { return unowned_type_written_; }
  const CastNotices& notices() const { return notices_; }

 private:
  using Result = Conversion::Result;

  // Edges are claimed after the walk, when the record's own vertex is known.
  struct PendingEdge {
    const EdgeProgram* program;
    Pairing::Pair ends;
  };

  // The walk, in caster.cpp.
  void run_level(const LevelProgram& level, const Node& object, std::uint32_t location);
  void descend(const LevelProgram& level, const Node& value, std::string_view key,
               std::uint32_t parent);
  std::uint32_t add_location(std::uint32_t parent, std::string_view name, std::uint32_t index);
  void claim_vertices();
  void find_owner(const Node& root);
  void find_order(const Node& root);
  Result put(const Node* node, const Property& property, const Field& field, bool is_key,
             std::uint32_t location, std::string& out);
  void reject(std::uint32_t location, std::string_view field, std::string_view reason,
              const Node* node = nullptr);
  void give_up(std::string_view reason);
  bool is_too_large(std::size_t element_bytes, std::uint32_t location);

  // Vertex steps, in vertex_step.cpp.
  void run_vertex_step(const VertexProgram& program, const Node& object, std::uint32_t parent);
  std::uint32_t location_of(const VertexProgram& program, std::uint32_t parent);
  void add_vertex(const VertexProgram& program, std::uint32_t location, bool takes_view);
  bool put_vertex_key(const FoundVertex& vertex);
  void put_vertex_properties(FoundVertex& vertex);

  // Edge steps, in edge_step.cpp.
  void run_edge_step(const EdgeProgram& program, std::uint32_t scope);
  void add_edge(const PendingEdge& edge);
  const Node* edge_node(const EdgeFeed& feed, const FoundVertex& source,
                        const FoundVertex& target) const;
  bool put_owner_field(const Property& property, const EdgeFeed& feed, const Node* node,
                       std::uint32_t location);

  const Pipeline pipeline_;
  const Schema& schema_;
  const TargetLimits limits_;

  char decimal_ = 0;
  Findings findings_;
  Pairing pairing_{findings_};
  std::vector<PendingEdge> edges_;
  std::optional<std::uint32_t> own_vertex_;
  std::optional<Rejection> empty_key_;
  bool has_given_up_ = false;
  std::vector<const Node*> fed_nodes_;
  std::string element_;
  std::string properties_;
  ClaimSet claims_;
  CastRecord result_;

  std::optional<VertexTypeId> unowned_type_written_;
  CastNotices notices_;
};

}  // namespace reknit
