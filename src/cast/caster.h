#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cast/findings.h"
#include "cast/pairing.h"
#include "cast/pipeline.h"
#include "cast/relations.h"
#include "core/chunk.h"
#include "core/claim.h"
#include "core/value.h"
#include "core/values/convert.h"

namespace reknit {

class HostCalls;

// What casting noticed across records.
struct CastNotices {
  enum KeyKind : std::uint8_t { text = 1, number = 2 };

  // For each vertex type and property: the kinds of value met in it, if it is an untyped key.
  std::vector<std::vector<std::uint8_t>> untyped_keys;
  // For each descend's key: how many of its elements were not objects, and so gave nothing.
  std::map<std::string, std::uint64_t> skipped_scalars;

  struct Incident {
    std::uint64_t count = 0;  // Of records.
    std::uint64_t block = 0;  // The first of them.
    std::uint64_t line = 0;
    std::string origin;
  };
  // What cost records some values without making them invalid, by what there is to say of it.
  std::map<std::string, Incident, std::less<>> incidents;

  void merge(const CastNotices& other);
  std::vector<std::string> warnings(const Schema& schema) const;
};

// Runs one resource's pipeline on records. Each thread needs its own.
class Caster {
 public:
  // The schema is the thread's own copy, which grows as records name new relations.
  Caster(Pipeline pipeline, Schema& schema, Relations& relations, const TargetLimits& limits);
  Caster(const Caster&) = delete;
  Caster& operator=(const Caster&) = delete;

  // Says where the next records come from. Blocks are numbered in source order.
  void begin_block(std::uint64_t number, std::string_view origin);
  // Without this, the host is asked for one call at a time.
  void batch_with(HostCalls& calls) { host_calls_ = &calls; }
  // The result lasts until the next call.
  [[nodiscard]] const CastRecord& cast(const Record& record);

  // A type that no resource owns and to which the last record gave a property, if any.
  std::optional<VertexTypeId> unowned_type_written() const { return unowned_type_written_; }
  const CastNotices& notices() const { return notices_; }
  // Whether the notices would lack something without the last record. Of each kind of untyped key,
  // that is so for the first in each block.
  bool has_noticed_last() const { return !incidents_.empty() || is_noticed_; }

 private:
  using Result = Conversion::Result;

  // Edges are claimed after the walk, when the record's own vertex is known.
  struct PendingEdge {
    const EdgeProgram* program;
    Pairing::Pair ends;
    std::uint32_t pair_index;  // Among those that one run of its step found.
    std::uint32_t pair_count;
  };

  // Some or all of a vertex's values, with a node for each property of its type.
  struct Fragment {
    const VertexProgram* program;
    std::uint32_t location;
    std::uint32_t first_node;
    bool is_item = false;    // One of those that a list of keys gives.
    bool is_joined = false;  // Another has taken its values, or a filter has dropped it.
  };

  // The walk, in caster.cpp.
  void run_level(const LevelProgram& level, const Node& object, std::uint32_t location);
  void descend(const LevelProgram& level, const Node& value, std::string_view key,
               std::uint32_t parent);
  std::uint32_t add_location(std::uint32_t parent, std::string_view name, std::uint32_t index);
  void claim_vertices();
  void find_owner(const View& root);
  void find_order(const View& root);
  Result put(const Node* node, const Property& property, const Field& field, bool is_key,
             std::uint32_t location, std::string& out);
  void reject(std::uint32_t location, std::string_view field, std::string_view reason,
              const Node* node = nullptr);
  void spoil(std::uint32_t location, std::string_view field, std::string_view reason,
             const Node* node = nullptr);
  void notice(const std::string& incident);
  const Value* converted(const Node& node, const Property& property);
  std::string_view name_in(const Node& node);
  void give_up(std::string_view reason);
  bool is_too_large(std::size_t element_bytes, std::uint32_t location);

  // Transforms, in transform_step.cpp.
  const Node& prepare(const Record& record);
  void run_transforms(const LevelProgram& level, std::uint32_t location);
  bool run_transform(const TransformProgram& program, const View& view, std::uint32_t location);
  bool take_arguments(const TransformProgram& program, const std::vector<Field>& inputs,
                      const View& view, std::uint32_t location);
  const Node* call(const TransformProgram& program, std::uint32_t location);
  void write_result(const std::vector<std::string>& outputs, const Node& result);
  bool rename_keys(const TransformProgram& program, const View& view, std::uint32_t location);

  // Gathering, in fragments.cpp.
  void run_vertex_steps(const LevelProgram& level, std::uint32_t location);
  bool is_routed_away(const VertexProgram& program, const View& view);
  Fragment& add_fragment(const VertexProgram& program, std::uint32_t location);
  void gather_fields(const VertexProgram& program, const View& view, std::uint32_t location,
                     bool takes_unmapped);
  void gather_with_results(const VertexProgram& program, const View& view,
                           std::uint32_t level_location, std::uint32_t location);
  void complete_keys(std::size_t first, bool has_dropped);
  void join_fragments(std::size_t first, bool is_one_step);
  void join_fragment(const Fragment& host, Fragment& fragment, bool is_keyed);
  bool has_key(const Fragment& fragment);
  bool has_same_key(const Fragment& left, const Fragment& right);
  bool passes_filter(const Filter& filter, VertexTypeId type_id, std::uint32_t first_node);
  const Node*& node_of(const Fragment& fragment, PropertyId property) {
    return findings_.nodes[fragment.first_node + index_of(property)];
  }

