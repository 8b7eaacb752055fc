#include "cast/pairing.h"

#include <algorithm>
#include <tuple>
#include <unordered_set>
#include <utility>

namespace reknit {
namespace {

// Takes the leading ends that share a value of the member.
template <typename End>
std::span<const End> take_run(std::span<const End>& ends, std::uint32_t End::* member) {
  std::size_t size = 1;
  while (size < ends.size() && ends[size].*member == ends[0].*member) ++size;
  const std::span<const End> run = ends.first(size);
  ends = ends.subspan(size);
  return run;
}

// The ends whose locations are in a range.
template <typename End>
std::span<const End> between(std::span<const End> ends, std::uint32_t from, std::uint32_t until) {
  const auto precedes = [](const End& end, std::uint32_t place) { return end.location < place; };
  const auto first = std::lower_bound(ends.begin(), ends.end(), from, precedes);
  return {first, std::lower_bound(first, ends.end(), until, precedes)};
}

// Whether both sides have the same distinct values of the member, in the same order.
template <typename End>
bool have_same(std::span<const End> left, std::span<const End> right, std::uint32_t End::* member) {
  while (!left.empty() && !right.empty()) {
    if (take_run(left, member)[0].*member != take_run(right, member)[0].*member) return false;
  }
  return left.empty() && right.empty();
}

bool is_matched(const EdgeEnd& end) {
  return !end.match.empty() || !end.role.empty();
}

}  // namespace

const std::vector<Pairing::Pair>& Pairing::pair(const EdgeProgram& edge, std::uint32_t scope,
                                                std::size_t most) {
  scope_ = scope;
  most_ = most;
  pairs_.clear();
  collect(edge.source_type, edge.step.source, sources_);
  collect(edge.target_type, edge.step.target, targets_);
  if (sources_.empty() || targets_.empty()) return pairs_;

  const bool is_same_type = edge.source_type == edge.target_type;
  const bool has_same_locations = have_same<End>(sources_, targets_, &End::location);
  const bool is_split = !edge.step.pairs_all && !has_same_locations && split_into_groups();
  const bool first_source_only = !is_matched(edge.step.source) || !is_matched(edge.step.target);
  const bool has_one_location = sources_.front().location == sources_.back().location;

  for (Ends sources = sources_, targets = targets_; !sources.empty();) {
    const Ends from = is_split ? take_run(sources, &End::group) : std::exchange(sources, {});
    const Ends to = is_split ? take_run(targets, &End::group) : targets;
    if (is_same_type) {
      pair_same_type(from, to, first_source_only,
                     !first_source_only || !has_same_locations || has_one_location);
    } else if (edge.step.pairs_all || (are_routed(from) && are_routed(to))) {
      pair_all(from, to);
    } else {
      pair_different_types(from, to);
    }
  }
  return pairs_;
}

bool Pairing::are_routed(Ends ends) const {
  return std::all_of(ends.begin(), ends.end(), [&](const End& end) {
    return findings_.vertices[end.vertex].program->is_routed();
  });
}

bool Pairing::lies_under(std::uint32_t location, std::string_view name) const {
  for (; location != 0; location = findings_.locations[location].parent) {
    if (findings_.locations[location].name == name) return true;
  }
  return false;
}

void Pairing::collect(VertexTypeId type, const EdgeEnd& end, std::vector<End>& ends) const {
  ends.clear();
  for (std::uint32_t index = findings_.locations[scope_].first_vertex;
       index < findings_.vertices.size(); ++index) {
    const FoundVertex& vertex = findings_.vertices[index];
    if (vertex.program->type != type) continue;
    const auto is_above = [&](const std::string& name) {
      return lies_under(vertex.location, name);
    };
    const bool has_role =
        end.role.empty() ||
        (vertex.program->role == end.role && findings_.locations[vertex.location].parent == scope_);
    if (has_role && std::all_of(end.match.begin(), end.match.end(), is_above) &&
        std::none_of(end.exclude.begin(), end.exclude.end(), is_above)) {
      ends.push_back({vertex.location, index});
    }
  }
  std::sort(ends.begin(), ends.end(), [](const End& left, const End& right) {
    return std::tie(left.location, left.vertex) < std::tie(right.location, right.vertex);
  });
}

// Succeeds if the ends first part ways at the elements of one list, and some lie deeper than that.
bool Pairing::group_by_list_index(std::vector<End>& ends) const {
  const std::vector<Location>& locations = findings_.locations;
  std::uint32_t element = ends.front().location;
  while (element != 0 && locations[element].list_end <= ends.back().location) {
    element = locations[element].parent;
  }
  if (element == 0 || locations[element].end > ends.back().location) return false;

  bool goes_deeper = false;
  for (End& end : ends) {
    while (locations[element].end <= end.location) element = locations[element].end;
    end.group = locations[element].index;
    goes_deeper = goes_deeper || end.location != element;
  }
  return goes_deeper;
}

bool Pairing::split_into_groups() {
  return group_by_list_index(sources_) && group_by_list_index(targets_) &&
         have_same<End>(sources_, targets_, &End::group);
}

// A source meets every target but those in other elements of a list that it is in.
void Pairing::pair_different_types(Ends sources, Ends targets) {
  const std::vector<Location>& locations = findings_.locations;
  while (!sources.empty() && !is_full()) {
    const Ends here = take_run(sources, &End::location);
    std::uint32_t place = here[0].location;
    pair_all(here, between(targets, place, locations[place].end));
    for (; place != scope_; place = locations[place].parent) {
      const Location& inner = locations[place];
      pair_all(here, between(targets, inner.parent, inner.list_begin));
      pair_all(here, between(targets, inner.list_end, locations[inner.parent].end));
    }
  }
}

void Pairing::pair_same_type(Ends sources, Ends targets, bool first_source_only,
                             bool meets_itself) {
  if (first_source_only) {
    const std::uint32_t shallowest =
        std::min_element(sources.begin(), sources.end(), [&](const End& left, const End& right) {
          return findings_.locations[left.location].depth <
                 findings_.locations[right.location].depth;
        })->location;
    sources = between(sources, shallowest, shallowest + 1);
  }
  while (!sources.empty() && !is_full()) {
    const Ends here = take_run(sources, &End::location);
    const std::uint32_t place = here[0].location;
    pair_all(here, between(targets, 0, place));
    if (meets_itself) pair_within_location(between(targets, place, place + 1));
    pair_all(here, between(targets, place + 1, findings_.locations[scope_].end));
  }
}

void Pairing::pair_within_location(Ends ends) {
  if (ends.size() < 2) return;
  std::unordered_set<std::string_view> seen;
  std::vector<End> earlier;
  for (const End& end : ends) {
    if (!seen.insert(findings_.element(findings_.vertices[end.vertex])).second) continue;
    pair_all(earlier, {&end, 1});
    earlier.push_back(end);
  }
}

void Pairing::pair_all(Ends sources, Ends targets) {
  if (targets.empty()) return;
  for (const End& source : sources) {
    if (is_full()) return;
    for (const End& target : targets) pairs_.push_back({source.vertex, target.vertex});
  }
}

}  // namespace reknit
