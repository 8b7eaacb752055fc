#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/sorter.h"
#include "ledger/owner.h"

namespace reknit {

// How a claim with properties folds. It starts the claim's set of properties.
enum class Layer : std::uint8_t { unique, merged, attached };

Layer layer_of(const Claim& claim);
// Of two claims with properties, that whose rank is least wins.
void put_rank(std::string& key, std::string_view owner_id, const Owner& owner, const Claim& claim);

// One change to one element. Its key is that of the row which it changes: the element, and for a
// claim with properties or a wait, one of these marks and more.
inline constexpr char valued_mark = 1;
inline constexpr char wait_mark = 2;

struct Delta {
  enum class Kind : std::uint8_t {
    // Claims with no properties are only counted, at one of three strengths.
    add_mention,
    drop_mention,
    add_declaration,
    drop_declaration,
    add_own,
    drop_own,
    // Claims with properties have rows.
    put_values,
    put_disputed_values,
    drop_values,
    // An owner waits for the vertex, stops waiting, or asks again whether it is present.
    add_wait,
    drop_wait,
    ask,
    // No claim changes.
    touch,
    rewrite,  // Send it to the target whether or not it differs.
    purge,    // The same, naming each property that it lacks, though it may be only mentioned.
    release,  // The target may have it, and should not unless someone else uses it.
    expel,    // The target has it and must not, whoever put it there.
    found,    // The target has this vertex of a type that no resource writes.
    not_found,
  };

  Kind kind{};
  ResourceId resource{};
  std::string_view element;
  std::string_view properties;

  bool is_wait() const { return kind >= Kind::add_wait && kind <= Kind::ask; }
  static Delta at(const SortedReader& reader);
};

// Turns changes of owners into changes of elements, sorted for the fold.
class Deltas {
 public:
  enum class Part { vertices, edges };  // The ids of edges go with the vertices.

  explicit Deltas(Scratch& scratch)
      : edge_ids_(scratch), lookups_(scratch), vertices_(scratch), edges_(scratch) {}

  // Adds what differs between two versions of an owner.
  void diff(std::string_view owner_id, const Owner& before, const Owner& after, Part part);
  void add(Delta::Kind kind, std::string_view element, ResourceId resource);
  void add_wait(Delta::Kind kind, std::string_view vertex, std::string_view owner_id);

  // The vertex with this key now matches the lookup, or with an empty value no longer does.
  void add_match(std::string_view lookup, std::string_view key, std::string_view value);

  Sorter& edge_ids() { return edge_ids_; }
  Sorter& lookups() { return lookups_; }
  Sorter& vertices() { return vertices_; }
  Sorter& edges() { return edges_; }

 private:
  void add_claims(std::string_view owner_id, const Owner& owner, std::string_view claims,
                  bool is_added);
  void add_values(std::string_view owner_id, const Owner& owner, const Claim& claim, bool is_added);
  void emit(std::string_view key, const Delta& delta);

  Sorter edge_ids_;
  Sorter lookups_;
  Sorter vertices_;
  Sorter edges_;
  std::string key_;
  std::string value_;
  std::string property_set_;
};

// Whether any of these claims waits for a vertex.
bool awaits_any(std::string_view claims);

}  // namespace reknit