  // Keys that a rule makes, in made_key.cpp.
  void make_key(const Fragment& fragment);
  const Node* hashed_key(const Fragment& fragment);
  const Node* derived_uuid(const Fragment& fragment);

  // Vertices, in vertex_step.cpp.
  std::uint32_t location_of(const VertexProgram& program, std::uint32_t parent);
  void add_vertex(const Fragment& fragment);
  bool has_values(const VertexProgram& program, std::uint32_t first_node) const;
  bool put_vertex_key(const FoundVertex& vertex);
  void put_vertex_properties(FoundVertex& vertex);
  void check_required(FoundVertex& vertex);
  void note_null_reference(const VertexProgram& program, std::string_view field);

  // Versions and lookups, in references.cpp.
  bool name_vertex(FoundVertex& vertex);
  bool name_found_vertex(FoundVertex& vertex);
  bool lacks_key(const FoundVertex& vertex) const;
  bool name_keyless_vertex(FoundVertex& vertex);
  bool put_version(FoundVertex& vertex);
  Result put_fields(const FoundVertex& vertex, const std::vector<PropertyId>& fields,
                    const Field*& lacking);
  Result put_lookup_for(const FoundVertex& vertex, std::size_t lookup, std::string& out);
  std::string_view element_at(const FoundVertex& vertex, const EndProgram& end,
                              std::string& buffer);
  std::string lender_of(std::string_view element) const;

  // Relations and weights, in edge_choice.cpp.
  std::string_view named_relation(const EdgeProgram& first, const FoundVertex& source,
                                  const FoundVertex& target);
  const EdgeProgram* choose_relation(const EdgeProgram& first, const FoundVertex& source,
                                     const FoundVertex& target);
  const EdgeProgram* made_for(const EdgeProgram& open, std::string_view name);
  const FoundVertex* giver_of(const WeightFeed& weight, const PendingEdge& edge);

  // Edge steps, in edge_step.cpp.
  void run_edge_step(const EdgeProgram& program, std::uint32_t scope);
  void add_edges(const PendingEdge& edge);
  bool has_joined(const EdgeProgram& program) const;
  void add_edge(const EdgeProgram& program, const PendingEdge& edge);
  bool put_edge_identity(const EdgeProgram& program, const PendingEdge& edge);
  ClaimFlags put_edge_properties(const EdgeProgram& program, const PendingEdge& edge,
                                 std::string_view source, std::string_view target);
  bool borrow(const EdgeProgram& program, const WeightFeed& weight, const PendingEdge& edge,
              std::string_view source, std::string_view target);
  bool join(const EdgeProgram& program, FoundVertex& vertex, std::string_view end);
  Result put_edge_value(const EdgeProgram& program, const EdgeFeed& feed, const PendingEdge& edge,
                        std::string& out);
  std::uint32_t location_of(const PendingEdge& edge) const;
  const Node* edge_node(const EdgeFeed& feed, const PendingEdge& edge);
  const Node* edge_node(const EdgeFeed& feed, const FoundVertex& source,
                        const FoundVertex& target) const;
  bool put_owner_field(const Property& property, const EdgeFeed& feed, const Node* node,
                       std::uint32_t location);

  const Pipeline pipeline_;
  Schema& schema_;
  Relations& relations_;
  const TargetLimits limits_;

  // For each open step, a program for each relation that records have named; none if it is unfit.
  std::map<const EdgeProgram*, std::map<std::string, std::optional<EdgeProgram>, std::less<>>>
      made_programs_;
  std::uint64_t block_ = 0;
  std::string origin_;
  std::uint64_t record_number_ = 0;
  std::uint64_t line_ = 0;

  char decimal_ = 0;
  Findings findings_;
  Pairing pairing_{findings_};
  std::vector<PendingEdge> edges_;
  std::vector<std::pair<VertexTypeId, VertexTypeId>> joined_;  // By the edges claimed so far.
  std::optional<std::uint32_t> own_vertex_;
  std::optional<Rejection> empty_key_;
  bool has_given_up_ = false;
  bool is_noticed_ = false;
  bool is_all_spoiled_ = false;
  bool may_lack_owner_ = false;  // Its own vertex is optional, or a filter dropped it.
  Arena arena_;
  HostCalls* host_calls_ = nullptr;
  std::vector<Overlay> written_;
  std::vector<const Node*> arguments_;
  std::vector<Fragment> fragments_;
  std::optional<std::array<std::uint64_t, 2>> record_hash_;
  std::vector<const std::string*> incidents_;
  Value value_;
  std::string packed_;
  std::map<std::string, std::uint32_t> versions_;  // How many the record has of each key.
  std::string field_values_;
  std::array<std::string, 2> ends_;
  std::string element_;
  std::string properties_;
  ClaimSet claims_;
  CastRecord result_;

  std::optional<VertexTypeId> unowned_type_written_;
  CastNotices notices_;
  std::vector<std::vector<std::uint8_t>> key_kinds_in_block_;
};

}  // namespace reknit
