#include "ledger/resolve.h"

#include <algorithm>

#include "core/claim.h"
#include "core/json.h"
#include "core/lookup.h"
#include "core/properties.h"

namespace reknit {
namespace {

std::string key_as_text(std::string_view key) {
  std::string text;
  Value value;
  for (ByteReader in(key); !in.done(); text.push_back('\0')) {
    read_value(in, value);
    const bool is_text = value.kind == ValueKind::text || value.kind == ValueKind::time;
    is_text ? static_cast<void>(text.append(value.text)) : put_json_value(text, value);
  }
  return text;
}

class Resolver {
 public:
  Resolver(const Schema& schema, const Knowledge& knowledge)
      : schema_(schema), knowledge_(knowledge) {}

  Resolution run(std::string_view claims) {
    for_each_claim(claims, [&](const Claim& claim) {
      if (is_edge(claim.element)) {
        add_edge(claim);
      } else if (claim.has(claim::attached)) {
        for (const std::string& key : keys_for(claim, claim.element)) {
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
    const auto keys_at = [&](const std::string& end, ClaimFlags need) {
      return claim.has(need) ? keys_for(claim, end) : std::vector{std::string(key_of(end))};
    };
    const std::vector<std::string> sources = keys_at(ends.source, claim::needs_source);
    const std::vector<std::string> targets = keys_at(ends.target, claim::needs_target);
    const std::string_view identity =
        key_of(claim.element).substr(key_of(ends.source).size() + key_of(ends.target).size());
    const std::string properties = claim.has(claim::borrows)
                                       ? with_borrowed_values(claim.properties)
                                       : std::string(claim.properties);
    for (const std::string& source : sources) {
      for (const std::string& target : targets) {
        add(make_element(EdgeTypeId{type_of(claim.element)}, source)
                .append(target)
                .append(identity),
            claim.flags, claim, properties);
      }
    }
  }

  // The keys of the vertices that an end comes to. With none, the claim is blocked.
  std::vector<std::string> keys_for(const Claim& claim, std::string_view end) {
    const auto missing = knowledge_.missing.find(end);
    if (missing != knowledge_.missing.end() && (!missing->second || claim.has(claim::rejects))) {
      return block(claim, end,
                   missing->second ? MissingEnd::Cause::arrived : MissingEnd::Cause::absent,
                   claim.has(claim::rejects));
    }
    if (!is_lookup(end)) return {std::string(key_of(end))};

    std::vector<std::string> keys;
    for (const Match& match : matches_of(end)) keys.push_back(match.key);
    if (keys.size() > 1 && claim.has(claim::skips_ambiguous | claim::rejects_ambiguous)) {
      return block(claim, end, MissingEnd::Cause::ambiguous, claim.has(claim::rejects_ambiguous));
    }
    if (keys.size() > 1 && claim.has(claim::takes_first)) {
      return {*std::min_element(keys.begin(), keys.end(), [](const auto& left, const auto& right) {
        return key_as_text(left) < key_as_text(right);
      })};
    }
    return keys;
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

  std::string with_borrowed_values(std::string_view properties) const {
    std::string values;
    for (PropertyReader property(properties); property.valid(); property.next()) {
      const std::optional<Borrowed> borrowed = as_borrowed(property.value());
      if (!borrowed) put_property(values, property.id(), property.value());
      if (!borrowed || matches_of(borrowed->lookup).empty()) continue;
      for (PropertyReader lent(matches_of(borrowed->lookup).back().properties); lent.valid();
           lent.next()) {
        if (lent.id() == borrowed->property) put_property(values, property.id(), lent.value());
      }
    }
    return values;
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
