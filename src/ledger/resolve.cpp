#include "ledger/resolve.h"

#include <algorithm>

#include "core/claim.h"
#include "core/lookup.h"
#include "core/properties.h"

namespace reknit {
namespace {

class Resolver {
 public:
  Resolver(const Schema& schema, const Knowledge& knowledge)
      : schema_(schema), knowledge_(knowledge) {}

  Resolution run(std::string_view claims) {
    for_each_claim(claims, [&](const Claim& claim) {
      if (is_edge(claim.element)) {
        add_edge(claim);
      } else if (claim.has(claim::attached)) {
        for (const std::string& key : keys_for(claim, claim.element, claim::End::source)) {
          add(make_element(VertexTypeId{type_of(claim.element)}, key),
              claim.flags & (claim::attached | claim::disputed), claim, claim.properties);
        }
      }
    });
    for (const auto& [place, resolved] : resolved_) {
      put_claim(resolution_.claims, {place.first, resolved.first, place.second, resolved.second});
    }
    return std::move(resolution_);
  }

 private:
  void add_edge(const Claim& claim) {
    const EdgeEnds ends = ends_of(schema_, claim.element);
    const auto keys_at = [&](const std::string& end, ClaimFlags need, claim::End side) {
      return claim.has(need) ? keys_for(claim, end, side) : std::vector{std::string(key_of(end))};
    };
    const std::vector<std::string> sources =
        keys_at(ends.source, claim::needs_source, claim::End::source);
    const std::vector<std::string> targets =
        keys_at(ends.target, claim::needs_target, claim::End::target);
    const std::string_view identity =
        key_of(claim.element).substr(key_of(ends.source).size() + key_of(ends.target).size());
    const EdgeType& type = schema_[EdgeTypeId{type_of(claim.element)}];
    for (const std::string& source : sources) {
      for (const std::string& target : targets) {
        std::string edge(claim.element.substr(0, element_prefix_size));
        edge.append(source).append(target).append(identity);
        if (!claim.has(claim::borrows)) {
          add(std::move(edge), claim.flags, claim, claim.properties);
          continue;
        }
        const EdgeEnds found{make_element(type.source, source), make_element(type.target, target)};
        add(std::move(edge), claim.flags, claim, with_borrowed_values(claim.properties, found));
      }
    }
  }

  // The keys of the vertices that an end comes to. With none, the claim is blocked.
  std::vector<std::string> keys_for(const Claim& claim, std::string_view end, claim::End side) {
    const auto missing = knowledge_.missing.find(end);
    if (missing != knowledge_.missing.end() && (!missing->second || claim.has(claim::rejects))) {
      return block(claim, end,
                   missing->second ? MissingEnd::Cause::arrived : MissingEnd::Cause::absent,
                   claim.has(claim::rejects));
    }
    if (!is_lookup(end)) return {std::string(key_of(end))};

    std::vector<std::string> keys;
    for (const Match& match : matches_of(end)) keys.push_back(match.key);
    const OnAmbiguous rule = claim::rule_in(claim.flags, side);
    if (keys.size() < 2 || rule == OnAmbiguous::all) return keys;
    if (rule != OnAmbiguous::first)
      return block(claim, end, MissingEnd::Cause::ambiguous, rule == OnAmbiguous::error);
    return {keys.front()};
  }

  const std::vector<Match>& matches_of(std::string_view lookup) const {
    static const std::vector<Match> none;
    const auto found = knowledge_.matches.find(lookup);
    return found != knowledge_.matches.end() ? found->second : none;
  }

  std::vector<std::string> block(const Claim& claim, std::string_view end, MissingEnd::Cause cause,
                                 bool rejects) {
    const auto [first, last] = resolution_.blocked.equal_range(claim.element);
    if (std::none_of(first, last, [&](const auto& entry) { return entry.second.vertex == end; })) {
      resolution_.blocked.emplace(
          claim.element, MissingEnd{std::string(claim.element), std::string(end),
                                    rejects ? Outcome::dangling : Outcome::deferred, cause});
    }
    return {};
  }

  std::string with_borrowed_values(std::string_view properties, const EdgeEnds& ends) const {
    std::string values;
    for (PropertyReader property(properties); property.valid(); property.next()) {
      const std::optional<Borrowed> borrowed = as_borrowed(property.value());
      const std::string_view value = borrowed ? lent_value(*borrowed, ends) : property.value();
      if (!value.empty()) put_property(values, property.id(), value);
    }
    return values;
  }

  // Of several vertices, the one at an end of the edge lends it.
  std::string_view lent_value(const Borrowed& borrowed, const EdgeEnds& ends) const {
    const std::vector<Match>& matches = matches_of(borrowed.lookup);
    if (matches.empty()) return {};
    const VertexTypeId type{type_of(borrowed.lookup)};
    const Match* lender = &matches.front();
    for (const std::string& end : {ends.target, ends.source}) {
      const auto found =
          std::lower_bound(matches.begin(), matches.end(), key_of(end),
                           [](const Match& match, auto key) { return match.key < key; });
      if (found != matches.end() && make_element(type, found->key) == end) lender = &*found;
    }
    return value_of(schema_[type], lender->key, lender->properties, borrowed.property);
  }

  // Two lookups may find the same vertex, and their claims then fold into one.
  void add(std::string element, ClaimFlags flags, const Claim& from, std::string_view properties) {
    auto& [merged_flags, merged] = resolved_[{std::move(element), from.upsert_epoch}];
    merged_flags |= flags;
    overlay_properties(merged, properties);
  }

  const Schema& schema_;
  const Knowledge& knowledge_;
  std::map<std::pair<std::string, std::uint64_t>, std::pair<ClaimFlags, std::string>> resolved_;
  Resolution resolution_;
};

}  // namespace

Resolution resolve(const Schema& schema, std::string_view claims, const Knowledge& knowledge) {
  return Resolver(schema, knowledge).run(claims);
}

}  // namespace reknit
