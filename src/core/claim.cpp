#include "core/claim.h"

#include <algorithm>

#include "core/properties.h"

namespace reknit {
namespace {

std::uint64_t lead_of(std::string_view element) {
  std::uint64_t lead = 0;
  for (std::size_t at = 0; at < sizeof lead; ++at) {
    lead = lead << 8 | (at < element.size() ? static_cast<std::uint8_t>(element[at]) : 0);
  }
  return lead;
}

}  // namespace

ClaimFlags merge_flags(ClaimFlags first, ClaimFlags second) {
  // An edge is as easy to satisfy as the easier of its claims.
  constexpr ClaimFlags conditions = claim::needs_source | claim::needs_target | claim::rejects;
  ClaimFlags merged = ((first | second) & ~conditions) | (first & second & conditions);
  for (const claim::End end : {claim::End::source, claim::End::target}) {
    // Of a lookup's claims, only those that attach values have a rule.
    const bool has_both = ((first ^ second) & claim::attached) == 0;
    const auto [least, most] =
        std::minmax({claim::rule_in(first, end), claim::rule_in(second, end)});
    const OnAmbiguous rule = has_both ? least : most;
    merged &= ~claim::flags_for(end, OnAmbiguous::error);
    merged |= claim::flags_for(end, rule);
  }
  return merged;
}

void ClaimSet::add(std::string_view element, ClaimFlags flags, std::string_view properties) {
  entries_.push_back({lead_of(element), bytes_.size(), static_cast<std::uint32_t>(element.size()),
                      static_cast<std::uint32_t>(properties.size()), flags});
  bytes_.append(element).append(properties);
}

void ClaimSet::add_all(std::string_view packed) {
  spans_records_ = true;
  const auto add_claim = [&](const Claim& claim) {
    add(claim.element, claim.flags, claim.properties);
  };
  // A million records that repeat one claim take the memory of a few.
  constexpr std::size_t least_fold_bytes = std::size_t{1} << 20;
  if (bytes_.size() > fold_at_bytes_ + least_fold_bytes) {
    std::string folded;
    pack(folded);
    for_each_claim(folded, add_claim);
    fold_at_bytes_ = 2 * bytes_.size();
    spans_records_ = true;
  }
  for_each_claim(packed, add_claim);
}

Claim ClaimSet::claim_at(const Entry& entry) const {
  const char* start = bytes_.data() + entry.offset;
  return {.element = {start, entry.element_size},
          .flags = entry.flags,
          .properties = {start + entry.element_size, entry.properties_size}};
}

void ClaimSet::pack(std::string& out) {
  std::sort(entries_.begin(), entries_.end(), [&](const Entry& left, const Entry& right) {
    if (left.lead != right.lead) return left.lead < right.lead;
    const int order = claim_at(left).element.compare(claim_at(right).element);
    return order != 0 ? order < 0 : left.offset < right.offset;
  });
  out.clear();
  std::string merged;
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    Claim folded = claim_at(*entry);
    for (++entry; entry != entries_.end() && entry->lead == entry[-1].lead &&
                  claim_at(*entry).element == folded.element;
         ++entry) {
      const Claim later = claim_at(*entry);
      folded.flags = merge_flags(folded.flags, later.flags);
      if (spans_records_ && folded.has(claim::unique) && !folded.properties.empty()) {
        if (!later.properties.empty() && later.properties != folded.properties)
          folded.flags |= claim::disputed;
        continue;
      }
      if (folded.properties.data() != merged.data()) merged = folded.properties;
      if (overlay_properties(merged, later.properties)) folded.flags |= claim::disputed;
      folded.properties = merged;
    }
    put_claim(out, folded);
  }
  bytes_.clear();
  entries_.clear();
  fold_at_bytes_ = 0;
  spans_records_ = false;
}

}  // namespace reknit
