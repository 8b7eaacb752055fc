#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cast/findings.h"

namespace reknit {

// Decides which vertices an edge step joins. docs/manifest.md gives the rules.
class Pairing {
 public:
  struct Pair {
    std::uint32_t source;  // Places in Findings::vertices.
    std::uint32_t target;
  };

  explicit Pairing(const Findings& findings) : findings_(findings) {}

  // For a step that runs at `scope`, all below which has been walked. Stops soon after it has
  // more than `most` pairs. The result lasts until the next call.
  const std::vector<Pair>& pair(const EdgeProgram& edge, std::uint32_t scope, std::size_t most);

 private:
  struct End {
    std::uint32_t location;
    std::uint32_t vertex;
    std::uint32_t group = 0;
  };
  using Ends = std::span<const End>;

  void collect(VertexTypeId type, const EdgeEnd& end, std::vector<End>& ends) const;
  bool are_routed(Ends ends) const;
  bool lies_under(std::uint32_t location, std::string_view name) const;
  bool group_by_list_index(std::vector<End>& ends) const;
  bool split_into_groups();

  void pair_different_types(Ends sources, Ends targets);
  void pair_same_type(Ends sources, Ends targets, bool first_source_only, bool meets_itself);
  void pair_within_location(Ends ends);
  void pair_all(Ends sources, Ends targets);
  bool is_full() const { return pairs_.size() > most_; }

  const Findings& findings_;
  std::uint32_t scope_ = 0;
  std::size_t most_ = 0;
  std::vector<End> sources_;
  std::vector<End> targets_;
  std::vector<Pair> pairs_;
};

}  // namespace reknit
